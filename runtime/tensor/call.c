#include "runtime/tensor/call.h"

#include <string.h>

kiln_status kiln_read_sized(void *out, size_t size, const size_t *given, const char *name,
                            kiln_error **error)
{
    if (*given < sizeof *given)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "%s.size is not set: start from its _INIT macro", name);
    for (size_t i = size; i < *given; i++)
        if (((const unsigned char *)given)[i])
            return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                             "%s sets something that Kiln " KILN_VERSION " does not know", name);
    memset(out, 0, size);
    memcpy(out, given, *given < size ? *given : size);
    memcpy(out, &size, sizeof size);
    return KILN_OK;
}
