/* What enclave calls are compared with: no call at all, a function call and a system call. */
#include <sys/syscall.h>
#include <unistd.h>

#include "harness/benchmark.h"
#include "harness/loop.h"

static const struct option no_options[] = {{0}};
static const struct option function_options[] = {BATCH_OPTION("calls in one sample (default 1000)"), {0}};
static const struct option system_options[] = {BATCH_OPTION("calls in one sample (default 100)"), {0}};

static void run_timer(struct trial *trial)
{
    struct samples *samples = trial_add_series(trial, "latency", 1);
    timing_loop(trial, samples, 1, do_nothing, do_nothing, NULL);
    checks_record(&trial->checks, "regions", samples->taken);
}

/* The count stays in a register: in memory, each call would wait for the last one's store. */
static __attribute__((noipa)) uint64_t add_one(uint64_t count)
{
    return count + 1;
}

ALWAYS_INLINE void call_function(void *calls)
{
    *(uint64_t *)calls = add_one(*(uint64_t *)calls);
}

static void run_function_call(struct trial *trial)
{
    uint64_t calls = 0;
    struct samples *samples = trial_add_series(trial, "latency", trial_batch(trial, 1000));
    timing_loop(trial, samples, samples->batch, do_nothing, call_function, &calls);
    checks_require(&trial->checks, "calls", calls, samples_operations(samples));
}

/* Through syscall(), which no C library answers from a cache. */
ALWAYS_INLINE void ask_for_process_id(void *sum)
{
    *(uint64_t *)sum += (uint64_t)syscall(SYS_getpid);
}

static void run_system_call(struct trial *trial)
{
    uint64_t sum = 0;
    struct samples *samples = trial_add_series(trial, "latency", trial_batch(trial, 100));
    timing_loop(trial, samples, samples->batch, do_nothing, ask_for_process_id, &sum);
    checks_require(&trial->checks, "calls", sum / (uint64_t)getpid(), samples_operations(samples));
}

const struct benchmark timer_benchmark = {"timer", "cycles for an empty timed region", no_options, NULL, run_timer};
const struct benchmark function_call_benchmark = {
    "function-call", "cycles for one call of a function that only counts", function_options, NULL, run_function_call};
const struct benchmark system_call_benchmark = {
    "system-call", "cycles for one getpid system call", system_options, NULL, run_system_call};
