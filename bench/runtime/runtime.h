/* Where trusted code runs. Each program links either native.c or the files that start with sgx. */
#pragma once

#include <limits.h>

#include "bench_u.h"
#include "harness/trial.h"

extern const char runtime_name[];

/* One thread and a 2 MiB heap: small enough for any EPC. */
sgx_enclave_id_t enclave_open_smallest(const struct trial *trial);

/* Room for MAX_THREADS threads, and for `heap_bytes` in a few large blocks. */
sgx_enclave_id_t enclave_open(const struct trial *trial, size_t heap_bytes);

/* The same with SGX-SSL as its cipher library, and only the cipher's ecalls. */
sgx_enclave_id_t enclave_open_with_sgx_ssl(const struct trial *trial, size_t heap_bytes);

/* Fails unless memory can back this much of enclaves. On hardware it holds only what the EPC cannot. */
void enclave_require_memory(size_t bytes);

void enclave_close(sgx_enclave_id_t enclave);

/* The SDK's workers, on the trial's CPUs after the first. Closing records how many calls they missed. */
enum worker_side { WORKERS_OUTSIDE, WORKERS_INSIDE };
sgx_enclave_id_t enclave_open_switchless(struct trial *trial, enum worker_side side, int workers);
void enclave_close_switchless(struct trial *trial, sgx_enclave_id_t enclave, uint64_t calls);

/* For timing the creation of an enclave that holds only a static array. */
struct enclave_file {
    char path[PATH_MAX];
};
struct enclave_file enclave_file_with_array(const struct trial *trial, const char *size, const char *build);
sgx_enclave_id_t enclave_create(const struct enclave_file *file);
uint64_t enclave_array_bytes(sgx_enclave_id_t enclave);

_Noreturn void runtime_fail(sgx_status_t status, const char *action) __attribute__((cold));

static inline void require_success(sgx_status_t status, const char *action)
{
    if (status != SGX_SUCCESS)
        runtime_fail(status, action);
}
