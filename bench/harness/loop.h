/* The timing loop. */
#pragma once

#include "harness/timer.h"
#include "harness/trial.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef void step(void *state);

ALWAYS_INLINE void do_nothing(void *state)
{
    (void)state;
}

/*
 * Always inlined, so that `operation` is a direct call and the region holds nothing else. `repeats` is the
 * batch, or 1 where the operation does a whole batch by itself.
 */
ALWAYS_INLINE void time_regions(struct samples *samples, uint64_t regions, uint64_t repeats, step *prepare,
                                step *operation, void *state)
{
    for (; regions > 0; regions--) {
        prepare(state);
        uint64_t left = repeats, start = timer_start();
        do
            operation(state);
        while (--left > 0);
        samples_add(samples, start, timer_stop());
    }
}

/* Takes all samples of a benchmark that times on one thread. */
ALWAYS_INLINE void timing_loop(struct trial *trial, struct samples *samples, uint64_t repeats, step *prepare,
                               step *operation, void *state)
{
    trial_begin_timing(trial);
    time_regions(samples, samples_total(samples), repeats, prepare, operation, state);
    trial_end_timing(trial);
}
