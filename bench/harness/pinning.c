#include "harness/pinning.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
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

static cpu_set_t only(int cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    return cpus;
}

/* The first number in one of a CPU's topology files, or `otherwise`. */
static int topology(int cpu, const char *name, int otherwise)
{
    char path[96];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/%s", cpu, name);
    FILE *file = fopen(path, "r");
    if (!file)
        return otherwise;
    int number;
    bool found = fscanf(file, "%d", &number) == 1;
    fclose(file);
    return found ? number : otherwise;
}

static int core_of(int cpu)
{
    return topology(cpu, "thread_siblings_list", cpu);
}

static int package_of(int cpu)
{
    return topology(cpu, "physical_package_id", 0);
}

static int drawbacks(const struct cpus *cpus, int cpu)
{
    int found = package_of(cpu) != package_of(cpus->chosen[0]);
    for (int i = 0; i < cpus->count; i++)
        found += 2 * (core_of(cpu) == core_of(cpus->chosen[i]));
    return found;
}

/* The first CPU holds the clock, so its core is the worst to share. */
static int drawbacks_of_spare(const struct cpus *cpus, int cpu)
{
    return drawbacks(cpus, cpu) + 2 * (core_of(cpu) == core_of(cpus->chosen[0]));
}

/* Among the allowed CPUs that are not yet chosen; negative if there is none. */
static int least_disturbing(const struct cpus *cpus, int (*count_drawbacks)(const struct cpus *, int))
{
    int best = -1, fewest = INT_MAX;
    for (int cpu = CPU_SETSIZE - 1; cpu >= 0 && fewest > 0; cpu--) {
        int found = CPU_ISSET(cpu, &cpus->allowed) && !pinning_holds(cpus, cpu) ? count_drawbacks(cpus, cpu) : INT_MAX;
        if (found < fewest) {
            best = cpu;
            fewest = found;
        }
    }
    return best;
}

struct cpus pinning_start(int cpu)
{
    struct cpus cpus = {.allowed = allowed_cpus(), .count = 1};
    if (cpu < 0)
        for (cpu = CPU_SETSIZE - 1; cpu > 0 && !CPU_ISSET(cpu, &cpus.allowed);)
            cpu--;
    pinning_apply(cpu);
    cpus.chosen[0] = cpu;
    return cpus;
}

void pinning_choose(struct cpus *cpus, int count)
{
    while (cpus->count < count) {
        int best = least_disturbing(cpus, drawbacks);
        if (best < 0)
            fail(SKIPPED, "use fewer threads or workers, or give the machine more `vcpus` or `cpus`",
                 "%d threads need a CPU each, but only %d may be used", count, cpus->count);
        cpus->chosen[cpus->count++] = best;
    }
}

bool pinning_holds(const struct cpus *cpus, int cpu)
{
    for (int i = 0; i < cpus->count; i++)
        if (cpus->chosen[i] == cpu)
            return true;
    return false;
}

void pinning_apply(int cpu)
{
    cpu_set_t cpus = only(cpu);
    if (sched_setaffinity(0, sizeof cpus, &cpus))
        fail(BAD_ARGUMENTS, "give --cpu an online CPU of this process's cpuset, or leave it out",
             "cannot pin to CPU %d: %s", cpu, strerror(errno));
}

int pinning_spare(const struct cpus *cpus)
{
    int best = least_disturbing(cpus, drawbacks_of_spare);
    return best < 0 ? cpus->chosen[cpus->count - 1] : best;
}

void pinning_library_threads(int cpu)
{
    pthread_attr_t attributes;
    cpu_set_t cpus = only(cpu);
    pthread_attr_init(&attributes);
    int error = pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);
    if (error || (error = pthread_setattr_default_np(&attributes)))
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "cannot keep new threads on CPU %d: %s", cpu, strerror(error));
    pthread_attr_destroy(&attributes);
}

pthread_t pinning_start_thread(int cpu, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    pthread_attr_t attributes;
    cpu_set_t cpus = only(cpu);
    pthread_attr_init(&attributes);
    int error = pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);
    if (error || (error = pthread_create(&thread, &attributes, run, argument)))
        fail(FAILED_MEASUREMENT, "raise `ulimit -u`, or use fewer threads", "cannot start a thread on CPU %d: %s",
             cpu, strerror(error));
    pthread_attr_destroy(&attributes);
    return thread;
}

void pinning_prove(int cpu)
{
    cpu_set_t cpus = allowed_cpus();
    if (CPU_COUNT(&cpus) != 1 || !CPU_ISSET(cpu, &cpus))
        fail(FAILED_MEASUREMENT, "stop whatever changes affinities, cpusets or online CPUs during a trial",
             "the benchmark was no longer pinned to CPU %d after timing", cpu);
}
