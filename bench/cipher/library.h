/* One library's AES-128-GCM. Each build links one of openssl.c, sdk.c, loaded.c and absent.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { KEY_BYTES = 16, NONCE_BYTES = 12, TAG_BYTES = 16 };

/* Every message sets its key up anew, because the SDK's library has no other way. */
struct message {
    uint8_t key[KEY_BYTES], nonce[NONCE_BYTES], tag[TAG_BYTES];
    uint8_t *plain, *sealed;
    size_t bytes;
};

struct library {
    const char *name; /* NULL if there is none */
    void *context;
};

/* One for each thread. */
bool library_open(struct library *library);
void library_close(struct library *library);

bool library_encrypt(struct library *library, struct message *message);

/* False also if the tag is wrong. */
bool library_decrypt(struct library *library, struct message *message);
