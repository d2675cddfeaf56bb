/* Listing all that is in and below a folder. */
#ifndef KILN_COMPILER_TREE_H
#define KILN_COMPILER_TREE_H

#include "cache/arena.h"
#include "cache/system.h"

#include <kiln/error.h>

enum tree_view {
    TREE_STORED, /* every name, and no link is followed but the root */
    TREE_VISIBLE /* no hidden name, and links are followed unless they lead nowhere or in a circle
                  */
};

struct tree_item {
    const char *path;
    const char *name; /* the part of `path` below the root */
    unsigned depth;   /* 0 for the root, which may be a file */
    enum kiln_file_type type;
};

struct tree {
    struct tree_item *items;
    size_t count;
};

/*
 * A folder comes before what it holds, and that is sorted by name. Fails for the first path that
 * it cannot read, and still lists all the rest.
 */
kiln_status tree_list(struct tree *out, const char *root, enum tree_view view,
                      struct kiln_arena *arena, kiln_error **error);

#endif
