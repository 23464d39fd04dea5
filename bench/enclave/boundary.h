/*
 * The functions with which sgx_edger8r's code checks, copies and clears a buffer. Hot calls use the same ones, so
 * that mechanisms are compared on equal work. Those named verw write to memory outside the enclave.
 */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "bench_t.h"

#ifndef NATIVE_SHIM
#include <mbusafecrt.h>
#include <sgx_lfence.h>
#include <sgx_trts.h>
#else
/* Without an enclave they are what the shim's own calls do: plain copies, and no checks. */
static inline int memcpy_s(void *target, size_t room, const void *source, size_t size)
{
    (void)room;
    memcpy(target, source, size);
    return 0;
}

static inline int sgx_is_within_enclave(const void *start, size_t size)
{
    (void)start, (void)size;
    return 1;
}

static inline int sgx_is_outside_enclave(const void *start, size_t size)
{
    return sgx_is_within_enclave(start, size);
}

static inline void sgx_lfence(void)
{
}
#endif

/* The papers' SDKs are older than the verw functions; sgx.mk looks at what this one generates. */
#if defined NATIVE_SHIM || defined EDGER_WITHOUT_VERW
static inline int memcpy_verw_s(void *target, size_t room, const void *source, size_t size)
{
    return memcpy_s(target, room, source, size);
}

static inline void *memset_verw(void *target, int byte, size_t size)
{
    return memset(target, byte, size);
}
#endif
