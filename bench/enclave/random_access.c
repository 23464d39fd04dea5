/* Follows a chain in untrusted memory. Checking each pointer would be timed, and there is no secret here. */
#include "bench_t.h"

void ecall_walk(struct walk *walk, uint64_t loads)
{
    const struct link *link = walk->cursor;
    uint64_t position_sum = 0, done = 0;
    for (; done < loads; done++) {
        position_sum += link->position; /* same line as `next`, and no load waits for the sum */
        link = link->next;
    }
    walk->cursor = link;
    walk->loads += done;
    walk->position_sum += position_sum;
}
