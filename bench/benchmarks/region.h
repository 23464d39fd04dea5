/* Seeded words in ordinary memory or in an enclave's heap. */
#pragma once

#include "runtime/runtime.h"

#define SIZE_OPTION(help, usual, least, most) {"--size", OPTION_WORKING_SET, help, usual, .min = least, .max = most}
#define LARGEST_HEAP (UINT64_C(16) << 30)

struct region {
    uint64_t *words;
    size_t count;
    bool trusted;
    sgx_enclave_id_t enclave;
    struct mapping memory;
};

/* --size in bytes, which it also records. It must be a multiple of `unit`. */
size_t region_size(struct trial *trial, size_t unit);

/* EPC pages are never huge, so neither is any memory that they are compared with. Call before any is taken. */
void region_forbid_huge_pages(void);

struct region region_outside(size_t bytes, uint64_t seed);
struct region region_inside(sgx_enclave_id_t enclave, size_t bytes, uint64_t seed);
uint64_t region_sum(const struct region *region);
void region_destroy(struct region *region);
