/* No enclave: trusted code is linked in, behind the shim that tools/native_shim.py writes. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#include "harness/fail.h"
#include "runtime/runtime.h"

const char runtime_name[] = "native";

static _Noreturn void needs_sdk(const char *what)
{
    fail(SKIPPED, "use the runtime sgx or sgx-sim", "%s no meaning without Intel's SDK", what);
}

sgx_enclave_id_t enclave_open_smallest(const struct trial *trial)
{
    return 0;
}

sgx_enclave_id_t enclave_open(const struct trial *trial, size_t heap_bytes)
{
    enclave_require_memory(heap_bytes);
    return 0;
}

void enclave_require_memory(size_t bytes)
{
    memory_require_available(bytes);
}

void enclave_close(sgx_enclave_id_t enclave)
{
}

sgx_enclave_id_t enclave_open_with_sgx_ssl(const struct trial *trial, size_t heap_bytes)
{
    needs_sdk("SGX-SSL has");
}

sgx_enclave_id_t enclave_open_switchless(struct trial *trial, enum worker_side side, int workers)
{
    needs_sdk("switchless calls have");
}

void enclave_close_switchless(struct trial *trial, sgx_enclave_id_t enclave, uint64_t calls)
{
    needs_sdk("switchless calls have");
}

struct enclave_file enclave_file_with_array(const struct trial *trial, const char *size, const char *build)
{
    needs_sdk("creating an enclave has");
}

sgx_enclave_id_t enclave_create(const struct enclave_file *file)
{
    needs_sdk("creating an enclave has");
}

uint64_t enclave_array_bytes(sgx_enclave_id_t enclave)
{
    needs_sdk("creating an enclave has");
}

void runtime_fail(sgx_status_t status, const char *action)
{
    if (status == SGX_ERROR_OUT_OF_MEMORY)
        fail(FAILED_MEASUREMENT, "use a smaller --size", "%s failed: SGX_ERROR_OUT_OF_MEMORY", action);
    fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "%s failed with status 0x%04x", action, (unsigned)status);
}
