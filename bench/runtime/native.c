/* No enclave: trusted code is linked in, behind the shim that tools/native_shim.py writes. */
#include "harness/fail.h"
#include "harness/runtime.h"

const char runtime_name[] = "native";

sgx_enclave_id_t enclave_open(const char *bundle, const char *name)
{
    (void)bundle;
    (void)name;
    return 0;
}

void enclave_close(sgx_enclave_id_t enclave)
{
    (void)enclave;
}

void runtime_fail(sgx_status_t status, const char *action)
{
    if (status == SGX_ERROR_OUT_OF_MEMORY)
        fail(FAILED_MEASUREMENT, "use a smaller --size", "%s failed: SGX_ERROR_OUT_OF_MEMORY", action);
    fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "%s failed with status 0x%04x", action, (unsigned)status);
}
