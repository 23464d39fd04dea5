/* The SDK's statuses by name, each with its fix. */
#include "harness/fail.h"
#include "runtime/runtime.h"

#define FIX_DEVICE "enable SGX in firmware, give a guest a virtual EPC, and get access to /dev/sgx_enclave"
#define FIX_REBUILD "rebuild the bundle with an SDK that matches the installed libsgx-urts"
#define STATUS(code, fix) {code, #code, fix}

static const struct {
    sgx_status_t code;
    const char *name, *fix;
} statuses[] = {
    STATUS(SGX_ERROR_UNEXPECTED, "use libsgx-urts, not the SDK's link-time stub; " FIX_DEVICE),
    STATUS(SGX_ERROR_INVALID_PARAMETER, FIX_BROKEN_PROOF),
    STATUS(SGX_ERROR_OUT_OF_MEMORY, "use a smaller --size, or raise the heap sizes in the enclave's config"),
    STATUS(SGX_ERROR_ENCLAVE_LOST, "do not suspend or migrate the machine while it runs"),
    STATUS(SGX_ERROR_FEATURE_NOT_SUPPORTED, FIX_DEVICE),
    STATUS(SGX_ERROR_MEMORY_MAP_FAILURE, "mount /dev without noexec, and lift any limit on address space"),
    STATUS(SGX_ERROR_INVALID_FUNCTION, FIX_REBUILD),
    STATUS(SGX_ERROR_OUT_OF_TCS, "raise the TCS counts in the enclave's config"),
    STATUS(SGX_ERROR_ENCLAVE_CRASHED, FIX_BROKEN_PROOF),
    STATUS(SGX_ERROR_STACK_OVERRUN, "raise the stack sizes in the enclave's config"),
    STATUS(SGX_ERROR_INVALID_ENCLAVE, FIX_REBUILD),
    STATUS(SGX_ERROR_INVALID_ENCLAVE_ID, FIX_BROKEN_PROOF),
    STATUS(SGX_ERROR_INVALID_SIGNATURE, FIX_REBUILD),
    STATUS(SGX_ERROR_OUT_OF_EPC, "stop other enclaves, or enlarge the EPC"),
    STATUS(SGX_ERROR_NO_DEVICE, FIX_DEVICE),
    STATUS(SGX_ERROR_INVALID_METADATA, FIX_REBUILD),
    STATUS(SGX_ERROR_DEVICE_BUSY, "stop other enclaves and run again"),
    STATUS(SGX_ERROR_INVALID_VERSION, FIX_REBUILD),
    STATUS(SGX_ERROR_MODE_INCOMPATIBLE, "rebuild the bundle: it mixes hardware and simulation files"),
    STATUS(SGX_ERROR_ENCLAVE_FILE_ACCESS, "give --bundle a readable bundle that was built with SGX_SDK"),
    STATUS(SGX_ERROR_INVALID_ATTRIBUTE, FIX_REBUILD),
    STATUS(SGX_ERROR_SERVICE_UNAVAILABLE, "use a CPU with flexible launch control and the in-kernel driver"),
    STATUS(SGX_ERROR_NO_PRIVILEGE, "join the group that owns /dev/sgx_enclave"),
};

void runtime_fail(sgx_status_t status, const char *action)
{
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        if (statuses[i].code == status)
            fail(FAILED_MEASUREMENT, statuses[i].fix, "%s failed: %s (0x%04x)", action, statuses[i].name,
                 (unsigned)status);
    fail(FAILED_MEASUREMENT, "look the status up in the SDK's include/sgx_error.h",
         "%s failed with SGX status 0x%04x", action, (unsigned)status);
}
