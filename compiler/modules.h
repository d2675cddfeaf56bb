/* Finding the layer's modules, wherever Kiln is installed. */
#ifndef KILN_COMPILER_MODULES_H
#define KILN_COMPILER_MODULES_H

#include "cache/arena.h"

#include <kiln/error.h>
#include <limits.h>

/* Where it was installed relative to this executable, or else where the build tree has it. */
kiln_status find_module(char path[PATH_MAX], const char *module, struct kiln_arena *arena,
                        kiln_error **error);

#endif
