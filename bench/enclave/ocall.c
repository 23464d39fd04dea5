/* Makes ocalls back to back, for the handlers outside to time. */
#include "enclave/boundary.h"

typedef sgx_status_t ocall(uint8_t *buffer, size_t size);

static _Alignas(4096) uint8_t inside[2 * PAYLOAD_STRIDE];

static sgx_status_t regular_none(uint8_t *buffer, size_t size)
{
    (void)buffer, (void)size;
    return ocall_none();
}

static sgx_status_t switchless_none(uint8_t *buffer, size_t size)
{
    (void)buffer, (void)size;
    return switchless_ocall_none();
}

static ocall *const ocalls[][BUFFER_KINDS] = {
    [CALL_REGULAR] = {regular_none, ocall_in, ocall_out, ocall_inout, ocall_user_check},
    [CALL_SWITCHLESS] = {switchless_none, switchless_ocall_in, switchless_ocall_out, switchless_ocall_inout,
                         switchless_ocall_user_check},
    [CALL_HOT] = {NULL},
};

/* Treats the buffer as the SDK's proxy does for an ocall. */
static sgx_status_t make_hot_ocall(const struct ocall_series *series, uint8_t *buffer)
{
    enum direction direction = series->direction;
    size_t size = series->bytes;
    uint8_t *copy = series->outside;
    if (direction & BUFFER_INOUT && !sgx_is_within_enclave(buffer, size))
        return SGX_ERROR_INVALID_PARAMETER;
    if (direction & BUFFER_IN && memcpy_verw_s(copy, size, buffer, size))
        return SGX_ERROR_INVALID_PARAMETER;
    if (direction == BUFFER_OUT)
        memset_verw(copy, 0, size);
    if (!hot_call(series->line, direction, direction & BUFFER_INOUT ? copy : buffer, size))
        return SGX_ERROR_INVALID_PARAMETER;
    if (direction & BUFFER_OUT && memcpy_s(buffer, size, copy, size))
        return SGX_ERROR_INVALID_PARAMETER;
    return SGX_SUCCESS;
}

/*
 * A timed region holds the end of one call and the start of the next. With one buffer, copying it back would
 * warm it for the next call, so flushed calls come in pairs with a buffer each. Only code inside an enclave can
 * flush its memory, and it does so between pairs, while the clock is stopped.
 */
void ecall_make_ocalls(struct ocall_series *series)
{
    if (series->bytes > MAX_PAYLOAD_BYTES || series->mechanism > CALL_HOT || series->direction >= BUFFER_KINDS) {
        series->status = SGX_ERROR_INVALID_PARAMETER;
        return;
    }
    ocall *make_ocall = ocalls[series->mechanism][series->direction];
    uint8_t *first = series->direction == BUFFER_USER_CHECK ? series->outside : inside;
    uint8_t *second = series->flushed ? first + PAYLOAD_STRIDE : first;
    payload_fill(first, series->bytes, series->seed);
    payload_fill(second, series->bytes, series->seed);

    sgx_status_t status = SGX_SUCCESS;
    for (uint64_t call = 0; call < series->calls && status == SGX_SUCCESS; call++) {
        if (series->flushed && call % 2 == 0)
            series->flushed_lines += flush_lines(first, series->bytes) + flush_lines(second, series->bytes);
        uint8_t *buffer = call % 2 ? second : first;
        status = make_ocall ? make_ocall(buffer, series->bytes) : make_hot_ocall(series, buffer);
    }
    series->status = status;
    series->final_checksum = payload_checksum(first, series->bytes);
}
