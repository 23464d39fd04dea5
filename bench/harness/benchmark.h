/* What a benchmark is, and what the harness hands it. */
#pragma once

#include "harness/checks.h"
#include "harness/options.h"
#include "harness/runtime.h"
#include "harness/samples.h"

struct trial {
    struct options options;
    struct samples samples;
    struct checks checks;
    const char *bundle;
    uint64_t seed;
    int cpu; /* the calling thread is already pinned to it */
};

struct benchmark {
    const char *name;
    const char *summary;
    const struct option *options;
    const char *(*unavailable)(void); /* why it cannot run here, or NULL */
    void (*run)(struct trial *trial); /* takes every sample and proves its work, or fails */
};

/* Ends with a row that has no name. */
extern const struct benchmark benchmarks[];
