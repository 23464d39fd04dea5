/* Pre-faulted memory with a chosen page size, and the proof of that size. */
#pragma once

#include <stddef.h>

enum pages { PAGES_SMALL, PAGES_HUGE };

struct mapping {
    void *start;
    size_t bytes; /* rounded up to whole pages, at least one */
    enum pages pages;
    void *reservation; /* the mapping and its inaccessible margins */
    size_t reserved_bytes;
};

size_t memory_installed_bytes(void);

/* Fails with a message, which is better than swapping or the out-of-memory killer. */
void memory_require_available(size_t bytes);

/* Zeroed and resident. */
struct mapping memory_map(size_t bytes, enum pages pages);
void memory_unmap(struct mapping *mapping);

/* Why page sizes cannot be proved here, or NULL. */
const char *memory_proof_unavailable(void);

/* Returns the bytes on huge pages. Fails unless they are at least 90% (huge) or none (small). */
size_t memory_prove_pages(const struct mapping *mapping, const char *when);
