#include "harness/checks.h"

#include <inttypes.h>

#include "harness/fail.h"

void checks_record(struct checks *checks, const char *name, uint64_t value)
{
    if (checks->count == MAX_CHECKS)
        fail(FAILED_MEASUREMENT, "raise MAX_CHECKS", "no room to record the check %s", name);
    checks->items[checks->count].name = name;
    checks->items[checks->count++].value = value;
}

void checks_require(struct checks *checks, const char *name, uint64_t observed, uint64_t expected)
{
    if (observed != expected)
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "the check %s found %" PRIu64 " instead of %" PRIu64, name,
             observed, expected);
    checks_record(checks, name, observed);
}
