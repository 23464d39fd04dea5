#include "benchmarks/region.h"

#include <stdio.h>
#include <sys/prctl.h>

#include "harness/fail.h"

size_t region_size(struct trial *trial, size_t unit)
{
    size_t bytes = option_number(&trial->options, "--size");
    if (bytes % unit) {
        char fix[48];
        snprintf(fix, sizeof fix, "give a multiple of %zu bytes", unit);
        fail(BAD_ARGUMENTS, fix, "--size cannot be %zu", bytes);
    }
    checks_record(&trial->checks, "size_bytes", bytes);
    return bytes;
}

void region_forbid_huge_pages(void)
{
    if (prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL))
        fail(FAILED_MEASUREMENT, "run outside any sandbox that filters prctl", "cannot turn huge pages off");
}

struct region region_outside(size_t bytes, uint64_t seed)
{
    struct region region = {.count = words_in(bytes), .memory = memory_map(bytes, PAGES_SMALL)};
    region.words = region.memory.start;
    random_fill(region.words, region.count, seed);
    return region;
}

struct region region_inside(sgx_enclave_id_t enclave, size_t bytes, uint64_t seed)
{
    struct allocation allocation = {.count = words_in(bytes), .seed = seed};
    require_success(ecall_allocate(enclave, &allocation), "ecall_allocate");
    if (!allocation.words)
        runtime_fail(SGX_ERROR_OUT_OF_MEMORY, "allocating in the enclave");
    return (struct region){allocation.words, allocation.count, .trusted = true, .enclave = enclave};
}

uint64_t region_sum(const struct region *region)
{
    uint64_t sum;
    if (!region->trusted)
        return sum_words(region->words, region->count);
    require_success(ecall_sum(region->enclave, region->words, region->count, &sum), "ecall_sum");
    return sum;
}

void region_destroy(struct region *region)
{
    if (region->trusted)
        require_success(ecall_release(region->enclave, region->words), "ecall_release");
    else if (region->words)
        memory_unmap(&region->memory);
}
