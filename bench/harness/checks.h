/* The evidence that a benchmark did its work. */
#pragma once

#include <stdint.h>

enum { MAX_CHECKS = 16 };

struct checks {
    struct {
        const char *name;
        uint64_t value;
    } items[MAX_CHECKS];
    int count;
};

void checks_record(struct checks *checks, const char *name, uint64_t value);

/* Records `observed`, and fails unless it equals `expected`. */
void checks_require(struct checks *checks, const char *name, uint64_t observed, uint64_t expected);
