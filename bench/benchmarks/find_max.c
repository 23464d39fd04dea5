/* Finding the largest 4-byte integer of an array, with one ecall for each search. */
#include "benchmarks/region.h"
#include "harness/benchmark.h"
#include "harness/fail.h"
#include "harness/loop.h"

enum variant { OUTSIDE, COPIED, RESIDENT, USER_CHECK };

static const struct option options[] = {
    {"--variant", OPTION_CHOICE, "no enclave; or the array is copied in, lives inside, or stays outside", "resident",
     .choices = "outside|copied|resident|user_check"},
    SIZE_OPTION("of the array, a multiple of 4", "1MiB", 4, LARGEST_HEAP),
    BATCH_OPTION("searches in one sample (default: up to 100, or 256KiB of them)"),
    {0},
};

struct searcher {
    enum variant variant;
    sgx_enclave_id_t enclave;
    uint32_t *values;
    size_t bytes;
    uint64_t sum_of_maxima;
};

ALWAYS_INLINE void search(void *state)
{
    struct searcher *own = state;
    if (own->variant == OUTSIDE)
        own->sum_of_maxima += find_max(own->values, own->bytes / sizeof *own->values);
    else if (own->variant == COPIED)
        require_success(ecall_find_max_in_copy(own->enclave, own->values, own->bytes), "ecall_find_max_in_copy");
    else
        require_success(ecall_find_max(own->enclave, own->values, own->bytes), "ecall_find_max");
}

static uint64_t seeded_maximum(size_t bytes, uint64_t seed)
{
    uint32_t largest = 0;
    for (size_t i = 0; i < bytes / sizeof largest; i++) {
        uint32_t value = (uint32_t)(random_at(seed, i / 2) >> i % 2 * 32);
        largest = value > largest ? value : largest;
    }
    return largest;
}

static void run(struct trial *trial)
{
    size_t bytes = region_size(trial, sizeof(uint32_t));
    enum variant variant = (enum variant)option_number(&trial->options, "--variant");
    struct searcher searcher = {.variant = variant, .bytes = bytes};
    region_forbid_huge_pages();
    if (variant != OUTSIDE)
        searcher.enclave = enclave_open(trial, variant == USER_CHECK ? 0 : bytes);
    struct region array =
        variant == RESIDENT ? region_inside(searcher.enclave, bytes, trial->seed) : region_outside(bytes, trial->seed);
    searcher.values = (uint32_t *)array.words;

    struct samples *samples = trial_add_series(trial, "latency", trial_batch(trial, batch_against_timer(bytes)));
    timing_loop(trial, samples, samples->batch, do_nothing, search, &searcher);

    if (variant != OUTSIDE)
        require_success(ecall_sum_of_maxima(searcher.enclave, &searcher.sum_of_maxima), "ecall_sum_of_maxima");
    uint64_t maximum = seeded_maximum(bytes, trial->seed);
    if (searcher.sum_of_maxima != samples_operations(samples) * maximum)
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "not every search found the maximum");
    checks_record(&trial->checks, "searches", samples_operations(samples));
    checks_record(&trial->checks, "maximum", maximum);
    region_destroy(&array);
    if (variant != OUTSIDE)
        enclave_close(searcher.enclave);
}

const struct benchmark find_max_benchmark = {"find-max", "cycles for one search of an array", options, NULL, run};
