/* Built once for each ARRAY_MIB. The loader adds and measures every page of a static array. */
#include "lifecycle_t.h"

static volatile uint8_t array[(ARRAY_MIB << 20) + 1];

/* Writes both ends, which keeps the array from the linker's garbage collection and faults if it is absent. */
void ecall_measure_array(uint64_t *bytes)
{
    array[0] = array[sizeof array - 1] = 1;
    *bytes = sizeof array - array[sizeof array - 1];
}
