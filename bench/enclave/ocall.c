/* Makes ocalls back to back, for the handlers outside to time. */
#include "bench_t.h"
#include "harness/flush.h"

enum { PAGE = 4096 };

/*
 * A timed region holds the end of one call and the start of the next. With one buffer, copying it back
 * would warm it for the next call, so cold calls alternate between two. A spare page stops prefetching.
 */
static _Alignas(PAGE) uint8_t buffers[2][MAX_PAYLOAD_BYTES + PAGE];
static struct ocall_series *running;
static unsigned current;

static sgx_status_t make_ocall(uint64_t direction, uint8_t *buffer, size_t size)
{
    switch (direction) {
    case BUFFER_IN:
        return ocall_in(buffer, size);
    case BUFFER_OUT:
        return ocall_out(buffer, size);
    case BUFFER_INOUT:
        return ocall_inout(buffer, size);
    default:
        return ocall_none();
    }
}

void ecall_make_ocalls(struct ocall_series *series)
{
    if (series->bytes > MAX_PAYLOAD_BYTES) {
        series->status = SGX_ERROR_INVALID_PARAMETER;
        return;
    }
    running = series;
    current = 0;
    payload_fill(buffers[0], series->bytes, series->seed);
    if (series->cold) {
        payload_fill(buffers[1], series->bytes, series->seed);
        flush_lines(buffers[0], series->bytes);
    }

    sgx_status_t status = SGX_SUCCESS;
    for (uint64_t left = series->calls; left > 0 && status == SGX_SUCCESS; left--) {
        status = make_ocall(series->direction, buffers[current], series->bytes);
        current ^= series->cold != 0;
    }
    series->status = status;
    series->final_checksum = payload_checksum(buffers[0], series->bytes);
}

/* Only code inside an enclave can flush its memory. Handlers call this while their clock is stopped. */
void ecall_flush_next_ocall_buffer(void)
{
    running->flushed_lines += flush_lines(buffers[current ^ 1], running->bytes);
}
