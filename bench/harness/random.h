/* SplitMix64: the same sequence for a seed on every machine, inside an enclave or outside. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define RANDOM_STEP UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t random_next(uint64_t *state)
{
    uint64_t bits = *state += RANDOM_STEP;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    return (uint64_t)((unsigned __int128)random_next(state) * limit >> 64);
}

/* One number of a seed's sequence, so that a proof can know what memory holds without reading it. */
static inline uint64_t random_at(uint64_t seed, uint64_t index)
{
    seed += index * RANDOM_STEP;
    return random_next(&seed);
}

static inline size_t words_in(size_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static inline void random_fill(uint64_t *words, size_t count, uint64_t seed)
{
    for (size_t i = 0; i < count; i++)
        words[i] = random_at(seed, i);
}
