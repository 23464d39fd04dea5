#include "harness/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "harness/fail.h"
#include "runtime/runtime.h"

static void print_series(const struct trial *trial)
{
    printf("\"series\": [");
    for (int i = 0; i < trial->series_count; i++) {
        const struct samples *samples = &trial->series[i];
        printf("%s{\"metric\": \"%s\", \"began\": %" PRIu64 ", \"ended\": %" PRIu64 "}", i ? ", " : "",
               samples->metric, samples->began, samples->ended);
    }
    printf("], ");
}

static void print_cpus(const struct trial *trial)
{
    printf("\"cpus\": [");
    for (int i = 0; i < trial->cpus.count; i++)
        printf("%s%d", i ? ", " : "", trial->cpus.chosen[i]);
    if (trial->interrupts.known)
        printf("], \"interrupts\": %" PRIu32 ", ", trial->interrupts.taken);
    else
        printf("], \"interrupts\": null, ");
}

/* Every string here is a literal of this program or a library's version, so none needs escaping. */
void json_print_result(const char *benchmark, const struct trial *trial, uint64_t timer_cycles, uint64_t hertz)
{
    printf("{\"benchmark\": \"%s\", \"runtime\": \"%s\", \"samples\": %" PRIu64 ", \"batch\": %" PRIu64 ", "
           "\"unit\": \"cycles\", \"timer\": \"rdtscp\", \"timer_cost\": %" PRIu64 ", \"tsc_hz\": %" PRIu64 ", ",
           benchmark, runtime_name, trial->series[0].count, trial->series[0].batch, timer_cycles, hertz);
    print_series(trial);
    print_cpus(trial);
    if (*trial->library)
        printf("\"library\": \"%s\", ", trial->library);
    printf("\"checks\": {");
    const struct checks *checks = &trial->checks;
    for (int i = 0; i < checks->count; i++)
        printf("%s\"%s\": %" PRIu64, i ? ", " : "", checks->items[i].name, checks->items[i].value);
    puts("}}");
    if (fflush(stdout))
        fail(FAILED_MEASUREMENT, "send standard output somewhere writable", "cannot print the result: %s",
             strerror(errno));
}
