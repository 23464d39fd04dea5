/* Giving each thread a CPU of its own, and keeping it there. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

enum { MAX_WORKERS = 8, MAX_THREADS = MAX_WORKERS + 1 };

struct cpus {
    cpu_set_t allowed; /* when the program started */
    int chosen[MAX_THREADS];
    int count;
};

/* Chooses `cpu`, or with a negative one the last that is allowed, and pins the calling thread to it. */
struct cpus pinning_start(int cpu);

/* Chooses more until there are `count`: cores of their own first, and the first CPU's package first. */
void pinning_choose(struct cpus *cpus, int count);

bool pinning_holds(const struct cpus *cpus, int cpu);
void pinning_apply(int cpu);

/* For a thread that mostly sleeps: the free CPU that disturbs the chosen ones least, or else the last of those. */
int pinning_spare(const struct cpus *cpus);

/* Pins every thread that a library starts from now on. Each would otherwise inherit its parent's CPU. */
void pinning_library_threads(int cpu);

pthread_t pinning_start_thread(int cpu, void *(*run)(void *), void *argument);

/* Fails if anything has moved or unpinned the calling thread. */
void pinning_prove(int cpu);
