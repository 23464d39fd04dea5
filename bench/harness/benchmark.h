/* What a benchmark is. */
#pragma once

#include "harness/trial.h"

struct benchmark {
    const char *name;
    const char *summary;
    const struct option *options;
    const char *(*unavailable)(void); /* if given: why it cannot run here, or NULL */
    void (*run)(struct trial *trial); /* takes every sample and proves its work, or fails */
};

/* Ends with NULL. */
extern const struct benchmark *const benchmarks[];
