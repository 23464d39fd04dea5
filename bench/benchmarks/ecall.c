/* One call into the enclave and back, timed by its caller. */
#include "benchmarks/call.h"
#include "harness/flush.h"
#include "harness/loop.h"

struct caller {
    struct call call;
    sgx_enclave_id_t enclave;
    uint8_t *buffer;
    uint64_t flushed_lines;
};

static void cool(void *state)
{
    struct caller *caller = state;
    if (caller->call.cooling == FLUSH_BUFFER)
        caller->flushed_lines += flush_lines(caller->buffer, caller->call.bytes);
    else if (caller->call.cooling == SWEEP_CACHE)
        sweep_run(&caller->call.sweep);
}

static inline __attribute__((always_inline)) void make_ecall(void *state)
{
    const struct caller *caller = state;
    switch (caller->call.direction) {
    case BUFFER_NONE:
        require_success(ecall_none(caller->enclave), "ecall_none");
        break;
    case BUFFER_IN:
        require_success(ecall_in(caller->enclave, caller->buffer, caller->call.bytes), "ecall_in");
        break;
    case BUFFER_OUT:
        require_success(ecall_out(caller->enclave, caller->buffer, caller->call.bytes), "ecall_out");
        break;
    case BUFFER_INOUT:
        require_success(ecall_inout(caller->enclave, caller->buffer, caller->call.bytes), "ecall_inout");
        break;
    }
}

/* Installs `next` in the enclave and returns the record that it replaces. */
static struct receiver swap_receiver(const struct caller *caller, struct receiver next)
{
    require_success(ecall_swap_receiver(caller->enclave, &next), "ecall_swap_receiver");
    return next;
}

/* Leaves the enclave with a blank record. */
static void audit_copies(struct caller *caller)
{
    const struct call *call = &caller->call;
    payload_fill(caller->buffer, call->bytes, call->request_seed);
    swap_receiver(caller, (struct receiver){.auditing = 1, .reply_seed = call->reply_seed});
    make_ecall(caller);
    struct receiver receiver = swap_receiver(caller, (struct receiver){0});
    uint64_t returned = payload_checksum(caller->buffer, call->bytes);
    call_prove_copies(call, (struct audit){receiver.received_checksum, returned});
}

void run_ecall(struct trial *trial)
{
    struct caller caller = {.call = call_create(trial)};
    struct mapping memory = memory_map(caller.call.bytes, PAGES_SMALL);
    caller.buffer = memory.start;
    caller.enclave = enclave_open(trial->bundle, "default");

    audit_copies(&caller);
    timing_loop(&trial->samples, cool, make_ecall, &caller);
    struct receiver receiver = swap_receiver(&caller, (struct receiver){0});
    audit_copies(&caller);

    uint64_t calls = samples_total(&trial->samples);
    call_finish(&caller.call, calls, &receiver, caller.flushed_lines, &trial->checks);
    enclave_close(caller.enclave);
    memory_unmap(&memory);
}
