#include "benchmarks/call.h"

#include "harness/fail.h"
#include "harness/flush.h"

enum { CACHE_WARM, CACHE_COLD };

const struct option call_options[] = {
    {"--buffer", OPTION_CHOICE, "which way a buffer is copied", "none", .choices = "none|in|out|inout"},
    {"--size", OPTION_BYTES, "of the buffer, up to 1MiB; ignored for none", "2KiB", .max = UINT64_MAX},
    {"--cache", OPTION_CHOICE, "cold flushes the buffer or, for none, sweeps the cache", "warm",
     .choices = "warm|cold"},
    {"--sweep-bytes", OPTION_BYTES, "size of that sweep (default: twice the last-level cache)", .min = 4096,
     .max = UINT64_C(16) << 30},
    {0},
};

struct call call_create(const struct trial *trial)
{
    struct call call = {
        .direction = (enum direction)option_number(&trial->options, "--buffer"),
        .request_seed = trial->seed,
        .reply_seed = ~trial->seed,
    };
    if (call.direction != BUFFER_NONE) {
        call.bytes = option_number(&trial->options, "--size");
        if (call.bytes < 1 || call.bytes > MAX_PAYLOAD_BYTES)
            fail(BAD_ARGUMENTS, "give 1 byte to 1MiB, or --buffer none", "--size cannot be %zu with a buffer",
                 call.bytes);
    }
    if (option_number(&trial->options, "--cache") == CACHE_COLD)
        call.cooling = call.direction == BUFFER_NONE ? SWEEP_CACHE : FLUSH_BUFFER;
    if (call.cooling == SWEEP_CACHE)
        call.sweep = sweep_create(option_number(&trial->options, "--sweep-bytes"), trial->cpu);
    return call;
}

static uint64_t checksum_of_payload(size_t bytes, uint64_t seed)
{
    struct mapping scratch = memory_map(bytes, PAGES_SMALL);
    payload_fill(scratch.start, bytes, seed);
    uint64_t checksum = payload_checksum(scratch.start, bytes);
    memory_unmap(&scratch);
    return checksum;
}

void call_prove_copies(const struct call *call, struct audit audit)
{
    uint64_t request = checksum_of_payload(call->bytes, call->request_seed);
    uint64_t reply = checksum_of_payload(call->bytes, call->reply_seed);
    if (audit.received != (call->direction & BUFFER_IN ? request : 0))
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "the function called received the wrong bytes");
    if (audit.returned != (call->direction & BUFFER_OUT ? reply : request))
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "the caller was left with the wrong bytes");
}

void call_finish(struct call *call, uint64_t calls, const struct receiver *receiver, uint64_t flushed_lines,
                 struct checks *checks)
{
    uint64_t copies = call->direction == BUFFER_INOUT ? 2 : 1;
    checks_require(checks, "calls", receiver->calls, calls);
    checks_require(checks, "bytes_crossed", receiver->bytes * copies, calls * call->bytes * copies);
    if (call->cooling == FLUSH_BUFFER)
        checks_require(checks, "flushed_lines", flushed_lines,
                       calls * ((call->bytes + CACHE_LINE - 1) / CACHE_LINE));
    if (call->cooling == SWEEP_CACHE)
        sweep_finish(&call->sweep, calls, checks);
}
