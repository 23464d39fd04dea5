/* One call into the enclave and back, timed by its caller. */
#include "benchmarks/call.h"
#include "harness/loop.h"

typedef sgx_status_t ecall(sgx_enclave_id_t enclave, uint8_t *buffer, size_t size);

struct caller {
    struct call call;
    ecall *function;
    uint64_t flushed_lines;
};

static sgx_status_t regular_none(sgx_enclave_id_t enclave, uint8_t *buffer, size_t size)
{
    (void)buffer, (void)size;
    return ecall_none(enclave);
}

static sgx_status_t switchless_none(sgx_enclave_id_t enclave, uint8_t *buffer, size_t size)
{
    (void)buffer, (void)size;
    return switchless_ecall_none(enclave);
}

static ecall *const ecalls[][BUFFER_KINDS] = {
    [CALL_REGULAR] = {regular_none, ecall_in, ecall_out, ecall_inout, ecall_user_check},
    [CALL_SWITCHLESS] = {switchless_none, switchless_ecall_in, switchless_ecall_out, switchless_ecall_inout,
                         switchless_ecall_user_check},
    [CALL_HOT] = {NULL},
};

static void *serve_inside(void *state)
{
    const struct call *call = state;
    require_success(ecall_serve_hot_calls(call->enclave, call->line), "ecall_serve_hot_calls");
    pinning_prove(call->responder_cpu);
    return NULL;
}

static void cool(void *state)
{
    struct caller *caller = state;
    if (caller->call.cooling == FLUSH_BUFFER)
        caller->flushed_lines += flush_lines(caller->call.buffers.start, caller->call.bytes);
    else if (caller->call.cooling == SWEEP_CACHE)
        sweep_run(&caller->call.sweep);
}

ALWAYS_INLINE void make_ecall(void *state)
{
    const struct caller *caller = state;
    const struct call *call = &caller->call;
    if (caller->function)
        require_success(caller->function(call->enclave, call->buffers.start, call->bytes), "an ecall");
    else if (!hot_call(call->line, call->direction, call->buffers.start, call->bytes))
        runtime_fail(SGX_ERROR_OUT_OF_MEMORY, "a hot ecall");
}

/* Installs `next` in the enclave and returns the record that it replaces. */
static struct receiver swap_receiver(const struct caller *caller, struct receiver next)
{
    require_success(ecall_swap_receiver(caller->call.enclave, &next), "ecall_swap_receiver");
    return next;
}

/* Leaves the enclave with a blank record, and the buffer with the request. */
static void audit_copies(struct caller *caller)
{
    const struct call *call = &caller->call;
    payload_fill(call->buffers.start, call->bytes, call->request_seed);
    swap_receiver(caller, (struct receiver){.auditing = 1, .reply_seed = call->reply_seed});
    make_ecall(caller);
    struct receiver receiver = swap_receiver(caller, (struct receiver){0});
    uint64_t returned = payload_checksum(call->buffers.start, call->bytes);
    call_prove_copies(call, (struct audit){receiver.received_checksum, returned});
    payload_fill(call->buffers.start, call->bytes, call->request_seed);
}

static void run(struct trial *trial)
{
    struct caller caller = {0};
    struct call *call = &caller.call;
    call_open(call, trial, WORKERS_INSIDE, serve_inside);
    caller.function = ecalls[call->mechanism][call->direction];
    struct samples *samples = trial_add_series(trial, "latency", call->batch);

    audit_copies(&caller);
    timing_loop(trial, samples, call->batch, cool, make_ecall, &caller);
    struct receiver receiver = swap_receiver(&caller, (struct receiver){0});
    call_prove_used_in_place(call, 1, samples_operations(samples));
    audit_copies(&caller);
    call_close(call, trial, samples_operations(samples), &receiver, caller.flushed_lines);
}

const struct benchmark ecall_benchmark = {
    "ecall", "cycles for one call into the enclave and back", call_options, cache_flush_unavailable, run};
