/* Reading, writing or copying a whole buffer, again and again. */
#include "benchmarks/region.h"
#include "harness/benchmark.h"
#include "harness/fail.h"
#include "harness/loop.h"

enum place { OUTSIDE, ACROSS, INSIDE };

/* A sample holds one ecall, which must be lost in it. */
enum { BYTES_PER_SAMPLE = 64 << 20, MOST_PASSES = 1 << 19 };

static const struct option options[] = {
    {"--operation", OPTION_CHOICE, "what one pass does", "read", .choices = "read|write|copy"},
    {"--place", OPTION_CHOICE, "across is trusted code on ordinary memory; its copy goes into the enclave", "inside",
     .choices = "outside|across|inside"},
    SIZE_OPTION("of the buffer, a multiple of 8", "2KiB", 8, LARGEST_HEAP / 2),
    BATCH_OPTION("passes in one sample (default: 64MiB of them)"),
    {0},
};

struct worker {
    enum place place;
    sgx_enclave_id_t enclave;
    uint64_t batch;
    struct passes passes;
};

ALWAYS_INLINE void make_passes(void *state)
{
    struct worker *worker = state;
    if (worker->place == OUTSIDE)
        pass_over(&worker->passes, worker->batch);
    else
        require_success(ecall_pass_over(worker->enclave, &worker->passes, worker->batch), "ecall_pass_over");
}

static void prove(const struct passes *passes, const struct region *source, const struct region *target,
                  uint64_t seed)
{
    uint64_t done = passes->done, seeded = 0;
    for (uint64_t i = 0; i < passes->count; i++)
        seeded += random_at(seed, i);
    uint64_t sum_of_pass_numbers = (uint64_t)((unsigned __int128)done * (done + 1) / 2);
    bool right;
    if (passes->operation == MEMORY_READ)
        right = passes->witness == done * seeded;
    else if (passes->operation == MEMORY_WRITE)
        right = passes->witness == sum_of_pass_numbers && region_sum(target) == done * passes->count;
    else
        right = passes->witness == sum_of_pass_numbers && region_sum(target) == region_sum(source);
    if (!right)
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "the passes did not reach every word");
}

static struct region create_region(const struct worker *worker, bool trusted, size_t bytes, uint64_t seed)
{
    return trusted ? region_inside(worker->enclave, bytes, seed) : region_outside(bytes, seed);
}

static void run(struct trial *trial)
{
    size_t bytes = region_size(trial, sizeof(uint64_t));
    enum memory_operation operation = (enum memory_operation)option_number(&trial->options, "--operation");
    uint64_t usual = (BYTES_PER_SAMPLE + bytes - 1) / bytes;
    struct worker worker = {.place = (enum place)option_number(&trial->options, "--place"),
                            .batch = trial_batch(trial, usual < MOST_PASSES ? usual : MOST_PASSES)};
    bool reads = operation != MEMORY_WRITE, writes = operation != MEMORY_READ;
    bool trusted_source = reads && worker.place == INSIDE;
    bool trusted_target = writes && (worker.place == INSIDE || (worker.place == ACROSS && reads));

    region_forbid_huge_pages();
    if (worker.place != OUTSIDE)
        worker.enclave = enclave_open(trial, (size_t)(trusted_source + trusted_target) * bytes);
    struct region source = {0}, target = {0};
    if (reads)
        source = create_region(&worker, trusted_source, bytes, trial->seed);
    if (writes)
        target = create_region(&worker, trusted_target, bytes, ~trial->seed);
    worker.passes = (struct passes){operation, words_in(bytes), source.words, target.words, 0, 0};

    struct samples *samples = trial_add_series(trial, "latency", worker.batch);
    timing_loop(trial, samples, 1, do_nothing, make_passes, &worker);

    checks_require(&trial->checks, "passes", worker.passes.done, samples_operations(samples));
    prove(&worker.passes, &source, &target, trial->seed);
    region_destroy(&source);
    region_destroy(&target);
    if (worker.place != OUTSIDE)
        enclave_close(worker.enclave);
}

const struct benchmark memory_benchmark = {"memory", "cycles for one pass over a buffer", options, NULL, run};
