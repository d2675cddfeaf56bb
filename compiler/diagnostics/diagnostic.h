/* One message of a compiler's about a place in a program. */
#ifndef KILN_COMPILER_DIAGNOSTICS_DIAGNOSTIC_H
#define KILN_COMPILER_DIAGNOSTICS_DIAGNOSTIC_H

#include "compiler/memory.h"

enum severity {
    SEVERITY_NOTE,
    SEVERITY_WARNING,
    SEVERITY_ERROR
};

/* Lines and columns count from 1, and a column counts bytes. Zero or NULL is not known. */
struct position {
    const char *file;
    unsigned long line, column;
};

struct positions {
    struct position *items;
    size_t count;
};

struct diagnostics {
    struct diagnostic *items;
    size_t count;
};

struct diagnostic {
    enum severity severity;
    struct position at;
    const char *message;
    const char *option;             /* such as -Wunused-value, if the driver names it; or NULL */
    const char *source_line;        /* the text of that line, up to a newline; or NULL */
    struct positions included_from; /* the program's own file first */
    struct diagnostics notes;
};

#endif
