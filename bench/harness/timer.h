/* The fenced RDTSCP pair. Never include this in trusted code: RDTSCP faults in SGX1 enclaves. */
#pragma once

#include <stdint.h>

/* MFENCE keeps the preparation's stores and flushes out of the region; LFENCE keeps its work in. */
static inline __attribute__((always_inline)) uint64_t timer_start(void)
{
    uint32_t low, high;
    __asm__ volatile("mfence; rdtscp; lfence" : "=a"(low), "=d"(high) : : "rcx", "memory");
    return (uint64_t)high << 32 | low;
}

/* RDTSCP itself waits for earlier instructions; LFENCE holds back later ones. */
static inline __attribute__((always_inline)) uint64_t timer_stop(void)
{
    uint32_t low, high;
    __asm__ volatile("rdtscp; lfence" : "=a"(low), "=d"(high) : : "rcx", "memory");
    return (uint64_t)high << 32 | low;
}

void timer_require(void);

/* Median cycles of an empty timed region. */
uint64_t timer_cost(void);

/* The counter and the kernel's clock at one moment. */
struct clock_reading {
    uint64_t cycles, nanoseconds;
};

struct clock_reading timer_read_clocks(void);

/* The counter's rate since `earlier`; waits until that is long enough ago. */
uint64_t timer_hertz(struct clock_reading earlier);
