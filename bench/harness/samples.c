#include "harness/samples.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "harness/fail.h"

static uint64_t *after_warmup(const struct samples *samples)
{
    return (uint64_t *)samples->memory.start + samples->warmup;
}

struct samples samples_create(const char *metric, uint64_t warmup, uint64_t count, uint64_t batch)
{
    struct mapping memory = memory_map((warmup + count) * sizeof(uint64_t), PAGES_SMALL);
    return (struct samples){.memory = memory, .metric = metric, .warmup = warmup, .count = count, .batch = batch};
}

void samples_destroy(struct samples *samples)
{
    memory_unmap(&samples->memory);
}

void samples_prove(const struct samples *samples)
{
    if (samples->taken != samples_total(samples))
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "%" PRIu64 " regions were timed instead of %" PRIu64,
             samples->taken, samples_total(samples));
    for (uint64_t i = 0; i < samples->count; i++)
        if (after_warmup(samples)[i] > INT64_MAX)
            fail(FAILED_MEASUREMENT, "pin the vCPUs, and do not suspend or migrate the machine while it runs",
                 "the time-stamp counter ran backwards in sample %" PRIu64, i);
}

static int compare_cycles(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

uint64_t samples_sort_for_median(struct samples *samples)
{
    qsort(after_warmup(samples), samples->count, sizeof(uint64_t), compare_cycles);
    return after_warmup(samples)[samples->count / 2];
}

FILE *samples_open_file(const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        fail(BAD_ARGUMENTS, "give --out a file in a writable folder", "cannot create %s: %s", path,
             strerror(errno));
    return file;
}

static bool fit_32_bits(const struct samples *series, int count)
{
    uint64_t bits = 0;
    for (const struct samples *samples = series; samples < series + count; samples++)
        for (uint64_t i = 0; i < samples->count; i++)
            bits |= after_warmup(samples)[i];
    return bits <= UINT32_MAX;
}

void samples_write_and_close(const struct samples *series, int count, bool as_integers, FILE *file, const char *path)
{
    bool narrow = as_integers && fit_32_bits(series, count);
    for (const struct samples *samples = series; samples < series + count; samples++)
        for (uint64_t i = 0; i < samples->count; i++) {
            const uint64_t *cycles = &after_warmup(samples)[i];
            if (narrow)
                fwrite_unlocked(&(uint32_t){(uint32_t)*cycles}, sizeof(uint32_t), 1, file);
            else if (as_integers)
                fwrite_unlocked(cycles, sizeof *cycles, 1, file);
            else
                fwrite_unlocked(&(double){(double)*cycles / (double)samples->batch}, sizeof(double), 1, file);
        }
    if (ferror(file) || fclose(file) != 0)
        fail(FAILED_MEASUREMENT, "free some space, or give --out a file elsewhere", "cannot write %s: %s",
             path, strerror(errno));
}
