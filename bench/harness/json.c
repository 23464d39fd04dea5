#include "harness/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "harness/fail.h"

/* Every string here is a literal of this program, so none needs escaping. */
void json_print_result(const char *benchmark, const struct trial *trial, uint64_t timer_cycles)
{
    printf("{\"benchmark\": \"%s\", \"runtime\": \"%s\", \"samples\": %" PRIu64 ", \"unit\": \"cycles\", "
           "\"timer\": \"rdtscp\", \"timer_cost\": %" PRIu64 ", \"cpu\": %d, \"checks\": {",
           benchmark, runtime_name, trial->samples.count, timer_cycles, trial->cpu);
    const struct checks *checks = &trial->checks;
    for (int i = 0; i < checks->count; i++)
        printf("%s\"%s\": %" PRIu64, i ? ", " : "", checks->items[i].name, checks->items[i].value);
    puts("}}");
    if (fflush(stdout))
        fail(FAILED_MEASUREMENT, "send standard output somewhere writable", "cannot print the result: %s",
             strerror(errno));
}
