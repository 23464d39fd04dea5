/* What crosses the boundary in the call benchmarks; shared by both sides. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "harness/random.h"

/* Bounded by the enclave's heap, and by the untrusted stack, where an ocall's copy lives. */
enum { MAX_PAYLOAD_BYTES = 1 << 20 };

/* As in the EDL, from the caller's view: `in` goes to the function called, `out` comes back. */
enum direction {
    BUFFER_NONE = 0,
    BUFFER_IN = 1,
    BUFFER_OUT = 2,
    BUFFER_INOUT = BUFFER_IN | BUFFER_OUT,
    BUFFER_USER_CHECK = 4, /* only a pointer crosses, to memory outside the enclave */
    BUFFER_KINDS,
};

enum mechanism { CALL_REGULAR, CALL_SWITCHLESS, CALL_HOT };

/* Each of a pair of buffers takes this much. The spare page stops prefetching from one into the other. */
enum { PAYLOAD_STRIDE = MAX_PAYLOAD_BYTES + 4096 };

/* The EDL needs a name for each kind of call, though what they do is the same. */
#define SAME_AS(function) __attribute__((alias(#function)))

/* The called side's record. */
struct receiver {
    uint64_t calls, bytes;
    uint64_t auditing; /* only then is the buffer read and overwritten, which no timed call may pay for */
    uint64_t reply_seed, received_checksum;
};

/* A request for ocalls, and the calling side's record of them. */
struct ocall_series {
    uint64_t calls, mechanism, direction, bytes, seed;
    uint64_t flushed;  /* calls then come in pairs, each with a buffer of its own */
    uint8_t *outside;  /* a pair of buffers: the caller's for user_check, or else for a hot call's copy */
    struct hot_line *line;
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

/* Nothing has copied a user_check buffer, so the function called uses it: it counts in the first byte. */
static inline void receive_in_place(struct receiver *receiver, uint8_t *buffer, size_t size)
{
    receive(receiver, buffer, size);
    buffer[0] += !receiver->auditing;
}
