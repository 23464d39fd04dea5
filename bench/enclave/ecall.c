/* The functions that the ecall benchmark calls. */
#include "enclave/boundary.h"

/* Alone on its lines: with workers, the caller's CPU must have no reason to fetch them. */
static union {
    _Alignas(2 * CACHE_LINE) struct receiver receiver;
} called;

static void count_call(void)
{
    called.receiver.calls++;
}

static void take_copy(uint8_t *buffer, size_t size)
{
    receive(&called.receiver, buffer, size);
}

static void take_pointer(uint8_t *buffer, size_t size)
{
    receive_in_place(&called.receiver, buffer, size);
}

void ecall_none(void) SAME_AS(count_call);
void ecall_in(uint8_t *buffer, size_t size) SAME_AS(take_copy);
void ecall_out(uint8_t *buffer, size_t size) SAME_AS(take_copy);
void ecall_inout(uint8_t *buffer, size_t size) SAME_AS(take_copy);
void ecall_user_check(uint8_t *buffer, size_t size) SAME_AS(take_pointer);

void switchless_ecall_none(void) SAME_AS(count_call);
void switchless_ecall_in(uint8_t *buffer, size_t size) SAME_AS(take_copy);
void switchless_ecall_out(uint8_t *buffer, size_t size) SAME_AS(take_copy);
void switchless_ecall_inout(uint8_t *buffer, size_t size) SAME_AS(take_copy);
void switchless_ecall_user_check(uint8_t *buffer, size_t size) SAME_AS(take_pointer);

/* Treats the buffer as the SDK's bridge does for an ecall. */
static bool answer_with_copy(enum direction direction, uint8_t *buffer, size_t size)
{
    if (!sgx_is_outside_enclave(buffer, size))
        return false;
    sgx_lfence();
    uint8_t *copy = malloc(size);
    if (!copy)
        return false;
    int error = 0;
    if (direction & BUFFER_IN)
        error = memcpy_s(copy, size, buffer, size);
    else
        memset(copy, 0, size);
    if (!error)
        take_copy(copy, size);
    if (!error && direction & BUFFER_OUT)
        error = memcpy_verw_s(buffer, size, copy, size);
    free(copy);
    return !error;
}

void ecall_serve_hot_calls(struct hot_line *line)
{
    for (enum direction direction; hot_await_call(line, &direction);) {
        bool answered = true;
        if (direction == BUFFER_NONE)
            count_call();
        else if (direction == BUFFER_USER_CHECK)
            take_pointer(line->buffer, line->size);
        else
            answered = answer_with_copy(direction, line->buffer, line->size);
        hot_pass_turn(line, answered ? HOT_ANSWERED : HOT_FAILED);
    }
}

void ecall_swap_receiver(struct receiver *other)
{
    struct receiver previous = called.receiver;
    called.receiver = *other;
    *other = previous;
}
