/* The one line of standard output. */
#pragma once

#include "harness/trial.h"

void json_print_result(const char *benchmark, const struct trial *trial, uint64_t timer_cycles, uint64_t hertz);
