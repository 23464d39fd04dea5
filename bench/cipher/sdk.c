/* The SDK's own library, sgx_tcrypto. */
#include <sgx_tcrypto.h>

#include "cipher/library.h"

bool library_open(struct library *library)
{
    library->name = "sgx_tcrypto";
    return true;
}

void library_close(struct library *library)
{
    (void)library;
}

bool library_encrypt(struct library *library, struct message *message)
{
    (void)library;
    return sgx_rijndael128GCM_encrypt(&message->key, message->plain, (uint32_t)message->bytes, message->sealed,
                                      message->nonce, NONCE_BYTES, NULL, 0, &message->tag) == SGX_SUCCESS;
}

bool library_decrypt(struct library *library, struct message *message)
{
    (void)library;
    return sgx_rijndael128GCM_decrypt(&message->key, message->sealed, (uint32_t)message->bytes, message->plain,
                                      message->nonce, NONCE_BYTES, NULL, 0, &message->tag) == SGX_SUCCESS;
}
