/*
 * Reading a file and then replacing it, without dropping what another process has put in it
 * meanwhile. Those who rewrite files in one folder take turns. A turn that is not had in time is
 * done without, so that a stopped process blocks nobody: so ask before the new file goes in place.
 */
#ifndef KILN_CACHE_REWRITE_H
#define KILN_CACHE_REWRITE_H

#include "cache/system.h"
#include "cache/temporary.h"

#include <kiln/error.h>

/* One that is zeroed has not begun, and is never overtaken. */
struct kiln_rewrite {
    const char *path; /* borrowed */
    struct kiln_temporary turn;
    struct kiln_file_info seen; /* zeroed if there was no file */
};

/* Call it before reading the file. It waits for at most that long. */
void kiln_rewrite_begin(struct kiln_rewrite *out, const char *path, unsigned milliseconds);

/* Fails if another process has replaced or made the file since then. */
kiln_status kiln_rewrite_check(const struct kiln_rewrite *rewrite, kiln_error **error);

void kiln_rewrite_end(struct kiln_rewrite *rewrite);

#endif
