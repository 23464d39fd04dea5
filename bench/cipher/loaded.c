/* OpenSSL outside an enclave, loaded on first use. Linked in, its megabytes would be copied into every guest,
 * hashed twice in every visit and relocated at the start of every other benchmark. */
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "cipher/library.h"
#include "harness/fail.h"

static struct {
    bool (*open)(struct library *);
    void (*close)(struct library *);
    bool (*encrypt)(struct library *, struct message *);
    bool (*decrypt)(struct library *, struct message *);
} openssl;

static void load(void)
{
    /* What runs is the program in bin/, or the loader in lib/. */
    char running[PATH_MAX] = "", path[PATH_MAX + 32];
    if (readlink("/proc/self/exe", running, sizeof running - 1) < 0)
        fail(FAILED_MEASUREMENT, "mount /proc", "the bundle cannot be found");
    snprintf(path, sizeof path, "%s/../openssl/cipher.so", dirname(running));
    void *module = dlopen(path, RTLD_NOW);
    if (!module)
        fail(FAILED_MEASUREMENT, "copy the whole bundle", "OpenSSL cannot be loaded: %s", dlerror());
    openssl.open = dlsym(module, "library_open");
    openssl.close = dlsym(module, "library_close");
    openssl.encrypt = dlsym(module, "library_encrypt");
    openssl.decrypt = dlsym(module, "library_decrypt");
}

bool library_open(struct library *library)
{
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    pthread_once(&loaded, load);
    return openssl.open(library);
}

void library_close(struct library *library)
{
    openssl.close(library);
}

bool library_encrypt(struct library *library, struct message *message)
{
    return openssl.encrypt(library, message);
}

bool library_decrypt(struct library *library, struct message *message)
{
    return openssl.decrypt(library, message);
}
