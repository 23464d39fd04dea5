/* The size of the enclave page cache. */
#pragma once

#include <stdint.h>

enum { EPC_PAGE = 4096 };

/* SGXLAB_EPC_BYTES, which leaves out what guests hold; or else the kernel's total; or 0. */
uint64_t epc_bytes(void);
