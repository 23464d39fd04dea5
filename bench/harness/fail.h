/* Ending the program with a cause and a fix on standard error. */
#pragma once

enum failure {
    FAILED_MEASUREMENT = 1,
    BAD_ARGUMENTS = 2,
    SKIPPED = 77, /* the machine or the bundle lacks what the trial is about */
};

_Noreturn void fail(enum failure status, const char *fix, const char *cause_format, ...)
    __attribute__((format(printf, 3, 4), cold));

/* For proofs that only a fault in the benchmark, the compiler or the runtime can break. */
#define FIX_BROKEN_PROOF "rebuild the bundle; if it fails again, report it with bundle.json"
