/* One thread's samples of one metric, held in pre-faulted memory until timing is over. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "harness/flush.h"
#include "harness/memory.h"

/* Aligned, so that no two threads count on one cache line. */
struct samples {
    _Alignas(2 * CACHE_LINE) struct mapping memory;
    const char *metric;
    uint64_t warmup, count, taken;
    uint64_t batch;        /* operations in one timed region; samples are written per operation */
    uint64_t began, ended; /* the counter, around the regions that are kept */
};

struct samples samples_create(const char *metric, uint64_t warmup, uint64_t count, uint64_t batch);
void samples_destroy(struct samples *samples);

static inline uint64_t samples_total(const struct samples *samples)
{
    return samples->warmup + samples->count;
}

static inline uint64_t samples_operations(const struct samples *samples)
{
    return samples_total(samples) * samples->batch;
}

/* Warm-up is stored too, so that it exercises the very code that follows it. */
static inline void samples_add(struct samples *samples, uint64_t start, uint64_t stop)
{
    if (samples->taken < samples_total(samples))
        ((uint64_t *)samples->memory.start)[samples->taken] = stop - start;
    if (samples->taken++ == samples->warmup)
        samples->began = start;
    samples->ended = stop;
}

/* Fails unless exactly the samples asked for were taken, on a clock that ran forwards. */
void samples_prove(const struct samples *samples);

uint64_t samples_sort_for_median(struct samples *samples);

/* Opened and emptied before measuring: a bad path fails early, and a failure leaves no stale samples. */
FILE *samples_open_file(const char *path);

/* One series after another. */
void samples_write_and_close(const struct samples *series, int count, bool as_integers, FILE *file, const char *path);
