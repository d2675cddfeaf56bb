/* Reading the files of one program, for the flattener. */
#ifndef KILN_CACHE_SOURCE_HEADER_H
#define KILN_CACHE_SOURCE_HEADER_H

#include "cache/bundle/records.h"
#include "cache/map.h"

/* A file or folder. `name` is its place in the library: it holds no absolute path. */
struct kiln_place {
    const char *path;
    const char *name;
};

struct kiln_places {
    struct kiln_place *items;
    size_t count;
};

/* Supplies, by name, the files that are not on the disk. KILN_ERROR_NOT_FOUND sets no error. */
struct kiln_stand_in {
    kiln_status (*read)(struct kiln_bytes *out, const struct kiln_stand_in *self, const char *name,
                        kiln_error **error);
};

/* One file, however many paths lead to it. */
struct kiln_header {
    const char *text;  /* with no BOM, LF line ends, and a last newline */
    const char *guard; /* the macro of an opening `#ifndef X` that the file defines, or NULL */
    bool wrapped;      /* nothing stands outside that conditional */
    /* If the whole file is `#ifndef X`, `#define Y`, and more that never defines X: X and Y. */
    const char *tested, *defined;
    const char *once; /* the macro that replaces `#pragma once`, or NULL */
    size_t size;      /* of `text` */
    bool stray_bytes; /* it lost NULs or a second BOM, which a compiler does not pass over */
    unsigned open;    /* how many times it is being expanded now */
    bool embedded;    /* it was handed to clCompileProgram() */
    struct kiln_places places; /* one in each folder where it has been found */
};

/* The macro that, once it is defined, leaves the file with no effect; or NULL. */
static inline const char *kiln_header_guard(const struct kiln_header *header)
{
    return header->once ? header->once : header->wrapped ? header->guard : NULL;
}

/* Set the first two members; release `known` afterwards. */
struct kiln_headers {
    struct kiln_arena *arena;
    const struct kiln_stand_in *stand_in; /* or NULL */
    struct kiln_map known;
};

/* Makes a header of text that has no file. */
kiln_status kiln_header_make(struct kiln_header **out, struct kiln_headers *headers,
                             struct kiln_bytes text, const char *name, kiln_error **error);

/* Opens one file. KILN_ERROR_NOT_FOUND sets no error. */
kiln_status kiln_header_open(struct kiln_header **out, struct kiln_headers *headers,
                             struct kiln_place place, kiln_error **error);

/* Drops `.`, `x/..` and doubled slashes from a relative name, in place. */
void kiln_name_tidy(char *name);

#endif
