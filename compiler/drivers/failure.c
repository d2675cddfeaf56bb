#include "compiler/drivers/failure.h"

#include "runtime/build.h"

/* What compilers and linkers say of a fault in their input. */
static const char *const diagnoses[] = {"error",      "cannot find symbol", "undefined",
                                        "unresolved", "unimplemented",      "multiply defined"};

/* What they say when the machine failed them. */
static const char *const shortages[] = {"no space left",
                                        "disk quota",
                                        "file too large",
                                        "out of memory",
                                        "cannot allocate",
                                        "bad_alloc",
                                        "too many open files",
                                        "input/output error",
                                        "io failure",
                                        "read-only file system",
                                        "permission denied",
                                        "temporarily unavailable",
                                        "unable to open output file",
                                        "internal compiler error"};

static bool says_any(const char *log, const char *const *phrases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasestr(log, phrases[i]))
            return true;
    return false;
}

bool log_blames_input(const char *log)
{
    return says_any(log, diagnoses, KILN_COUNT(diagnoses)) &&
           !says_any(log, shortages, KILN_COUNT(shortages));
}

bool failure_is_lasting(const kiln_error *error)
{
    return kiln_error_status(error) == KILN_ERROR_BUILD &&
           (kiln_refuses_options(kiln_error_opencl(error)) ||
            log_blames_input(kiln_error_log(error)));
}
