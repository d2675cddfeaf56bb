/* Turning a declaration into a program of the library. */
#ifndef KILN_COMPILER_LIBRARY_DECLARE_H
#define KILN_COMPILER_LIBRARY_DECLARE_H

#include "compiler/library/declaration.h"

/* Flattens the program, and adds it with its variants. */
kiln_status library_declare(struct library *library, const struct declaration *declaration,
                            const struct library_additions *additions, kiln_error **error);

#endif
