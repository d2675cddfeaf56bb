/* A program to be flattened, and where its headers may be. */
#ifndef KILN_CACHE_SOURCE_INPUT_H
#define KILN_CACHE_SOURCE_INPUT_H

#include "cache/source/header.h"
#include "cache/unit/options.h"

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

#endif
