/* Reading kiln.yaml. docs/manifest.md describes it. */
#ifndef KILN_COMPILER_LIBRARY_MANIFEST_H
#define KILN_COMPILER_LIBRARY_MANIFEST_H

#include "compiler/library/declaration.h"

/* `path` names the manifest in messages, and its folder holds the sources. The first manifest of a
 * library may name `parts`, for the caller to read next. */
kiln_status manifest_read(struct library *library, const char *path, struct kiln_bytes bytes,
                          const struct library_additions *additions, kiln_error **error);

#endif
