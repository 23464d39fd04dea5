/* Every sample of a trial, held in pre-faulted memory until timing is over. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "harness/memory.h"

struct samples {
    struct mapping memory;
    uint64_t warmup, count, taken;
    uint64_t batch; /* operations in one timed region; samples are written per operation */
};

struct samples samples_create(uint64_t warmup, uint64_t count);
void samples_destroy(struct samples *samples);

static inline uint64_t samples_total(const struct samples *samples)
{
    return samples->warmup + samples->count;
}

/* Warm-up is stored too, so that it exercises the very code that follows it. */
static inline void samples_add(struct samples *samples, uint64_t cycles)
{
    if (samples->taken < samples_total(samples))
        ((uint64_t *)samples->memory.start)[samples->taken] = cycles;
    samples->taken++;
}

/* Fails unless exactly the samples asked for were taken, on a clock that ran forwards. */
void samples_prove(const struct samples *samples);

uint64_t samples_sort_for_median(struct samples *samples);

/* Opened and emptied before measuring: a bad path fails early, and a failure leaves no stale samples. */
FILE *samples_open_file(const char *path);
void samples_write_and_close(const struct samples *samples, FILE *file, const char *path);
