/*
 * Conditionals stay in a flattened text, so a header that is included under one is filled in again
 * at its next #include. Where headers include each other so, that is once for each path to them.
 * Once such repeats outweigh the files by far, the program is flattened again, *sparingly*: a
 * repeat is left out unless it seems to be needed, and an #error has the compiler check that.
 */
#ifndef KILN_CACHE_SOURCE_REPEATS_H
#define KILN_CACHE_SOURCE_REPEATS_H

#include "cache/source/branches.h"

/* Of one pass. Starts zeroed, but for `sparing`. Release `copies` afterwards. */
struct kiln_repeats {
    bool sparing;
    struct kiln_map copies; /* by header */
    size_t first_bytes, repeated_bytes, repeated_count;
};

enum kiln_repeat {
    KILN_REPEAT_NEEDED,   /* or it is no repeat */
    KILN_REPEAT_GUARDED,  /* the header's guard seems to be defined */
    KILN_REPEAT_UNREACHED /* the #include seems not to be reached */
};

/* Decides on an #include of `header` at the current line, and counts a copy that is needed. */
enum kiln_repeat kiln_repeats_judge(struct kiln_repeats *repeats, struct kiln_branches *branches,
                                    const struct kiln_header *header);

/* Whether this pass is to give way to a sparing one. Keys depend on it, so it never changes. */
bool kiln_repeats_are_too_many(const struct kiln_repeats *repeats);

#endif
