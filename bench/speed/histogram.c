/* A histogram that disables store bypass by itself. It prints how many times as long a pass then takes. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

enum { KEYS = 1 << 20, BINS = 1024, PASSES = 201 };

static uint32_t keys[KEYS], bins[BINS];

/* Aligned like the built-in loop, since one that straddles two cache lines can run a quarter slower. */
static __attribute__((noipa, aligned(64))) void count(const uint32_t *from, size_t length, uint32_t *into,
                                                      uint32_t mask)
{
    for (size_t i = 0; i < length; i++)
        into[from[i] & mask]++;
}

static int ascending(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static double median_pass(void)
{
    double seconds[PASSES];
    for (int pass = 0; pass < PASSES; pass++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        count(keys, KEYS, bins, BINS - 1);
        clock_gettime(CLOCK_MONOTONIC, &end);
        seconds[pass] = (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9;
    }
    qsort(seconds, PASSES, sizeof *seconds, ascending);
    return seconds[PASSES / 2];
}

int main(void)
{
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = (uint32_t)random();
    double plain = median_pass();
    if (prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS, PR_SPEC_DISABLE, 0, 0)) {
        perror("cannot disable store bypass");
        return 77;
    }
    printf("%f\n", median_pass() / plain);
}
