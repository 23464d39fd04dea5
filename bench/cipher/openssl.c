/* OpenSSL outside an enclave, and SGX-SSL inside one. */
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "cipher/library.h"

bool library_open(struct library *library)
{
    library->name = OpenSSL_version(OPENSSL_VERSION);
    library->context = EVP_CIPHER_CTX_new();
    return library->context && EVP_EncryptInit_ex(library->context, EVP_aes_128_gcm(), NULL, NULL, NULL) == 1;
}

void library_close(struct library *library)
{
    EVP_CIPHER_CTX_free(library->context);
}

bool library_encrypt(struct library *library, struct message *message)
{
    EVP_CIPHER_CTX *context = library->context;
    int done, rest;
    return EVP_EncryptInit_ex(context, NULL, NULL, message->key, message->nonce) == 1 &&
           EVP_EncryptUpdate(context, message->sealed, &done, message->plain, (int)message->bytes) == 1 &&
           EVP_EncryptFinal_ex(context, message->sealed + done, &rest) == 1 &&
           EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, TAG_BYTES, message->tag) == 1;
}

bool library_decrypt(struct library *library, struct message *message)
{
    EVP_CIPHER_CTX *context = library->context;
    int done, rest;
    return EVP_DecryptInit_ex(context, NULL, NULL, message->key, message->nonce) == 1 &&
           EVP_DecryptUpdate(context, message->plain, &done, message->sealed, (int)message->bytes) == 1 &&
           EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, TAG_BYTES, message->tag) == 1 &&
           EVP_DecryptFinal_ex(context, message->plain + done, &rest) == 1;
}
