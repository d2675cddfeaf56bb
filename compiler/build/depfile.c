#include "compiler/build/depfile.h"

#include "cache/fail.h"
#include "compiler/memory.h"

static kiln_status add_name(struct kiln_buffer *out, const char *name, kiln_error **error)
{
    const char *odd = strpbrk(name, "\n\r\t;|=\\");
    if (odd)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "a depfile cannot name %s: Make would misread its '%c'", name, *odd);
    for (; *name; name++)
        kiln_buffer_format(out, "%s%c",
                           *name == '$'           ? "$"
                           : strchr(" #:", *name) ? "\\"
                                                  : "",
                           *name);
    return KILN_OK;
}

kiln_status depfile_make(struct kiln_buffer *out, const char *target, struct kiln_texts inputs,
                         kiln_error **error)
{
    kiln_texts_sort(&inputs);
    kiln_status status = add_name(out, target, error);
    kiln_buffer_add_text(out, ":");
    for (size_t i = 0; status == KILN_OK && i < inputs.count; i++) {
        kiln_buffer_add_text(out, " \\\n  ");
        status = add_name(out, inputs.items[i], error);
    }
    kiln_buffer_add_text(out, "\n");
    /* With an empty rule of its own, an input that has been deleted does not stop Make. */
    for (size_t i = 0; status == KILN_OK && i < inputs.count; i++) {
        status = add_name(out, inputs.items[i], error);
        kiln_buffer_add_text(out, ":\n");
    }
    must_succeed(!out->failed);
    return status;
}
