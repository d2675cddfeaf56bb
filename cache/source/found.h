/* A search for headers, and what it finds. */
#ifndef KILN_CACHE_SOURCE_FOUND_H
#define KILN_CACHE_SOURCE_FOUND_H

#include "cache/source/input.h"

/* Set `input`, and the headers' own members; release `headers.known` and `embedded` afterwards. */
struct kiln_search {
    const struct kiln_flatten_input *input;
    struct kiln_headers headers;
    struct kiln_map embedded; /* by name */
    struct kiln_texts sought; /* as in struct kiln_flat_source */
    kiln_error **error;
    size_t first_moved; /* kept by driver_folders.c; 0 until it is needed */
};

/* A file as one #include reached it. */
struct kiln_found {
    struct kiln_header *header;
    struct kiln_place place; /* the path is NULL for source text */
    size_t next_folder;      /* where its #include_next goes on; 0 where compilers differ */
    bool only_some_drivers;  /* it is in the working folder, where the others do not look */
    bool beside;             /* it is beside its includer, and no folder was searched */
    const char *doubt;       /* why some driver may take another file, or NULL */
    const char *unsure;      /* the same for this driver: so it never changes the flattened text */
};

struct kiln_header_name {
    const char *spelled;
    bool quoted;
    bool next; /* of #include_next */
};

#endif
