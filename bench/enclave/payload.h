/* What crosses the boundary in the call benchmarks; shared by both sides. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harness/random.h"

/* Bounded by the enclave's heap, and by the untrusted stack, where an ocall's copy lives. */
enum { MAX_PAYLOAD_BYTES = 1 << 20 };

/* As in the EDL, from the caller's view: `in` goes to the function called, `out` comes back. */
enum direction { BUFFER_NONE = 0, BUFFER_IN = 1, BUFFER_OUT = 2, BUFFER_INOUT = BUFFER_IN | BUFFER_OUT };

/* The called side's record. */
struct receiver {
    uint64_t calls, bytes;
    uint64_t auditing; /* only then is the buffer read and overwritten, which no timed call may pay for */
    uint64_t reply_seed, received_checksum;
};

/* A request for ocalls, and the calling side's record of them. */
struct ocall_series {
    uint64_t calls, direction, bytes, cold, seed;
    uint64_t status, flushed_lines, final_checksum;
};

static inline void payload_fill(uint8_t *buffer, size_t size, uint64_t seed)
{
    for (size_t i = 0; i < size; i++)
        buffer[i] = (uint8_t)random_next(&seed) | 1; /* never the zero of a byte that was not copied */
}

/* Depends on order, and is 0 for a buffer of zeros. */
static inline uint64_t payload_checksum(const uint8_t *buffer, size_t size)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 257 + buffer[i];
    return sum;
}

static inline void receive(struct receiver *receiver, uint8_t *buffer, size_t size)
{
    receiver->calls++;
    receiver->bytes += size;
    if (__builtin_expect(receiver->auditing != 0, 0)) {
        receiver->received_checksum = payload_checksum(buffer, size);
        payload_fill(buffer, size, receiver->reply_seed);
    }
}
