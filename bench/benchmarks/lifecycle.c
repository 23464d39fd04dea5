/* Creating and destroying an enclave that holds a static array. */
#include <stdlib.h>

#include "harness/benchmark.h"
#include "harness/loop.h"
#include "runtime/runtime.h"

static const struct option options[] = {
    {"--size", OPTION_CHOICE, "of the array", "0",
     .choices = "0|10MiB|20MiB|40MiB|60MiB|80MiB|100MiB|120MiB|140MiB|160MiB"},
    {"--build", OPTION_CHOICE, "how the enclave's own code was compiled", "O2", .choices = "O0|O2"},
    {0},
};

/* Untimed, because the call would bring pages back that destroying then has to remove. */
static uint64_t audit_array(const struct enclave_file *file)
{
    sgx_enclave_id_t enclave = enclave_create(file);
    uint64_t bytes = enclave_array_bytes(enclave);
    enclave_close(enclave);
    return bytes;
}

static void run(struct trial *trial)
{
    const char *size = option_text(&trial->options, "--size");
    uint64_t bytes = strtoull(size, NULL, 10) << 20;
    struct enclave_file file = enclave_file_with_array(trial, size, option_text(&trial->options, "--build"));
    enclave_require_memory(bytes);
    struct samples *creations = trial_add_series(trial, "create", 1);
    struct samples *destructions = trial_add_series(trial, "destroy", 1);
    checks_require(&trial->checks, "array_bytes", audit_array(&file), bytes);

    trial_begin_timing(trial);
    for (uint64_t left = samples_total(creations); left > 0; left--) {
        uint64_t start = timer_start();
        sgx_enclave_id_t enclave = enclave_create(&file);
        samples_add(creations, start, timer_stop());
        start = timer_start();
        enclave_close(enclave);
        samples_add(destructions, start, timer_stop());
    }
    trial_end_timing(trial);
    checks_record(&trial->checks, "enclaves", destructions->taken);
}

const struct benchmark lifecycle_benchmark = {
    "lifecycle", "cycles to create an enclave, and to destroy it", options, NULL, run};
