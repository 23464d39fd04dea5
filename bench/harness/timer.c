#include "harness/timer.h"

#include <cpuid.h>

#include "harness/fail.h"
#include "harness/loop.h"

enum { CPUID_RDTSCP = 1 << 27, COST_WARMUP = 100, COST_SAMPLES = 1001 };

void timer_require(void)
{
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) || !(edx & CPUID_RDTSCP))
        fail(FAILED_MEASUREMENT, "in a virtual machine, choose a CPU model that has it, such as host",
             "this CPU has no RDTSCP instruction");
}

static void do_nothing(void *state)
{
    (void)state;
}

uint64_t timer_cost(void)
{
    struct samples samples = samples_create(COST_WARMUP, COST_SAMPLES);
    timing_loop(&samples, do_nothing, do_nothing, NULL);
    uint64_t median = samples_sort_for_median(&samples);
    samples_destroy(&samples);
    return median;
}
