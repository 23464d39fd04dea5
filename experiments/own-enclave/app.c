/* Times ecalls that each copy and add up some words, and prints one line of JSON. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <sgx_urts.h>

#include "enclave_u.h"

enum { CALLS = 2000, MOST_WORDS = 1 << 18 };

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int fail(const char *what, unsigned status)
{
    fprintf(stderr, "%s (0x%x)\n", what, status);
    return 1;
}

int main(int argc, char **argv)
{
    static uint64_t words[MOST_WORDS];
    size_t count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (count == 0 || count > MOST_WORDS)
        return fail("usage: app ENCLAVE WORDS", 0);
    for (size_t i = 0; i < count; i++)
        words[i] = i + 1;

    sgx_enclave_id_t enclave;
    sgx_status_t status = sgx_create_enclave(argv[1], 1, NULL, NULL, &enclave, NULL);
    if (status != SGX_SUCCESS)
        return fail("cannot create the enclave", status);

    double started = microseconds();
    for (int call = 0; call < CALLS; call++) {
        uint64_t sum = 0;
        status = sum_words(enclave, &sum, words, count);
        if (status != SGX_SUCCESS || sum != count * (count + 1) / 2)
            return fail("the ecall failed or gave a wrong sum", status);
    }
    printf("{\"call_us\": %.3f}\n", (microseconds() - started) / CALLS);
    return sgx_destroy_enclave(enclave) != SGX_SUCCESS;
}
