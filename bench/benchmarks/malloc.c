/* Allocating a block, writing its first byte and freeing it: with the C library outside, or the SDK's inside. */
#include "benchmarks/region.h"
#include "harness/benchmark.h"
#include "harness/loop.h"

static const struct option options[] = {
    {"--place", OPTION_CHOICE, "whose heap", "inside", .choices = "outside|inside"},
    {"--size", OPTION_BYTES, "of the block", "64", .min = 1, .max = 16 << 20},
    BATCH_OPTION("pairs of malloc and free in one sample (default 100000)"),
    {0},
};

struct allocator {
    bool inside;
    sgx_enclave_id_t enclave;
    uint64_t batch;
    struct churn churn;
};

ALWAYS_INLINE void allocate_and_free(void *state)
{
    struct allocator *allocator = state;
    if (allocator->inside)
        require_success(ecall_churn(allocator->enclave, &allocator->churn, allocator->batch), "ecall_churn");
    else
        churn_heap(&allocator->churn, allocator->batch);
}

static void run(struct trial *trial)
{
    struct allocator allocator = {
        .inside = option_number(&trial->options, "--place"),
        .batch = trial_batch(trial, 100000),
        .churn.bytes = option_number(&trial->options, "--size"),
    };
    region_forbid_huge_pages();
    if (allocator.inside)
        allocator.enclave = enclave_open(trial, allocator.churn.bytes);
    struct samples *samples = trial_add_series(trial, "latency", allocator.batch);
    timing_loop(trial, samples, 1, do_nothing, allocate_and_free, &allocator);
    checks_require(&trial->checks, "blocks", allocator.churn.done, samples_operations(samples));
    if (allocator.inside)
        enclave_close(allocator.enclave);
}

const struct benchmark malloc_benchmark = {"malloc", "cycles for one malloc and its free", options, NULL, run};
