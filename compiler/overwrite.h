/* A slip such as `-o gemm.cl` must not cost the user a file. */
#ifndef KILN_COMPILER_OVERWRITE_H
#define KILN_COMPILER_OVERWRITE_H

#include "cache/buffer.h"

#include <kiln/error.h>
#include <stdbool.h>

/* How long a command that adds to a bundle waits for another: see cache/rewrite.h. */
enum {
    REWRITE_MILLISECONDS = 10000
};

/* Whether two paths lead to one file, or will once it has been written. */
bool same_file(const char *a, const char *b);

/* For every output: fails if it is one of the inputs, and sweeps the folder that it goes to. */
kiln_status output_prepare(const char *path, struct kiln_texts inputs, kiln_error **error);

/* Fails if `path` has contents that do not begin with `start`. `kind` is such as "a bundle". */
kiln_status may_overwrite(const char *path, const char *start, const char *kind,
                          kiln_error **error);

/* A name that ends in .kiln will do too, since the bundle may be damaged. */
kiln_status may_write_bundle(const char *path, kiln_error **error);

/* For output with no mark of its own. Fails if `path` is a bundle, tuning file, manifest or source.
 */
kiln_status may_write_other(const char *path, const char *kind, kiln_error **error);

#endif
