/*
 * Under a kernel path a program is flattened again, and the files that are not there are found in
 * its bundle by name. That is sound only if each name still leads to the file that it stood for.
 */
#ifndef KILN_CACHE_SOURCE_REPLAY_H
#define KILN_CACHE_SOURCE_REPLAY_H

#include "cache/source/flatten.h"

/* Short names are tidy. Where they would be ambiguous, files get literal ones that start so. */
#define KILN_LITERAL_NAME "./"

static inline bool kiln_name_is_literal(const char *name)
{
    return !strncmp(name, KILN_LITERAL_NAME, strlen(KILN_LITERAL_NAME));
}

/* Sets `*out` to whether the input's stand-in alone, with no folder on the disk, gives `keys`. */
kiln_status kiln_replays(bool *out, struct kiln_flatten_input input,
                         const struct kiln_source_keys *keys, kiln_error **error);

#endif
