/* The files that a library's sources and modules get when it is saved. */
#ifndef KILN_COMPILER_LIBRARY_SOURCES_H
#define KILN_COMPILER_LIBRARY_SOURCES_H

#include "compiler/library/library.h"

struct source_file {
    const char *name;
    struct kiln_bytes contents;
};

/* Release it with source_files_release(). */
struct source_files {
    struct kiln_arena arena;
    struct kiln_map names; /* by program */
    struct {
        struct source_file *items;
        size_t count;
    } unwritten; /* those that are not in place */
};

/* A name that would lead out of the folder is changed so that it does not. */
struct source_files source_files_plan(const struct library *library);

/* The file of a program, or of an input, that is not a link. */
const char *source_file_of(const struct source_files *files, const struct program *program);

void source_files_release(struct source_files *files);

#endif
