/*
 * The diagnostics of a whole build. Logs arrive in any order, as workers end. They are shown at the
 * end, in the library's order, and what many variants or targets share is shown once.
 */
#ifndef KILN_COMPILER_DIAGNOSTICS_REPORT_H
#define KILN_COMPILER_DIAGNOSTICS_REPORT_H

#include "compiler/diagnostics/diagnostic.h"
#include "compiler/library/program.h"

#include <jansson.h>

/* Kiln applies -w and -Werror to the logs, so they reach no driver and are in no key. */
enum warning_mode {
    WARNINGS_UNASKED, /* nobody is there to read them, as in `kiln update` */
    WARNINGS_HIDDEN,  /* -w; a bundle still stores them */
    WARNINGS_SHOWN,
    WARNINGS_FAIL /* -Werror */
};

/* All three must last as long as the report. */
struct report_subject {
    const struct program *program;
    const struct kiln_variant *variant;
    const struct device *device; /* NULL if the message holds for all */
};

enum log_kind {
    LOG_OF_SUCCESS, /* or of a variant that Kiln leaves out: all its messages are warnings */
    LOG_OF_FAILURE,
    LOG_OF_ALLOWED_FAILURE /* likewise, and -Werror leaves them alone */
};

/* Starts zeroed, but for the first three. Everything lives in `arena`. */
struct report {
    struct kiln_arena *arena;
    enum warning_mode warnings;
    const char *bundle; /* the path of the input, if that is a bundle */
    struct {
        struct report_item *items;
        size_t count;
    } items;
    struct {
        const struct device **items;
        size_t count;
    } devices; /* of all logs, empty ones too */
};

/* Each returns true if -Werror turns a warning into an error. `log` may be NULL, and is copied. */
bool report_log(struct report *report, struct report_subject subject, const char *log,
                enum log_kind kind);

/* For a message of Kiln's own. Its file is a name in the library, or NULL for the program's own. */
bool report_add(struct report *report, struct report_subject subject, struct diagnostic diagnostic);

/* On standard error. */
void report_print(struct report *report);

/* An array of the same. */
json_t *report_json(struct report *report);

/* Orders by program, variant and device. A device may be NULL. */
int report_compare(const struct kiln_variant *a, const struct device *a_device,
                   const struct kiln_variant *b, const struct device *b_device);

#endif
