/* A compressor that works through its input at an even pace, and can be stopped anywhere in it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LZ77_WINDOW = 1 << 16, LZ77_HASH_BITS = 15 };

struct lz77 {
    const uint8_t *input;
    size_t size, position, literals_from;
    uint8_t *output;
    size_t written;
    uint32_t newest[1 << LZ77_HASH_BITS], older[LZ77_WINDOW]; /* positions plus 1, chained by hash */
};

size_t lz77_largest_output(size_t size);
void lz77_begin(struct lz77 *lz77, const uint8_t *input, size_t size, uint8_t *output);

/* Compresses at least as far as `position`. The output is complete once that is the input's size. */
void lz77_advance(struct lz77 *lz77, size_t position);

/* Whether `packed` expands to exactly `original`. */
bool lz77_expands_to(const uint8_t *packed, size_t packed_size, const uint8_t *original, size_t size);
