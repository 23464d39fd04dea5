/* Published answers that a library must give before it is timed. */
#pragma once

#include "cipher/library.h"

/* Returns how many vectors there are, or 0 if the library got one wrong. */
int vectors_check(struct library *library);
