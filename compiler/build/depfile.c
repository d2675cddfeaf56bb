#include "compiler/build/depfile.h"

#include "cache/fail.h"
#include "compiler/memory.h"

#include <glob.h>

/* Make reads [x] as a pattern. Ninja has no escape for it, and a pattern with no match stays. */
static bool hidden_by_pattern(const char *name)
{
    glob_t found;
    if (!strchr(name, '[') || glob(name, GLOB_NOSORT, NULL, &found))
        return false;
    const bool itself =
        texts_contain(&(struct kiln_texts){(const char **)found.gl_pathv, found.gl_pathc}, name);
    globfree(&found);
    return !itself;
}

static kiln_status add_name(struct kiln_buffer *out, const char *name, kiln_error **error)
{
    const char *odd = hidden_by_pattern(name) ? "[" : strpbrk(name, "\n\r\t;|=\\");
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
