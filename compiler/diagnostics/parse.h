/* Reads a driver's build log. */
#ifndef KILN_COMPILER_DIAGNOSTICS_PARSE_H
#define KILN_COMPILER_DIAGNOSTICS_PARSE_H

#include "compiler/diagnostics/diagnostic.h"

struct parsed_log {
    struct diagnostics diagnostics; /* with the files and lines that the log names */
    const char *rest;               /* the lines that were not understood, or "" */
};

/*
 * Takes any text, or NULL. A driver's copies of source lines, and its reports of progress, are
 * understood and dropped.
 */
struct parsed_log log_parse(const char *log, struct kiln_arena *arena);

bool log_has_warnings(const char *log);

#endif
