#include "benchmarks/call.h"

#include <string.h>

#include "harness/fail.h"

enum { CACHE_WARM, CACHE_COLD, CACHE_FLUSHED };

const struct option call_options[] = {
    {"--mechanism", OPTION_CHOICE, "the SDK's ordinary or switchless calls, or hot calls", "regular",
     .choices = "regular|switchless|hot"},
    {"--workers", OPTION_COUNT, "threads that take switchless calls", "1", .min = 1, .max = MAX_WORKERS},
    {"--buffer", OPTION_CHOICE, "which way a buffer is copied", "none", .choices = "none|in|out|inout|user_check"},
    {"--size", OPTION_BYTES, "of the buffer, up to 1MiB; ignored for none", "2KiB", .max = UINT64_MAX},
    {"--cache", OPTION_CHOICE, "both flush the buffer; for none, cold sweeps the cache and flushed passes a word",
     "warm", .choices = "warm|cold|flushed"},
    {"--sweep-bytes", OPTION_BYTES, "size of that sweep (default: twice the last-level cache)", .min = 4096,
     .max = UINT64_C(16) << 30},
    BATCH_OPTION("warm calls in one sample (default: 1 for regular calls with an enclave, else up to 100)"),
    {0},
};

static void read_buffer_options(struct call *call, const struct options *options)
{
    uint64_t cache = option_number(options, "--cache");
    call->direction = (enum direction)option_number(options, "--buffer");
    if (call->direction != BUFFER_NONE) {
        call->bytes = option_number(options, "--size");
        if (call->bytes < 1 || call->bytes > MAX_PAYLOAD_BYTES)
            fail(BAD_ARGUMENTS, "give 1 byte to 1MiB, or --buffer none", "--size cannot be %zu with a buffer",
                 call->bytes);
    } else if (cache == CACHE_FLUSHED) {
        call->direction = BUFFER_USER_CHECK;
        call->bytes = sizeof(uint64_t);
    }
    if (cache != CACHE_WARM)
        call->cooling = call->direction == BUFFER_NONE ? SWEEP_CACHE : FLUSH_BUFFER;
}

static uint64_t choose_batch(const struct call *call, const struct trial *trial)
{
    bool crosses_slowly = call->mechanism == CALL_REGULAR && strcmp(runtime_name, "native");
    uint64_t copied = call->direction & BUFFER_INOUT ? call->bytes : 0;
    uint64_t batch = trial_batch(trial, crosses_slowly || call->cooling ? 1 : batch_against_timer(copied));
    if (batch > 1 && call->cooling)
        fail(BAD_ARGUMENTS, "leave --batch out, or use --cache warm", "only the first call of a batch would be cold");
    return batch;
}

void call_open(struct call *call, struct trial *trial, enum worker_side side, void *(*serve)(void *))
{
    const struct options *options = &trial->options;
    *call = (struct call){
        .mechanism = (enum mechanism)option_number(options, "--mechanism"),
        .request_seed = trial->seed,
        .reply_seed = ~trial->seed,
    };
    read_buffer_options(call, options);
    call->batch = choose_batch(call, trial);
    int workers = (int)option_number(options, "--workers");
    if (workers > 1 && call->mechanism != CALL_SWITCHLESS)
        fail(BAD_ARGUMENTS, "add --mechanism switchless, or leave it out", "--workers is for switchless calls");

    if (call->mechanism == CALL_REGULAR) {
        call->enclave = enclave_open_smallest(trial);
    } else if (call->mechanism == CALL_SWITCHLESS) {
        call->enclave = enclave_open_switchless(trial, side, workers);
    } else {
        pinning_choose(&trial->cpus, 2);
        call->enclave = enclave_open(trial, 0);
        call->line_memory = memory_map(sizeof *call->line, PAGES_SMALL);
        call->line = call->line_memory.start;
        call->responder_cpu = trial->cpus.chosen[1];
    }
    call->buffers = memory_map(call->bytes ? PAYLOAD_STRIDE + call->bytes : 0, PAGES_SMALL);
    if (call->cooling == SWEEP_CACHE)
        call->sweep = sweep_create(option_number(options, "--sweep-bytes"), trial->cpus.chosen[0]);
    if (call->line)
        call->responder = pinning_start_thread(call->responder_cpu, serve, call);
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
    if (audit.received != (call->direction & (BUFFER_IN | BUFFER_USER_CHECK) ? request : 0))
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "the function called received the wrong bytes");
    if (audit.returned != (call->direction & (BUFFER_OUT | BUFFER_USER_CHECK) ? reply : request))
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "the caller was left with the wrong bytes");
}

void call_prove_used_in_place(const struct call *call, int buffers, uint64_t calls)
{
    uint8_t filled, counted = 0;
    payload_fill(&filled, 1, call->request_seed);
    for (int i = 0; i < buffers; i++)
        counted += ((const uint8_t *)call->buffers.start)[i * PAYLOAD_STRIDE] - filled;
    if (call->direction == BUFFER_USER_CHECK && counted != (uint8_t)calls)
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "the function called did not use the caller's own buffer");
}

void call_close(struct call *call, struct trial *trial, uint64_t calls, const struct receiver *receiver,
                uint64_t flushed_lines)
{
    struct checks *checks = &trial->checks;
    uint64_t copies = !!(call->direction & BUFFER_IN) + !!(call->direction & BUFFER_OUT);
    checks_require(checks, "calls", receiver->calls, calls);
    checks_require(checks, "bytes_crossed", receiver->bytes * copies, calls * call->bytes * copies);
    if (call->cooling == FLUSH_BUFFER)
        checks_require(checks, "flushed_lines", flushed_lines, calls * ((call->bytes + CACHE_LINE - 1) / CACHE_LINE));
    if (call->cooling == SWEEP_CACHE)
        sweep_finish(&call->sweep, calls, checks);

    if (call->line) {
        hot_pass_turn(call->line, HOT_CLOSED);
        pthread_join(call->responder, NULL);
        memory_unmap(&call->line_memory);
    }
    if (call->mechanism == CALL_SWITCHLESS)
        enclave_close_switchless(trial, call->enclave, calls + AUDITS);
    else
        enclave_close(call->enclave);
    memory_unmap(&call->buffers);
}
