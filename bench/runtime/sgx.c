/* Enclaves loaded by the SDK's runtime: on hardware, or in its simulator if SIMULATED is 1. */
#include "runtime/sgx.h"

#include <sgx_urts.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "harness/epc.h"
#include "harness/fail.h"
#include "lifecycle_u.h"

#if SIMULATED
const char runtime_name[] = "sgx-sim";
#else
const char runtime_name[] = "sgx";
#endif

/* Debug enclaves launch under every launch policy, and only they can opt in to performance counters. */
enum { DEBUG_ENCLAVE = 1, MIB = 1 << 20, LARGEST_HEAP_MIB = 16 << 10 };

/* Real enclave pages are mapped from the driver's device, which no substituted library can imitate. */
static bool sgx_device_is_mapped(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        return false;
    char line[PATH_MAX];
    bool found = false;
    while (!found && fgets(line, sizeof line, maps))
        found = strstr(line, " /dev/sgx") || strstr(line, " /dev/isgx");
    fclose(maps);
    return found;
}

static void require_runtime_as_named(void)
{
    if (!SIMULATED && !sgx_device_is_mapped())
        fail(FAILED_MEASUREMENT, "rebuild the bundle where Intel's libsgx-urts is installed, and mount /proc",
             "the enclave is not on SGX hardware: /proc/self/maps shows no SGX device");
}

static struct enclave_file file_named(const struct trial *trial, const char *name)
{
    struct enclave_file file;
    if (snprintf(file.path, PATH_MAX, "%s/enclaves/%s.%s.so", trial->bundle, name, runtime_name) >= PATH_MAX)
        fail(BAD_ARGUMENTS, "move the bundle to a shorter path", "--bundle is too long");
    return file;
}

void enclave_require_memory(size_t bytes)
{
    size_t in_epc = SIMULATED ? 0 : epc_bytes();
    memory_require_available(bytes > in_epc ? bytes - in_epc : 0);
}

/* A heap's size is part of the signature, so the bundle holds a ladder of them. */
struct enclave_file enclave_file_with_heap(const struct trial *trial, const char *family, size_t heap_bytes)
{
    size_t largest = 0;
    for (size_t mib = 1; mib <= LARGEST_HEAP_MIB; mib *= 2) {
        char name[64];
        snprintf(name, sizeof name, "%s-%zuMiB", family, mib);
        struct enclave_file file = file_named(trial, name);
        if (access(file.path, R_OK))
            continue;
        largest = mib;
        if (mib * MIB >= heap_bytes) {
            enclave_require_memory(mib * MIB);
            return file;
        }
    }
    if (!largest)
        fail(FAILED_MEASUREMENT, "give --bundle a readable bundle that was built with SGX_SDK",
             "%s/enclaves holds no enclave named %s", trial->bundle, family);
    fail(BAD_ARGUMENTS, "use a smaller --size or fewer threads",
         "a heap of %zu bytes is needed, but the largest enclave has %zu MiB", heap_bytes, largest);
}

static _Noreturn void fail_to_load(const struct enclave_file *file, sgx_status_t status)
{
    char action[sizeof "loading " + PATH_MAX];
    snprintf(action, sizeof action, "loading %s", file->path);
    runtime_fail(status, action);
}

sgx_enclave_id_t enclave_create(const struct enclave_file *file)
{
    sgx_enclave_id_t enclave;
    sgx_status_t status = sgx_create_enclave(file->path, DEBUG_ENCLAVE, NULL, NULL, &enclave, NULL);
    if (status != SGX_SUCCESS)
        fail_to_load(file, status);
    return enclave;
}

static sgx_enclave_id_t open_file(struct enclave_file file)
{
    sgx_enclave_id_t enclave = enclave_create(&file);
    require_runtime_as_named();
    return enclave;
}

sgx_enclave_id_t enclave_open_with_workers(struct enclave_file file, const sgx_uswitchless_config_t *workers)
{
    sgx_enclave_id_t enclave;
    const void *features[MAX_EX_FEATURES_COUNT] = {[SGX_CREATE_ENCLAVE_EX_SWITCHLESS_BIT_IDX] = workers};
    sgx_status_t status = sgx_create_enclave_ex(file.path, DEBUG_ENCLAVE, NULL, NULL, &enclave, NULL,
                                                SGX_CREATE_ENCLAVE_EX_SWITCHLESS, features);
    if (status != SGX_SUCCESS)
        fail_to_load(&file, status);
    require_runtime_as_named();
    return enclave;
}

sgx_enclave_id_t enclave_open_smallest(const struct trial *trial)
{
    return open_file(file_named(trial, "default"));
}

sgx_enclave_id_t enclave_open(const struct trial *trial, size_t heap_bytes)
{
    return open_file(enclave_file_with_heap(trial, "heap", heap_bytes));
}

sgx_enclave_id_t enclave_open_with_sgx_ssl(const struct trial *trial, size_t heap_bytes)
{
    return open_file(enclave_file_with_heap(trial, "sgx-ssl", heap_bytes));
}

struct enclave_file enclave_file_with_array(const struct trial *trial, const char *size, const char *build)
{
    char name[64];
    snprintf(name, sizeof name, "array-%s-%s", size, build);
    return file_named(trial, name);
}

uint64_t enclave_array_bytes(sgx_enclave_id_t enclave)
{
    uint64_t bytes;
    require_runtime_as_named();
    require_success(ecall_measure_array(enclave, &bytes), "ecall_measure_array");
    return bytes;
}

void enclave_close(sgx_enclave_id_t enclave)
{
    require_success(sgx_destroy_enclave(enclave), "destroying the enclave");
}
