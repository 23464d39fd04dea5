/* A byte below 128 is followed by that many literals, plus 1. Any other is a match, followed by its distance. */
#include "benchmarks/lz77.h"

#include <string.h>

enum { MATCH = 128, MOST_LITERALS = 128, SHORTEST = 4, LONGEST = SHORTEST + 127, CANDIDATES = 8 };

size_t lz77_largest_output(size_t size)
{
    return size + size / MOST_LITERALS + 1;
}

void lz77_begin(struct lz77 *lz77, const uint8_t *input, size_t size, uint8_t *output)
{
    memset(lz77, 0, sizeof *lz77);
    lz77->input = input;
    lz77->size = size;
    lz77->output = output;
}

/* Files `position` under the hash of its next bytes, and returns the position that was there, plus 1. */
static uint32_t remember(struct lz77 *lz77, size_t position)
{
    uint32_t bytes;
    if (position + sizeof bytes > lz77->size)
        return 0;
    memcpy(&bytes, lz77->input + position, sizeof bytes);
    uint32_t *newest = &lz77->newest[bytes * 2654435761u >> (32 - LZ77_HASH_BITS)];
    lz77->older[position % LZ77_WINDOW] = *newest;
    *newest = (uint32_t)position + 1;
    return lz77->older[position % LZ77_WINDOW];
}

static size_t longest_match(struct lz77 *lz77, size_t *distance)
{
    size_t here = lz77->position, best = 0;
    size_t limit = lz77->size - here < LONGEST ? lz77->size - here : LONGEST;
    uint32_t link = remember(lz77, here);
    for (int tried = 0; tried < CANDIDATES && link && here - (link - 1) < LZ77_WINDOW; tried++) {
        size_t there = link - 1, length = 0;
        while (length < limit && lz77->input[there + length] == lz77->input[here + length])
            length++;
        if (length > best) {
            best = length;
            *distance = here - there;
        }
        link = lz77->older[there % LZ77_WINDOW];
    }
    return best;
}

static void write_literals(struct lz77 *lz77)
{
    size_t count = lz77->position - lz77->literals_from;
    if (!count)
        return;
    lz77->output[lz77->written++] = (uint8_t)(count - 1);
    memcpy(lz77->output + lz77->written, lz77->input + lz77->literals_from, count);
    lz77->written += count;
    lz77->literals_from = lz77->position;
}

void lz77_advance(struct lz77 *lz77, size_t position)
{
    while (lz77->position < position) {
        size_t distance = 0, length = longest_match(lz77, &distance);
        if (length < SHORTEST) {
            if (++lz77->position - lz77->literals_from == MOST_LITERALS)
                write_literals(lz77);
            continue;
        }
        write_literals(lz77);
        lz77->output[lz77->written++] = (uint8_t)(MATCH + length - SHORTEST);
        lz77->output[lz77->written++] = (uint8_t)distance;
        lz77->output[lz77->written++] = (uint8_t)(distance >> 8);
        for (size_t i = 1; i < length; i++)
            remember(lz77, lz77->position + i);
        lz77->literals_from = lz77->position += length;
    }
    if (lz77->position == lz77->size)
        write_literals(lz77);
}

/* What a match copies has already been compared, so the original can stand in for the output so far. */
bool lz77_expands_to(const uint8_t *packed, size_t packed_size, const uint8_t *original, size_t size)
{
    size_t done = 0, read = 0;
    while (read < packed_size) {
        size_t token = packed[read++];
        size_t length = token < MATCH ? token + 1 : token - MATCH + SHORTEST, operand = token < MATCH ? length : 2;
        if (operand > packed_size - read || length > size - done)
            return false;
        const uint8_t *source = packed + read;
        if (token >= MATCH) {
            size_t distance = source[0] | (size_t)source[1] << 8;
            if (distance == 0 || distance > done)
                return false;
            source = original + done - distance;
        }
        if (memcmp(source, original + done, length))
            return false;
        read += operand;
        done += length;
    }
    return done == size;
}
