/* Reads a driver's build log. */
#ifndef KILN_COMPILER_DIAGNOSTICS_PARSE_H
#define KILN_COMPILER_DIAGNOSTICS_PARSE_H

#include "compiler/diagnostics/diagnostic.h"

struct parsed_log {
    struct diagnostics diagnostics; /* with the files and lines that the log names */
    const char *rest;               /* the lines that were not understood, or "" */
    bool has_system_header;         /* whose warnings were dropped */
};

/*
 * Takes any text, or NULL. A driver's copies of source lines, and its reports of progress, are
 * understood and dropped.
 */
struct parsed_log log_parse(const char *log, struct kiln_arena *arena);

bool log_has_messages(const char *log);

/* Whether it is what some driver calls a text that has no #line, or its copy of that on the disk.
 */
bool log_name_is_drivers(const char *name);

#endif
