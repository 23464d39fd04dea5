#include "harness/memory.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/fail.h"

enum { SMALL_PAGE = 4096, HUGE_PAGE = 2 << 20, MIN_HUGE_PERCENT = 90 };

#define SMAPS "/proc/self/smaps"
#define FIX_MEMORY "ask for less memory or fewer samples, or give the machine more memory"

static size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

size_t memory_installed_bytes(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * SMALL_PAGE;
}

void memory_require_available(size_t bytes)
{
    FILE *meminfo = fopen("/proc/meminfo", "r");
    if (!meminfo)
        return;
    char line[256];
    size_t kib;
    while (fgets(line, sizeof line, meminfo))
        if (sscanf(line, "MemAvailable: %zu", &kib) == 1 && bytes / 1024 > kib)
            fail(FAILED_MEASUREMENT, FIX_MEMORY, "%zu KiB are needed but only %zu KiB are available",
                 bytes / 1024, kib);
    fclose(meminfo);
}

struct mapping memory_map(size_t bytes, enum pages pages)
{
    size_t page = pages == PAGES_HUGE ? HUGE_PAGE : SMALL_PAGE;
    struct mapping mapping = {.bytes = round_up(bytes ? bytes : 1, page), .pages = pages};
    memory_require_available(mapping.bytes);

    /* The margins give room to align, and stop the kernel from merging neighbours into our smaps entry. */
    mapping.reserved_bytes = mapping.bytes + 2 * page;
    mapping.reservation = mmap(NULL, mapping.reserved_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapping.start = (void *)round_up((uintptr_t)mapping.reservation + 1, page);
    if (mapping.reservation == MAP_FAILED || mprotect(mapping.start, mapping.bytes, PROT_READ | PROT_WRITE))
        fail(FAILED_MEASUREMENT, FIX_MEMORY, "cannot map %zu bytes: %s", mapping.bytes, strerror(errno));

    /* A kernel without huge pages refuses either advice; memory_prove_pages judges the outcome. */
    (void)madvise(mapping.start, mapping.bytes, pages == PAGES_HUGE ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < mapping.bytes; offset += SMALL_PAGE)
        ((volatile char *)mapping.start)[offset] = 0;
    return mapping;
}

void memory_unmap(struct mapping *mapping)
{
    munmap(mapping->reservation, mapping->reserved_bytes);
    *mapping = (struct mapping){0};
}

const char *memory_proof_unavailable(void)
{
    return access(SMAPS, R_OK) ? "page sizes cannot be proved without " SMAPS "; mount /proc" : NULL;
}

/* One field of the mapping's entry; `format` reads it in KiB. */
static size_t smaps_bytes(const struct mapping *mapping, const char *format)
{
    char heading[64], line[512];
    uintptr_t start = (uintptr_t)mapping->start;
    size_t length = (size_t)snprintf(heading, sizeof heading, "%08lx-%08lx ", start, start + mapping->bytes);
    FILE *smaps = fopen(SMAPS, "r");
    size_t kib;
    for (int reached = 0; smaps && fgets(line, sizeof line, smaps);) {
        reached |= strncmp(line, heading, length) == 0;
        if (reached && sscanf(line, format, &kib) == 1) {
            fclose(smaps);
            return kib * 1024;
        }
    }
    fail(FAILED_MEASUREMENT, "run on a Linux kernel with /proc mounted",
         SMAPS " does not describe the benchmark's memory");
}

size_t memory_prove_pages(const struct mapping *mapping, const char *when)
{
    size_t resident = smaps_bytes(mapping, "Rss: %zu"), huge = smaps_bytes(mapping, "AnonHugePages: %zu");
    if (resident < mapping->bytes)
        fail(FAILED_MEASUREMENT, "turn swap off, or use a smaller --size",
             "only %zu of %zu bytes were resident %s", resident, mapping->bytes, when);
    if (mapping->pages == PAGES_HUGE && huge * 100 < mapping->bytes * MIN_HUGE_PERCENT)
        fail(FAILED_MEASUREMENT,
             "set /sys/kernel/mm/transparent_hugepage/enabled to madvise or always; if it is, write 1 to "
             "/proc/sys/vm/compact_memory, and check for THP_enabled: 1 in /proc/self/status",
             "only %zu of %zu bytes were on huge pages %s; %d%% are needed", huge, mapping->bytes, when,
             MIN_HUGE_PERCENT);
    if (mapping->pages == PAGES_SMALL && huge > 0)
        fail(FAILED_MEASUREMENT, "run outside any sandbox that filters madvise(MADV_NOHUGEPAGE)",
             "%zu of %zu bytes were on huge pages %s, but small pages were asked for", huge, mapping->bytes,
             when);
    return huge;
}
