/* Threads that load random words of one buffer in the enclave, which pages once the EPC cannot hold it. */
#include "benchmarks/region.h"
#include "harness/benchmark.h"
#include "harness/epc.h"
#include "harness/fail.h"
#include "harness/team.h"

static const struct option options[] = {
    SIZE_OPTION("of the buffer, a multiple of 8", "2xEPC", 4096, LARGEST_HEAP),
    THREADS_OPTION,
    BATCH_OPTION("loads in one sample (default 10000)"),
    {0},
};

struct roamer {
    sgx_enclave_id_t enclave;
    uint64_t batch;
    struct wanderer wanderer;
};

ALWAYS_INLINE void wander(void *state)
{
    struct roamer *roamer = state;
    require_success(ecall_wander(roamer->enclave, &roamer->wanderer, roamer->batch), "ecall_wander");
}

/* Takes the same way through the seed's numbers, without the memory. */
static uint64_t replay(uint64_t state, uint64_t loads, uint64_t words, uint64_t seed)
{
    for (; loads > 0; loads--) {
        uint64_t index = random_below(&state, words);
        state += random_at(seed, index);
    }
    return state;
}

static void work(struct member *member)
{
    const struct region *buffer = member->team->shared;
    uint64_t seed = member->team->trial->seed, start = random_at(~seed, (uint64_t)member->index);
    struct roamer roamer = {buffer->enclave, member->samples->batch, {buffer->words, buffer->count, start}};
    team_loop(member, 1, wander, &roamer);
    if (roamer.wanderer.state != replay(start, member->operations, buffer->count, seed))
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "thread %d loaded a wrong word, or skipped one", member->index);
}

static void run(struct trial *trial)
{
    size_t bytes = region_size(trial, sizeof(uint64_t));
    checks_record(&trial->checks, "epc_bytes", epc_bytes());
    team_size(trial);
    region_forbid_huge_pages();
    struct region buffer = region_inside(enclave_open(trial, bytes), bytes, trial->seed);
    checks_record(&trial->checks, "accesses", team_run(trial, trial_batch(trial, 10000), work, &buffer));
    region_destroy(&buffer);
    enclave_close(buffer.enclave);
}

const struct benchmark epc_paging_benchmark = {
    "epc-paging", "cycles for one dependent load from a random word in the enclave", options, NULL, run};
