/* What one thread asks of the cipher, and what it is told; shared by both sides. */
#pragma once

#include <stdint.h>

enum cipher_outcome { CIPHER_OK, CIPHER_ABSENT, CIPHER_OUT_OF_MEMORY, CIPHER_WRONG_ON_VECTORS, CIPHER_WRONG_RESULT };

struct cipher_task {
    uint64_t decrypting, bytes, seed;
    uint64_t *plain, *sealed; /* outside the enclave, or NULL for buffers in its heap */

    void *session;
    uint64_t outcome, vectors, messages;
    char library[64];
};
