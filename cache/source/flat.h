/* A flattened program. */
#ifndef KILN_CACHE_SOURCE_FLAT_H
#define KILN_CACHE_SOURCE_FLAT_H

#include "cache/bundle/records.h"
#include "cache/source/header.h"

/* How each #error of Kiln's own ends. They are in keys, and so never change. */
#define KILN_MISSING_INCLUDE "include file not found"
#define KILN_UNREACHABLE "left out as unreachable, but reached"
#define KILN_GUARD_UNDEFINED "left out as already included, but its guard is not defined"
#define KILN_INCLUDES_ITSELF "includes itself, with no include guard"
#define KILN_NO_FILE_NAME "its macros give no file name"
#define KILN_WORD_IS_MACRO "a word of this name is a macro here"
#define KILN_MACROS_DIFFER "its macros are not as the text defines them"

struct kiln_flat_file {
    struct kiln_place place;
    const char *text;
};

struct kiln_flat_source {
    const char *text;
    struct kiln_source_keys keys;
    enum kiln_positions positions; /* what the source can see of its markers */
    const char *unkeyable;         /* why the keys must not be used, as "file:line: ..."; or NULL */
    /*
     * Why the keys hold only for a binary that was built from `text`, where the compiler checks
     * what Kiln presumed, and not for one that was built from the original; or NULL.
     */
    const char *unverified;
    bool evaluated; /* the macros of `build` had a say: other options may give another result */
    const char *choosers; /* the macros that may change the text, each after a space; or "" */
    struct {
        struct kiln_flat_file *items;
        size_t count;
    } files;                  /* each file that was read, the program's own first */
    struct kiln_texts sought; /* each path at which a header was looked for, with repeats */
};

#endif
