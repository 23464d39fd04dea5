/* Counting the interrupts that a trial's CPUs take. Each one that hits an enclave forces it to exit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "harness/pinning.h"

struct interrupts {
    bool known;
    uint32_t before, taken; /* the kernel's counters wrap at this width */
};

void interrupts_begin(struct interrupts *interrupts, const struct cpus *cpus);
void interrupts_end(struct interrupts *interrupts, const struct cpus *cpus);
