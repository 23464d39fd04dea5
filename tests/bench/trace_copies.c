/* Usage: ecall|ocall DIRECTION. Prints each step that one hot call takes with its buffer. */
#include <stdio.h>

#include "bench_t.h"
#include "enclave/boundary.h"

#define TRACED(function, ...) (puts(#function), function(__VA_ARGS__))
#undef memcpy
#undef memset
#define memcpy(...) TRACED(memcpy, __VA_ARGS__)
#define memset(...) TRACED(memset, __VA_ARGS__)
#define memcpy_s(...) TRACED(memcpy_s, __VA_ARGS__)
#define memcpy_verw_s(...) TRACED(memcpy_verw_s, __VA_ARGS__)
#define memset_verw(...) TRACED(memset_verw, __VA_ARGS__)
#define malloc(...) TRACED(malloc, __VA_ARGS__)
#define free(...) TRACED(free, __VA_ARGS__)
#define sgx_is_within_enclave(...) TRACED(sgx_is_within_enclave, __VA_ARGS__)
#define sgx_is_outside_enclave(...) TRACED(sgx_is_outside_enclave, __VA_ARGS__)
#define sgx_lfence() puts("sgx_lfence")
#define receive(...) puts("call")
#define hot_call(...) puts("call")

#include "enclave/ecall.c"
#include "enclave/ocall.c"

int main(int count, char **words)
{
    static uint8_t outside[64];
    if (count != 3)
        return 2;
    struct ocall_series series = {.direction = atoi(words[2]), .bytes = sizeof outside, .outside = outside};
    if (!strcmp(words[1], "ecall"))
        return !answer_with_copy(series.direction, outside, sizeof outside);
    return make_hot_ocall(&series, inside);
}
