#include "harness/epc.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/fail.h"

static uint64_t total_of_all_nodes(void)
{
    glob_t nodes;
    uint64_t total = 0, bytes;
    if (glob("/sys/devices/system/node/node*/x86/sgx_total_bytes", 0, NULL, &nodes))
        return 0;
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        FILE *file = fopen(nodes.gl_pathv[i], "r");
        if (!file)
            continue;
        if (fscanf(file, "%" SCNu64, &bytes) == 1)
            total += bytes;
        fclose(file);
    }
    globfree(&nodes);
    return total;
}

uint64_t epc_bytes(void)
{
    const char *named = getenv("SGXLAB_EPC_BYTES");
    if (!named)
        return total_of_all_nodes();
    if (!*named || named[strspn(named, "0123456789")])
        fail(BAD_ARGUMENTS, "set it to a number of bytes, or unset it", "SGXLAB_EPC_BYTES cannot be '%s'", named);
    return strtoull(named, NULL, 10);
}
