/* Threads that do the same work side by side, each timed only while all of them work. */
#pragma once

#include <stdatomic.h>

#include "harness/loop.h"

struct team {
    struct trial *trial;
    int size;
    void *shared;
    atomic_int prepared, released, warm, finished;
};

struct member {
    _Alignas(2 * CACHE_LINE) struct team *team;
    int index;
    struct samples *samples;
    uint64_t operations; /* all that it did, timed or not */
};

#define THREADS_OPTION {"--threads", OPTION_COUNT, "each on a CPU of its own", "1", .min = 1, .max = MAX_WORKERS}

/* Chooses a CPU for each of --threads, before anything slow is prepared, and returns their number. */
int team_size(struct trial *trial);

/* Runs `work` on every member's CPU; it prepares, calls team_loop, and proves. Returns all their operations. */
uint64_t team_run(struct trial *trial, uint64_t batch, void (*work)(struct member *), void *shared);

void team_await_preparations(const struct member *member);

/* As timing_loop. A member keeps working, untimed, until all are warm, and again until all have their samples. */
ALWAYS_INLINE void team_loop(struct member *member, uint64_t repeats, step *operation, void *state)
{
    struct team *team = member->team;
    struct samples *samples = member->samples;
    const uint64_t regions[] = {samples->warmup, samples->count};
    atomic_int *const arrivals[] = {&team->warm, &team->finished};

    team_await_preparations(member);
    member->operations = samples_operations(samples);
    for (int phase = 0; phase < 2; phase++) {
        time_regions(samples, regions[phase], repeats, do_nothing, operation, state);
        for (++*arrivals[phase]; *arrivals[phase] < team->size; member->operations += samples->batch / repeats)
            operation(state);
    }
    if (member->index == 0)
        trial_end_timing(team->trial);
}
