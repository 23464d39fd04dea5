#include "harness/cache.h"

#include <cpuid.h>
#include <stdio.h>
#include <unistd.h>

#include "harness/fail.h"
#include "harness/flush.h"

enum { CPUID_CLFLUSH = 1 << 19, WORDS_PER_LINE = CACHE_LINE / sizeof(uint64_t) };

const char *cache_flush_unavailable(void)
{
    unsigned eax, ebx, ecx, edx;
    if (__get_cpuid(1, &eax, &ebx, &ecx, &edx) && (edx & CPUID_CLFLUSH) &&
        (ebx >> 8 & 0xff) * 8 == CACHE_LINE)
        return NULL;
    return "this CPU reports no CLFLUSH of 64-byte lines; in a virtual machine, choose another CPU model";
}

static size_t last_level_cache_bytes(int cpu)
{
    size_t largest = 0, kib;
    for (int index = 0;; index++) {
        char path[96];
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cache/index%d/size", cpu, index);
        FILE *file = fopen(path, "r");
        if (!file)
            break;
        if (fscanf(file, "%zuK", &kib) == 1 && kib * 1024 > largest)
            largest = kib * 1024;
        fclose(file);
    }
    if (largest > 0)
        return largest;
    long from_cpuid = sysconf(_SC_LEVEL3_CACHE_SIZE);
    if (from_cpuid <= 0)
        fail(FAILED_MEASUREMENT, "give --sweep-bytes twice its size",
             "the size of CPU %d's last-level cache is unknown", cpu);
    return (size_t)from_cpuid;
}

struct sweep sweep_create(size_t bytes, int cpu)
{
    /* Small pages always, or the machine's THP setting would decide whether a sweep also empties the TLB. */
    return (struct sweep){memory_map(bytes ? bytes : 2 * last_level_cache_bytes(cpu), PAGES_SMALL)};
}

void sweep_run(const struct sweep *sweep)
{
    volatile uint64_t *words = sweep->memory.start;
    for (size_t i = 0, count = sweep->memory.bytes / sizeof *words; i < count; i += WORDS_PER_LINE)
        words[i]++;
    __asm__ volatile("mfence" : : : "memory");
}

void sweep_finish(struct sweep *sweep, uint64_t sweeps, struct checks *checks)
{
    const uint64_t *words = sweep->memory.start;
    for (size_t i = 0; i < sweep->memory.bytes / sizeof *words; i += WORDS_PER_LINE)
        if (words[i] != sweeps)
            fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "a cache sweep missed line %zu", i / WORDS_PER_LINE);
    checks_record(checks, "sweeps", sweeps);
    checks_record(checks, "sweep_bytes", sweep->memory.bytes);
    memory_unmap(&sweep->memory);
}
