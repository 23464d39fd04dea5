/*
 * Hot calls, after Weisse, Bertacco and Austin (ISCA 2017): a thread on the other side polls one cache line
 * of untrusted memory, so no call enters or leaves the enclave. With one caller and one responder, `turn`
 * alone says who owns the line, and no lock is needed.
 */
#pragma once

#include <stdbool.h>

#include "enclave/payload.h"
#include "harness/flush.h"

/* A request is HOT_ASKED plus the kind of its buffer, so that an empty call is a single store. */
enum hot_turn { HOT_ANSWERED, HOT_FAILED, HOT_CLOSED, HOT_ASKED };

struct hot_line {
    _Alignas(2 * CACHE_LINE) uint32_t turn; /* CPUs fetch lines in aligned pairs */
    uint8_t *buffer;
    size_t size;
};

/* Leaves the core to an SMT sibling that may be the other side. Pause-loop exits happen in ring 0 only. */
static inline void hot_wait(void)
{
    __builtin_ia32_pause();
}

static inline void hot_pass_turn(struct hot_line *line, uint32_t turn)
{
    __atomic_store_n(&line->turn, turn, __ATOMIC_RELEASE);
}

/* Returns whether the responder could do the call. */
static inline bool hot_call(struct hot_line *line, enum direction direction, uint8_t *buffer, size_t size)
{
    if (direction != BUFFER_NONE) {
        line->buffer = buffer;
        line->size = size;
    }
    hot_pass_turn(line, HOT_ASKED + direction);
    uint32_t turn;
    while ((turn = __atomic_load_n(&line->turn, __ATOMIC_ACQUIRE)) >= HOT_ASKED)
        hot_wait();
    return turn == HOT_ANSWERED;
}

/* Returns false once the caller has closed the line. */
static inline bool hot_await_call(const struct hot_line *line, enum direction *direction)
{
    uint32_t turn;
    while ((turn = __atomic_load_n(&line->turn, __ATOMIC_ACQUIRE)) < HOT_CLOSED)
        hot_wait();
    *direction = (enum direction)(turn - HOT_ASKED);
    return turn != HOT_CLOSED;
}
