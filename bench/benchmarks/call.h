/* The parameters and proofs that ecall and ocall share. */
#pragma once

#include "enclave/payload.h"
#include "harness/benchmark.h"
#include "harness/cache.h"

enum cooling { STAY_WARM, FLUSH_BUFFER, SWEEP_CACHE };

struct call {
    enum direction direction;
    size_t bytes;
    enum cooling cooling;
    struct sweep sweep;
    uint64_t request_seed, reply_seed;
};

/* Checksums from one untimed call that sent the request and was answered with the reply. */
struct audit {
    uint64_t received, returned;
};

extern const struct option call_options[];

struct call call_create(const struct trial *trial);

/* Fails unless every byte crossed in the directions asked for, and none in any other. */
void call_prove_copies(const struct call *call, struct audit audit);

/* Proves the counts of `calls` calls, records them, and frees what call_create took. */
void call_finish(struct call *call, uint64_t calls, const struct receiver *receiver, uint64_t flushed_lines,
                 struct checks *checks);
