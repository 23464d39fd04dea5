/*
 * One call out of the enclave and back. Trusted code cannot read the clock, so it calls out repeatedly,
 * and a sample runs from the end of one handler to the start of the next: one entry and one exit.
 */
#include <sys/resource.h>

#include "benchmarks/call.h"
#include "harness/fail.h"
#include "harness/timer.h"

enum { STACK_MARGIN = 256 << 10 };

/* The EDL gives handlers no context argument. */
static struct {
    struct call call;
    sgx_enclave_id_t enclave;
    struct receiver receiver;
    struct samples *samples;
    uint64_t start;
} handler;

static void between_regions(uint64_t stop, uint8_t *buffer, size_t size)
{
    if (handler.receiver.calls > 0)
        samples_add(handler.samples, stop - handler.start);
    receive(&handler.receiver, buffer, size);
    if (handler.receiver.auditing)
        return;
    if (handler.call.cooling == FLUSH_BUFFER)
        require_success(ecall_flush_next_ocall_buffer(handler.enclave), "ecall_flush_next_ocall_buffer");
    else if (handler.call.cooling == SWEEP_CACHE)
        sweep_run(&handler.call.sweep);
}

static inline __attribute__((always_inline)) void handle(uint8_t *buffer, size_t size)
{
    between_regions(timer_stop(), buffer, size);
    handler.start = timer_start();
}

void ocall_none(void)
{
    handle(NULL, 0);
}

void ocall_in(uint8_t *buffer, size_t size)
{
    handle(buffer, size);
}

void ocall_out(uint8_t *buffer, size_t size)
{
    handle(buffer, size);
}

void ocall_inout(uint8_t *buffer, size_t size)
{
    handle(buffer, size);
}

static struct ocall_series make_ocalls(uint64_t calls, struct receiver receiver)
{
    struct ocall_series series = {
        .calls = calls,
        .direction = handler.call.direction,
        .bytes = handler.call.bytes,
        .cold = handler.call.cooling == FLUSH_BUFFER,
        .seed = handler.call.request_seed,
    };
    handler.receiver = receiver;
    require_success(ecall_make_ocalls(handler.enclave, &series), "ecall_make_ocalls");
    require_success((sgx_status_t)series.status, "an ocall");
    return series;
}

static void audit_copies(void)
{
    struct ocall_series series =
        make_ocalls(1, (struct receiver){.auditing = 1, .reply_seed = handler.call.reply_seed});
    struct audit audit = {handler.receiver.received_checksum, series.final_checksum};
    call_prove_copies(&handler.call, audit);
}

static void require_stack_for_copy(size_t bytes)
{
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur < bytes + STACK_MARGIN)
        fail(FAILED_MEASUREMENT, "raise `ulimit -s`, or use a smaller --size",
             "the stack is too small for an ocall's copy of %zu bytes", bytes);
}

void run_ocall(struct trial *trial)
{
    handler.call = call_create(trial);
    require_stack_for_copy(handler.call.bytes);
    handler.enclave = enclave_open(trial->bundle, "default");
    handler.samples = &trial->samples;
    uint64_t calls = samples_total(&trial->samples) + 1; /* the first only starts the clock */

    audit_copies();
    struct ocall_series series = make_ocalls(calls, (struct receiver){0});
    struct receiver receiver = handler.receiver;
    audit_copies();

    call_finish(&handler.call, calls, &receiver, series.flushed_lines, &trial->checks);
    enclave_close(handler.enclave);
}
