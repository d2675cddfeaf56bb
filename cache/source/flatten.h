/*
 * Turns a program and its includes into one string, with #line markers. The key then sees every
 * header, and the fallback needs no files. Flattening its own output changes nothing.
 */
#ifndef KILN_CACHE_SOURCE_FLATTEN_H
#define KILN_CACHE_SOURCE_FLATTEN_H

#include "cache/options.h"
#include "cache/source/header.h"

/* How each #error of Kiln's own ends. They are in keys, and so never change. */
#define KILN_MISSING_INCLUDE "include file not found"
#define KILN_UNREACHABLE "left out as unreachable, but reached"
#define KILN_GUARD_UNDEFINED "left out as already included, but its guard is not defined"
#define KILN_INCLUDES_ITSELF "includes itself, with no include guard"
#define KILN_NO_FILE_NAME "its macros give no file name"
#define KILN_WORD_IS_MACRO "a word of this name is a macro here"
#define KILN_MACROS_DIFFER "its macros are not as the text defines them"

/* One of the headers of clCompileProgram(). */
struct kiln_embedded_header {
    const char *name;
    struct kiln_bytes text;
};

struct kiln_embedded_headers {
    const struct kiln_embedded_header *items;
    size_t count;
};

struct kiln_flatten_input {
    struct kiln_place file; /* the program; with a NULL path it is `text`, and has no name */
    struct kiln_bytes text;
    struct kiln_places folders;
    bool working_folder_first; /* the first of them is the "." that drivers add by themselves */
    const char *options;       /* every option that it may be built with, in any order; or NULL */
    const struct kiln_build_options *build; /* the options of the build in hand, or NULL */
    struct kiln_texts forced;               /* of -include */
    struct kiln_embedded_headers embedded;
    const struct kiln_stand_in *stand_in; /* or NULL */
    bool literal_names; /* files are named as they were spelled, with `..` and absolute paths */
};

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
    } files; /* each file that was read, the program's own first */
};

/* The result lives in `arena`. */
kiln_status kiln_flatten(struct kiln_flat_source *out, const struct kiln_flatten_input *input,
                         struct kiln_arena *arena, kiln_error **error);

/* Flattens source text as a driver would find its includes: in ".", then in the -I folders. */
kiln_status kiln_flatten_text(struct kiln_flat_source *out, struct kiln_bytes text,
                              const struct kiln_build_options *options, struct kiln_arena *arena,
                              kiln_error **error);

/* The same for clCompileProgram(). Only the files from the disk are listed in `out->files`. */
kiln_status kiln_flatten_text_with(struct kiln_flat_source *out, struct kiln_bytes text,
                                   const struct kiln_build_options *options,
                                   struct kiln_embedded_headers embedded, struct kiln_arena *arena,
                                   kiln_error **error);

/* What to hand a driver for a flattened text with these options. NULL when memory runs out. */
const char *kiln_source_for_driver(struct kiln_bytes flattened, const char *options,
                                   struct kiln_arena *arena);

#endif
