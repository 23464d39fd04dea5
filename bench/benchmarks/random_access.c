/* Dependent loads along one random cycle through every cache line of a region. */
#include "enclave/chain.h"
#include "harness/benchmark.h"
#include "harness/fail.h"
#include "harness/loop.h"
#include "harness/random.h"
#include "runtime/runtime.h"

static const struct option options[] = {
    /* The maximum keeps line numbers within 32 bits. */
    {"--size", OPTION_BYTES, "of the memory walked", "64MiB", .min = 4096, .max = UINT64_C(256) << 30},
    {"--pages", OPTION_CHOICE, "4KiB or transparent 2MiB pages", "small", .choices = "small|huge"},
    BATCH_OPTION("loads in one sample (default 4096)"),
    {0},
};

struct walker {
    sgx_enclave_id_t enclave;
    uint64_t loads_per_sample;
    struct walk walk;
};

/* Returns the link at position 0. */
static const struct link *link_randomly(struct link *links, uint64_t count, uint64_t seed)
{
    struct mapping scratch = memory_map(count * sizeof(uint32_t), PAGES_SMALL);
    uint32_t *order = scratch.start;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t other = random_below(&seed, i + 1);
        order[i] = order[other];
        order[other] = (uint32_t)i;
    }
    for (uint64_t i = 0; i < count; i++) {
        links[order[i]].next = &links[order[i + 1 < count ? i + 1 : 0]];
        links[order[i]].position = i;
    }
    const struct link *first = &links[order[0]];
    memory_unmap(&scratch);
    return first;
}

static uint64_t sum_below(uint64_t limit)
{
    return limit * (limit - 1) / 2;
}

static void prove_walk(const struct walk *walk, uint64_t loads, uint64_t lines, struct checks *checks)
{
    uint64_t laps = loads / lines, rest = loads % lines;
    checks_require(checks, "accesses", walk->loads, loads);
    checks_require(checks, "end_position", walk->cursor->position, rest);
    if (walk->position_sum != laps * sum_below(lines) + sum_below(rest))
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "the walk skipped or repeated cache lines");
}

static void walk_once(void *state)
{
    struct walker *walker = state;
    require_success(ecall_walk(walker->enclave, &walker->walk, walker->loads_per_sample), "ecall_walk");
}

static void run(struct trial *trial)
{
    size_t bytes = option_number(&trial->options, "--size");
    if (bytes > memory_installed_bytes())
        fail(BAD_ARGUMENTS, "use a smaller --size, or give the machine more memory",
             "--size is %zu bytes, but this machine has %zu", bytes, memory_installed_bytes());
    uint64_t lines = bytes / sizeof(struct link);
    struct mapping memory = memory_map(bytes, (enum pages)option_number(&trial->options, "--pages"));
    struct walker walker = {.loads_per_sample = trial_batch(trial, 4096)};
    walker.enclave = enclave_open_smallest(trial);
    walker.walk.cursor = link_randomly(memory.start, lines, trial->seed);
    struct samples *samples = trial_add_series(trial, "latency", walker.loads_per_sample);

    size_t huge_before = memory_prove_pages(&memory, "before timing");
    timing_loop(trial, samples, 1, do_nothing, walk_once, &walker);
    size_t huge_after = memory_prove_pages(&memory, "after timing");

    prove_walk(&walker.walk, samples_operations(samples), lines, &trial->checks);
    checks_record(&trial->checks, "lines", lines);
    checks_record(&trial->checks, "mapped_bytes", memory.bytes);
    checks_record(&trial->checks, "huge_bytes", huge_before < huge_after ? huge_before : huge_after);
    enclave_close(walker.enclave);
    memory_unmap(&memory);
}

const struct benchmark random_access_benchmark = {
    "random-access", "cycles for one dependent load from a random cache line", options, memory_proof_unavailable, run};
