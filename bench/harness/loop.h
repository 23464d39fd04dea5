/* The timing loop. */
#pragma once

#include "harness/samples.h"
#include "harness/timer.h"

/* Always inlined, so that `operation` is a direct call and the region holds nothing else. */
static inline __attribute__((always_inline)) void
timing_loop(struct samples *samples, void (*prepare)(void *), void (*operation)(void *), void *state)
{
    for (uint64_t left = samples_total(samples); left > 0; left--) {
        prepare(state);
        uint64_t start = timer_start();
        operation(state);
        uint64_t stop = timer_stop();
        samples_add(samples, stop - start);
    }
}
