/* What the harness hands a benchmark, and gets back. */
#pragma once

#include "harness/checks.h"
#include "harness/interrupts.h"
#include "harness/options.h"
#include "harness/pinning.h"
#include "harness/samples.h"

struct trial {
    struct samples series[MAX_THREADS];
    int series_count;
    struct options options;
    struct checks checks;
    struct cpus cpus; /* the calling thread is already pinned to the first */
    struct interrupts interrupts;
    const char *bundle;
    uint64_t seed;
    char library[64]; /* the name and version of one whose speed is measured */
};

#define BATCH_OPTION(help) {"--batch", OPTION_COUNT, help, .min = 1, .max = 1 << 30}

/* --batch, or else `usual`. No default may depend on the machine, or two platforms would do different work. */
uint64_t trial_batch(const struct trial *trial, uint64_t usual);

/* The usual batch of operations on `bytes` each that may take little longer than the timer. */
uint64_t batch_against_timer(uint64_t bytes);

/* Room for --warmup and --samples. Several series of one metric are those of several threads. */
struct samples *trial_add_series(struct trial *trial, const char *metric, uint64_t batch);

void trial_begin_timing(struct trial *trial);
void trial_end_timing(struct trial *trial);
