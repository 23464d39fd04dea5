/* Flushing a buffer from every cache. Needs no library, so trusted code uses it too. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64 };

/* Returns the number of lines flushed. */
static inline uint64_t flush_lines(const void *buffer, size_t bytes)
{
    uintptr_t end = (uintptr_t)buffer + bytes;
    uint64_t lines = 0;
    for (uintptr_t line = (uintptr_t)buffer / CACHE_LINE * CACHE_LINE; line < end; line += CACHE_LINE) {
        __asm__ volatile("clflush (%0)" : : "r"(line) : "memory");
        lines++;
    }
    __asm__ volatile("mfence" : : : "memory");
    return lines;
}
