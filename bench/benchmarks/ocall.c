/*
 * One call out of the enclave and back. Trusted code cannot read the clock, so it calls out repeatedly,
 * and a sample runs from the end of one handler to the start of the next: one entry and one exit.
 */
#include <sys/resource.h>

#include "benchmarks/call.h"
#include "harness/fail.h"
#include "harness/loop.h"

enum { STACK_MARGIN = 256 << 10 };

static struct call call;

/* The EDL gives handlers no context argument. */
static struct {
    _Alignas(2 * CACHE_LINE) struct receiver receiver;
    struct samples *samples;
    uint64_t calls_left; /* in this region */
    bool running;
    uint64_t start;
} handler;

static void between_regions(uint64_t stop)
{
    if (handler.running)
        samples_add(handler.samples, handler.start, stop);
    /* The trusted side flushes after every second call. */
    handler.running = call.cooling != FLUSH_BUFFER || !handler.running;
    handler.calls_left = call.batch;
    if (call.cooling == SWEEP_CACHE && !handler.receiver.auditing)
        sweep_run(&call.sweep);
}

ALWAYS_INLINE void handle(void (*take)(struct receiver *, uint8_t *, size_t), uint8_t *buffer, size_t size)
{
    if (--handler.calls_left > 0) {
        take(&handler.receiver, buffer, size);
        return;
    }
    between_regions(timer_stop());
    handler.start = timer_start();
    take(&handler.receiver, buffer, size);
}

static void handle_none(void)
{
    handle(receive, NULL, 0);
}

static void handle_copy(uint8_t *buffer, size_t size)
{
    handle(receive, buffer, size);
}

static void handle_pointer(uint8_t *buffer, size_t size)
{
    handle(receive_in_place, buffer, size);
}

void ocall_none(void) SAME_AS(handle_none);
void ocall_in(uint8_t *buffer, size_t size) SAME_AS(handle_copy);
void ocall_out(uint8_t *buffer, size_t size) SAME_AS(handle_copy);
void ocall_inout(uint8_t *buffer, size_t size) SAME_AS(handle_copy);
void ocall_user_check(uint8_t *buffer, size_t size) SAME_AS(handle_pointer);

void switchless_ocall_none(void) SAME_AS(handle_none);
void switchless_ocall_in(uint8_t *buffer, size_t size) SAME_AS(handle_copy);
void switchless_ocall_out(uint8_t *buffer, size_t size) SAME_AS(handle_copy);
void switchless_ocall_inout(uint8_t *buffer, size_t size) SAME_AS(handle_copy);
void switchless_ocall_user_check(uint8_t *buffer, size_t size) SAME_AS(handle_pointer);

static void *serve_outside(void *state)
{
    (void)state;
    struct hot_line *line = call.line;
    for (enum direction direction; hot_await_call(line, &direction); hot_pass_turn(line, HOT_ANSWERED))
        if (direction == BUFFER_NONE)
            handle_none();
        else if (direction == BUFFER_USER_CHECK)
            handle_pointer(line->buffer, line->size);
        else
            handle_copy(line->buffer, line->size);
    pinning_prove(call.responder_cpu);
    return NULL;
}

static struct ocall_series make_ocalls(uint64_t calls, struct receiver receiver)
{
    struct ocall_series series = {
        .calls = calls,
        .mechanism = call.mechanism,
        .direction = call.direction,
        .bytes = call.bytes,
        .seed = call.request_seed,
        .flushed = call.cooling == FLUSH_BUFFER,
        .outside = call.buffers.start,
        .line = call.line,
    };
    handler.receiver = receiver;
    handler.calls_left = 1;
    handler.running = false;
    require_success(ecall_make_ocalls(call.enclave, &series), "ecall_make_ocalls");
    require_success((sgx_status_t)series.status, "an ocall");
    return series;
}

static void audit_copies(void)
{
    struct ocall_series series = make_ocalls(1, (struct receiver){.auditing = 1, .reply_seed = call.reply_seed});
    call_prove_copies(&call, (struct audit){handler.receiver.received_checksum, series.final_checksum});
}

static void require_stack_for_copy(size_t bytes)
{
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur < bytes + STACK_MARGIN)
        fail(FAILED_MEASUREMENT, "raise `ulimit -s`, or use a smaller --size",
             "the stack is too small for an ocall's copy of %zu bytes", bytes);
}

static void run(struct trial *trial)
{
    call_open(&call, trial, WORKERS_OUTSIDE, serve_outside);
    require_stack_for_copy(call.bytes);
    handler.samples = trial_add_series(trial, "latency", call.batch);
    /* A region needs one more call, to start its clock; without flushes, the last region's last call does. */
    bool in_pairs = call.cooling == FLUSH_BUFFER;
    uint64_t timed = samples_operations(handler.samples), calls = in_pairs ? 2 * timed : timed + 1;

    audit_copies();
    trial_begin_timing(trial);
    struct ocall_series series = make_ocalls(calls, (struct receiver){0});
    trial_end_timing(trial);
    struct receiver receiver = handler.receiver;
    call_prove_used_in_place(&call, 1 + in_pairs, calls);
    audit_copies();
    call_close(&call, trial, calls, &receiver, series.flushed_lines);
}

const struct benchmark ocall_benchmark = {
    "ocall", "cycles for one call out of the enclave and back", call_options, cache_flush_unavailable, run};
