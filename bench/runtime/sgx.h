/* What the files of the SDK's runtime share. */
#pragma once

#include <sgx_uswitchless.h>

#include "runtime/runtime.h"

struct enclave_file enclave_file_with_heap(const struct trial *trial, const char *family, size_t heap_bytes);
sgx_enclave_id_t enclave_open_with_workers(struct enclave_file file, const sgx_uswitchless_config_t *workers);
