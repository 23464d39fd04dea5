/* The linked cache lines that random-access walks; shared by both sides. */
#pragma once

#include <stdint.h>

#include "harness/flush.h"

struct link {
    _Alignas(CACHE_LINE) const struct link *next;
    uint64_t position; /* along the chain, from 0 */
};

struct walk {
    const struct link *cursor;
    uint64_t loads, position_sum;
};
