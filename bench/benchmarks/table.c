/* Every benchmark. */
#include "benchmarks/call.h"
#include "harness/benchmark.h"

extern const struct option random_access_options[];
void run_ecall(struct trial *), run_ocall(struct trial *), run_random_access(struct trial *);

const struct benchmark benchmarks[] = {
    {"ecall", "cycles for one call into the enclave and back", call_options, cache_flush_unavailable,
     run_ecall},
    {"ocall", "cycles for one call out of the enclave and back", call_options, cache_flush_unavailable,
     run_ocall},
    {"random-access", "cycles for one dependent load from a random cache line", random_access_options,
     memory_proof_unavailable, run_random_access},
    {0},
};
