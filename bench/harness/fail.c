#include "harness/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void fail(enum failure status, const char *fix, const char *cause_format, ...)
{
    va_list values;
    va_start(values, cause_format);
    fputs("error: ", stderr);
    vfprintf(stderr, cause_format, values);
    va_end(values);
    fprintf(stderr, "\nfix: %s\n", fix);
    /* Other threads may be inside an enclave, which the SDK's exit handlers would wait for. */
    _exit(status);
}
