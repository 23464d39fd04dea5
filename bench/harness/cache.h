/* Emptying the whole cache by reading and writing a buffer larger than it. */
#pragma once

#include <stdint.h>

#include "harness/checks.h"
#include "harness/memory.h"

struct sweep {
    struct mapping memory;
};

/* Why flush_lines would miss lines here, or NULL. */
const char *cache_flush_unavailable(void);

/* With `bytes` 0, twice the last-level cache of `cpu`: replacement is not strictly least recently used. */
struct sweep sweep_create(size_t bytes, int cpu);
void sweep_run(const struct sweep *sweep);

/* Proves that every line was written `sweeps` times, records that, and frees the buffer. */
void sweep_finish(struct sweep *sweep, uint64_t sweeps, struct checks *checks);
