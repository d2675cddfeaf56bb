/* A slip such as `-o gemm.cl` must not cost the user a file. */
#ifndef KILN_COMPILER_OVERWRITE_H
#define KILN_COMPILER_OVERWRITE_H

#include <kiln/error.h>
#include <stdbool.h>

/* False unless both exist. */
bool same_file(const char *a, const char *b);

/* Fails if `path` has contents that do not begin with `start`. `kind` is such as "a bundle". */
kiln_status may_overwrite(const char *path, const char *start, const char *kind,
                          kiln_error **error);

/* A name that ends in .kiln will do too, since the bundle may be damaged. */
kiln_status may_write_bundle(const char *path, kiln_error **error);

#endif
