/* For a native build on a machine without OpenSSL's headers, where every other benchmark still works. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#include "cipher/library.h"

bool library_open(struct library *library)
{
    library->name = NULL;
    return false;
}

void library_close(struct library *library)
{
}

bool library_encrypt(struct library *library, struct message *message)
{
    return false;
}

bool library_decrypt(struct library *library, struct message *message)
{
    return false;
}
