/* The parameters, the enclave and the proofs that ecall and ocall share. */
#pragma once

#include "enclave/hot.h"
#include "harness/benchmark.h"
#include "harness/cache.h"
#include "runtime/runtime.h"

enum cooling { STAY_WARM, FLUSH_BUFFER, SWEEP_CACHE };

/* One before timing, and one after. */
enum { AUDITS = 2 };

struct call {
    enum mechanism mechanism;
    enum direction direction;
    size_t bytes;
    enum cooling cooling;
    uint64_t batch;
    struct sweep sweep;
    uint64_t request_seed, reply_seed;
    sgx_enclave_id_t enclave;
    struct mapping buffers; /* a pair, outside the enclave */
    struct hot_line *line;
    struct mapping line_memory;
    int responder_cpu;
    pthread_t responder;
};

/* Checksums from one untimed call that sent the request and was answered with the reply. */
struct audit {
    uint64_t received, returned;
};

extern const struct option call_options[];

/* `side` is where the functions called run. For hot calls, `serve` gets the call on a thread of its own. */
void call_open(struct call *call, struct trial *trial, enum worker_side side, void *(*serve)(void *));

/* Fails unless every byte crossed in the directions asked for, and none in any other. */
void call_prove_copies(const struct call *call, struct audit audit);

/* For user_check: fails unless the first bytes of the buffers have counted `calls` since they were filled. */
void call_prove_used_in_place(const struct call *call, int buffers, uint64_t calls);

/* Proves the counts of `calls` calls and AUDITS more, records them, and frees what call_open took. */
void call_close(struct call *call, struct trial *trial, uint64_t calls, const struct receiver *receiver,
                uint64_t flushed_lines);
