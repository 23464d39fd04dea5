#include "harness/pinning.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "harness/fail.h"

static cpu_set_t allowed_cpus(void)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus))
        fail(FAILED_MEASUREMENT, "run outside any sandbox that filters it, with at most 1024 CPUs",
             "sched_getaffinity failed: %s", strerror(errno));
    return cpus;
}

int pinning_last_allowed_cpu(void)
{
    cpu_set_t cpus = allowed_cpus();
    int cpu = CPU_SETSIZE - 1;
    while (cpu > 0 && !CPU_ISSET(cpu, &cpus))
        cpu--;
    return cpu;
}

void pinning_apply(int cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus))
        fail(BAD_ARGUMENTS, "give --cpu an online CPU of this process's cpuset, or leave it out",
             "cannot pin to CPU %d: %s", cpu, strerror(errno));
}

void pinning_prove(int cpu)
{
    cpu_set_t cpus = allowed_cpus();
    if (CPU_COUNT(&cpus) != 1 || !CPU_ISSET(cpu, &cpus))
        fail(FAILED_MEASUREMENT, "stop whatever changes affinities, cpusets or online CPUs during a trial",
             "the benchmark was no longer pinned to CPU %d after timing", cpu);
}
