/* The functions that the ecall benchmark calls. */
#include "bench_t.h"

static struct receiver receiver;

void ecall_none(void)
{
    receiver.calls++;
}

void ecall_in(uint8_t *buffer, size_t size)
{
    receive(&receiver, buffer, size);
}

void ecall_out(uint8_t *buffer, size_t size)
{
    receive(&receiver, buffer, size);
}

void ecall_inout(uint8_t *buffer, size_t size)
{
    receive(&receiver, buffer, size);
}

void ecall_swap_receiver(struct receiver *other)
{
    struct receiver previous = receiver;
    receiver = *other;
    *other = previous;
}
