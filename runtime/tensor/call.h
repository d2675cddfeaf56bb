/* What every public function of libkiln-tensor begins with. */
#ifndef KILN_TENSOR_CALL_H
#define KILN_TENSOR_CALL_H

#include "runtime/tune/autotuner.h"

#include <kiln/tensor.h>

/*
 * Clears `*error`, and refuses the call unless `valid`. The shared library reaches libkiln only
 * through its public functions, so it cannot use the runtime's KILN_BEGIN_CALL.
 */
static inline bool kiln_accept_call(bool valid, const char *function, kiln_error **error)
{
    if (error)
        *error = NULL;
    if (!valid)
        kiln_error_set(error, KILN_ERROR_ARGUMENT, 0, NULL,
                       "%s: an argument is NULL or out of range", function);
    return valid;
}
#define KILN_ACCEPT(valid, error) kiln_accept_call(valid, __func__, error)

/* Copies a struct that starts with its size, from a caller built for an older or a newer Kiln. */
kiln_status kiln_read_sized(void *out, size_t size, const size_t *given, const char *name,
                            kiln_error **error);

#endif
