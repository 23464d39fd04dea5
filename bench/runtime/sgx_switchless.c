/* The SDK's switchless workers: where they run, and how many calls fell back to ordinary ones. */
#include <stdatomic.h>

#include "harness/fail.h"
#include "runtime/sgx.h"

/* The SDK gives its callbacks no context argument. */
static struct {
    const struct cpus *cpus;
    atomic_int started;
    _Atomic uint64_t processed, missed;
} workers;

static _Thread_local int own_cpu;

static void on_worker_event(sgx_uswitchless_worker_type_t side, sgx_uswitchless_worker_event_t event,
                            const sgx_uswitchless_worker_stats_t *totals)
{
    (void)side;
    if (event == SGX_USWITCHLESS_WORKER_EVENT_START) {
        own_cpu = workers.cpus->chosen[++workers.started];
        pinning_apply(own_cpu);
        return;
    }
    pinning_prove(own_cpu);
    workers.processed = totals->processed;
    workers.missed = totals->missed;
}

sgx_enclave_id_t enclave_open_switchless(struct trial *trial, enum worker_side side, int count)
{
    pinning_choose(&trial->cpus, 1 + count);
    workers.cpus = &trial->cpus;
    sgx_uswitchless_config_t configuration = {
        .num_uworkers = side == WORKERS_OUTSIDE ? count : 0,
        .num_tworkers = side == WORKERS_INSIDE ? count : 0,
        .callback_func = {[SGX_USWITCHLESS_WORKER_EVENT_START] = on_worker_event,
                          [SGX_USWITCHLESS_WORKER_EVENT_EXIT] = on_worker_event},
    };
    /*
     * The SDK also starts a thread that wakes every 50 us. On isolated CPUs it would stay wherever it began. The
     * caller keeps its CPU meanwhile, because the enclave's EPC comes from the node of the CPU that loads it.
     */
    pinning_library_threads(pinning_spare(&trial->cpus));
    return enclave_open_with_workers(enclave_file_with_heap(trial, "heap", 0), &configuration);
}

void enclave_close_switchless(struct trial *trial, sgx_enclave_id_t enclave, uint64_t calls)
{
    enclave_close(enclave);
    checks_require(&trial->checks, "switchless_calls", workers.processed + workers.missed, calls);
    checks_record(&trial->checks, "missed_calls", workers.missed);
    if (!workers.processed)
        fail(FAILED_MEASUREMENT, "keep other work off the workers' CPUs, or take more samples",
             "no worker took any call, so every one became an ordinary call");
}
