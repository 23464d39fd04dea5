/* Keeping the calling thread on one CPU. */
#pragma once

int pinning_last_allowed_cpu(void);
void pinning_apply(int cpu);

/* Fails if anything has moved or unpinned the thread. */
void pinning_prove(int cpu);
