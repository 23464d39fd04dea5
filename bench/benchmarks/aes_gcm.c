/* AES-128-GCM from one buffer into another, with one ecall for each message. */
#include <string.h>

#include "benchmarks/region.h"
#include "harness/benchmark.h"
#include "harness/fail.h"
#include "harness/team.h"

#ifdef HAS_SGX_SSL
#include "sgx_ssl_u.h"
#endif

static const struct option options[] = {
    {"--direction", OPTION_CHOICE, "decrypting also verifies the tag", "encrypt", .choices = "encrypt|decrypt"},
    SIZE_OPTION("of a message", "1MiB", 16, 1 << 30),
    {"--buffers", OPTION_CHOICE, "where each thread's input and output lie", "outside", .choices = "outside|epc"},
    {"--enclave-library", OPTION_CHOICE, "native always uses OpenSSL", "sdk", .choices = "sdk|sgx-ssl"},
    THREADS_OPTION,
    {"--enclaves", OPTION_CHOICE, "one for all threads, or one for each", "one", .choices = "one|each"},
    BATCH_OPTION("messages in one sample (default: up to 100, or 256KiB of them)"),
    {0},
};

struct gateway {
    sgx_enclave_id_t (*open_enclave)(const struct trial *trial, size_t heap_bytes);
    sgx_status_t (*open)(sgx_enclave_id_t enclave, struct cipher_task *task);
    sgx_status_t (*run)(sgx_enclave_id_t enclave, void *session);
    sgx_status_t (*close)(sgx_enclave_id_t enclave, struct cipher_task *task);
};

struct job {
    struct gateway gateway;
    struct cipher_task task;
    bool in_epc;
    sgx_enclave_id_t enclaves[MAX_WORKERS];
};

struct sender {
    sgx_status_t (*run)(sgx_enclave_id_t enclave, void *session);
    sgx_enclave_id_t enclave;
    void *session;
};

static struct gateway choose_gateway(const struct trial *trial)
{
    if (!option_number(&trial->options, "--enclave-library") || !strcmp(runtime_name, "native"))
        return (struct gateway){enclave_open, ecall_cipher_open, ecall_cipher_run, ecall_cipher_close};
#ifdef HAS_SGX_SSL
    return (struct gateway){enclave_open_with_sgx_ssl, sgx_ssl_ecall_cipher_open, sgx_ssl_ecall_cipher_run,
                            sgx_ssl_ecall_cipher_close};
#else
    fail(SKIPPED, "install it in /opt/intel/sgxssl, and build the bundle again",
         "the bundle was built without SGX-SSL");
#endif
}

static void require_good_outcome(const struct cipher_task *task)
{
    if (task->outcome == CIPHER_ABSENT)
        fail(SKIPPED, "install libssl-dev, and build the bundle again", "the bundle was built without OpenSSL");
    if (task->outcome == CIPHER_OUT_OF_MEMORY)
        runtime_fail(SGX_ERROR_OUT_OF_MEMORY, "preparing the cipher");
    if (task->outcome == CIPHER_WRONG_ON_VECTORS)
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "%s fails the published test vectors", task->library);
    if (task->outcome != CIPHER_OK)
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "the last message does not decrypt to its text");
}

ALWAYS_INLINE void send_message(void *state)
{
    const struct sender *sender = state;
    require_success(sender->run(sender->enclave, sender->session), "ecall_cipher_run");
}

static void work(struct member *member)
{
    const struct job *job = member->team->shared;
    struct trial *trial = member->team->trial;
    sgx_enclave_id_t enclave = job->enclaves[member->index];
    struct cipher_task task = job->task;
    struct region plain = {0}, sealed = {0};
    if (!job->in_epc) {
        plain = region_outside(task.bytes, 0);
        sealed = region_outside(task.bytes, 0);
    }
    task.plain = plain.words;
    task.sealed = sealed.words;
    task.seed = random_at(trial->seed, (uint64_t)member->index);
    require_success(job->gateway.open(enclave, &task), "ecall_cipher_open");
    require_good_outcome(&task);

    team_loop(member, member->samples->batch, send_message, &(struct sender){job->gateway.run, enclave, task.session});

    require_success(job->gateway.close(enclave, &task), "ecall_cipher_close");
    require_good_outcome(&task);
    if (task.messages != member->operations)
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "%s refused some of the messages", task.library);
    if (member->index == 0) {
        memcpy(trial->library, task.library, sizeof trial->library);
        checks_record(&trial->checks, "test_vectors", task.vectors);
    }
    region_destroy(&plain);
    region_destroy(&sealed);
}

static void run(struct trial *trial)
{
    struct job job = {
        .gateway = choose_gateway(trial),
        .task = {.decrypting = option_number(&trial->options, "--direction"), .bytes = region_size(trial, 1)},
        .in_epc = option_number(&trial->options, "--buffers"),
    };
    int threads = team_size(trial), enclaves = option_number(&trial->options, "--enclaves") ? threads : 1;
    size_t all_buffers = 2 * job.task.bytes * (size_t)threads;
    if (job.in_epc)
        enclave_require_memory(all_buffers);
    else
        memory_require_available(all_buffers);
    region_forbid_huge_pages();
    for (int i = 0; i < threads; i++)
        job.enclaves[i] = i < enclaves ? job.gateway.open_enclave(trial, job.in_epc ? all_buffers / enclaves : 0)
                                       : job.enclaves[0];

    uint64_t messages = team_run(trial, trial_batch(trial, batch_against_timer(job.task.bytes)), work, &job);

    checks_record(&trial->checks, "messages", messages);
    checks_record(&trial->checks, "enclaves", (uint64_t)enclaves);
    for (int i = 0; i < enclaves; i++)
        enclave_close(job.enclaves[i]);
}

const struct benchmark aes_gcm_benchmark = {
    "aes-gcm", "cycles for one thread to encrypt or decrypt one message", options, NULL, run};
