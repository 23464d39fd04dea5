/* The trusted side of the aes-gcm benchmark: one session for each thread. */
#include <string.h>

#ifdef IN_SGX_SSL_ENCLAVE
#include "sgx_ssl_t.h"
#else
#include "bench_t.h"
#endif
#include "cipher/vectors.h"
#include "enclave/pages.h"
#include "harness/random.h"

struct session {
    struct library library;
    struct message message;
    bool decrypting;
    uint64_t messages;
};

static void erase_plain_text(struct session *session)
{
    memset(session->message.plain, 0, session->message.bytes);
}

static enum cipher_outcome prepare(struct session *session, struct cipher_task *task)
{
    *session = (struct session){.decrypting = task->decrypting, .message.bytes = task->bytes};
    if (!library_open(&session->library))
        return session->library.name ? CIPHER_OUT_OF_MEMORY : CIPHER_ABSENT;
    strncpy(task->library, session->library.name, sizeof task->library - 1);
    task->vectors = (uint64_t)vectors_check(&session->library);
    if (!task->vectors)
        return CIPHER_WRONG_ON_VECTORS;

    size_t words = words_in(task->bytes);
    uint64_t *plain = task->plain ? task->plain : allocate_pages(words);
    uint64_t *sealed = task->sealed ? task->sealed : allocate_pages(words);
    if (!plain || !sealed)
        return CIPHER_OUT_OF_MEMORY;
    uint64_t key[KEY_BYTES / sizeof(uint64_t)];
    random_fill(key, sizeof key / sizeof *key, ~task->seed);
    memcpy(session->message.key, key, sizeof key);
    random_fill(plain, words, task->seed);
    session->message.plain = (uint8_t *)plain;
    session->message.sealed = (uint8_t *)sealed;

    if (!library_encrypt(&session->library, &session->message))
        return CIPHER_WRONG_RESULT;
    if (session->decrypting)
        erase_plain_text(session);
    return CIPHER_OK;
}

void ecall_cipher_open(struct cipher_task *task)
{
    /* A page of its own, so that no two threads count on one cache line. */
    task->session = allocate_pages(4096 / sizeof(uint64_t));
    task->outcome = task->session ? prepare(task->session, task) : CIPHER_OUT_OF_MEMORY;
}

/* Only what succeeds is counted. Each encryption has its number as its nonce. */
void ecall_cipher_run(void *opened)
{
    struct session *session = opened;
    if (session->decrypting) {
        session->messages += library_decrypt(&session->library, &session->message);
        return;
    }
    uint64_t number = session->messages + 1;
    memcpy(session->message.nonce, &number, sizeof number);
    session->messages += library_encrypt(&session->library, &session->message);
}

static bool holds_seeded_text(const struct message *message, uint64_t seed)
{
    for (size_t at = 0; at < message->bytes; at += sizeof(uint64_t)) {
        uint64_t word = random_at(seed, at / sizeof word);
        if (memcmp(message->plain + at, &word, message->bytes - at < sizeof word ? message->bytes - at : sizeof word))
            return false;
    }
    return true;
}

/* What the last timed call left must be the text, or must decrypt to it under that call's nonce. */
void ecall_cipher_close(struct cipher_task *task)
{
    struct session *session = task->session;
    bool authentic = true;
    if (!session->decrypting) {
        erase_plain_text(session);
        authentic = library_decrypt(&session->library, &session->message);
    }
    task->outcome = authentic && holds_seeded_text(&session->message, task->seed) ? CIPHER_OK : CIPHER_WRONG_RESULT;
    task->messages = session->messages;
    if (!task->plain) {
        free(session->message.plain);
        free(session->message.sealed);
    }
    library_close(&session->library);
    free(session);
}
