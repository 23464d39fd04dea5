/* Trusted buffers start on a page, as untrusted ones do. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

static inline uint64_t *allocate_pages(size_t words)
{
    void *start;
    return posix_memalign(&start, 4096, words * sizeof(uint64_t)) ? NULL : start;
}
