/* Where trusted code runs. Each program links one of runtime/native.c and runtime/sgx.c. */
#pragma once

#include "bench_u.h"

extern const char runtime_name[];

/* `name` is that of a configuration, enclave/<name>.config.xml. */
sgx_enclave_id_t enclave_open(const char *bundle, const char *name);
void enclave_close(sgx_enclave_id_t enclave);

_Noreturn void runtime_fail(sgx_status_t status, const char *action) __attribute__((cold));

static inline void require_success(sgx_status_t status, const char *action)
{
    if (status != SGX_SUCCESS)
        runtime_fail(status, action);
}
