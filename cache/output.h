/* Replacing a file atomically: write beside it, sync, rename. */
#ifndef KILN_CACHE_OUTPUT_H
#define KILN_CACHE_OUTPUT_H

#include "cache/buffer.h"

#include <kiln/error.h>
#include <sys/types.h>

/*
 * A temporary file is named with this prefix and 16 hex digits, the first 8 being its writer's
 * process. The writer holds a lock on it, which nobody ever waits for.
 */
#define KILN_TEMPORARY_PREFIX ".kiln-tmp-"

struct kiln_output {
    int fd; /* open for reading and writing */
    char *path;
    char *temporary;
};

/*
 * Starts a file that will replace `path`, or the file that it links to. A new file gets `mode` less
 * the umask; one that is replaced keeps its permissions. Pair with kiln_output_close().
 */
kiln_status kiln_output_open(struct kiln_output *output, const char *path, mode_t mode,
                             kiln_error **error);

/* Puts the file in place. With `durable`, it is on the disk first. */
kiln_status kiln_output_commit(struct kiln_output *output, bool durable, kiln_error **error);

/* Removes the temporary file, unless it was committed. Safe after a failed open. */
void kiln_output_close(struct kiln_output *output);

bool kiln_output_is_temporary(const char *name);

/* Removes a temporary file if its writer has surely gone. Returns false if that removal fails. */
bool kiln_output_reclaim(const char *temporary);

/* All three steps, for a small file. */
kiln_status kiln_output_save(const char *path, struct kiln_bytes contents, kiln_error **error);

#endif
