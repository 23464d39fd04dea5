#include "harness/timer.h"

#include <cpuid.h>
#include <time.h>

#include "harness/fail.h"
#include "harness/loop.h"

enum { CPUID_RDTSCP = 1 << 27, COST_WARMUP = 100, COST_SAMPLES = 1001 };
enum { READING_ATTEMPTS = 16, CALIBRATION_NANOSECONDS = 10000000 };

void timer_require(void)
{
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) || !(edx & CPUID_RDTSCP))
        fail(FAILED_MEASUREMENT, "in a virtual machine, choose a CPU model that has it, such as host",
             "this CPU has no RDTSCP instruction");
}

uint64_t timer_cost(void)
{
    struct samples samples = samples_create("", COST_WARMUP, COST_SAMPLES, 1);
    time_regions(&samples, samples_total(&samples), 1, do_nothing, do_nothing, NULL);
    uint64_t median = samples_sort_for_median(&samples);
    samples_destroy(&samples);
    return median;
}

struct clock_reading timer_read_clocks(void)
{
    struct clock_reading best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < READING_ATTEMPTS; attempt++) {
        struct timespec now;
        uint64_t before = timer_start();
        clock_gettime(CLOCK_MONOTONIC_RAW, &now);
        uint64_t width = timer_stop() - before;
        if (width < narrowest) {
            narrowest = width;
            best.cycles = before + width / 2;
            best.nanoseconds = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
        }
    }
    return best;
}

uint64_t timer_hertz(struct clock_reading earlier)
{
    struct clock_reading now;
    do
        now = timer_read_clocks();
    while (now.nanoseconds - earlier.nanoseconds < CALIBRATION_NANOSECONDS);
    return (uint64_t)(1e9 * (double)(now.cycles - earlier.cycles) / (double)(now.nanoseconds - earlier.nanoseconds));
}
