/* Gives a declared program its flattened source, for all its variants. */
#ifndef KILN_COMPILER_LIBRARY_FLATTENING_H
#define KILN_COMPILER_LIBRARY_FLATTENING_H

#include "compiler/library/declaration.h"

/* The program has its options, and `input` its file and folders. */
kiln_status program_flatten(struct library *library, struct program *program,
                            const struct declaration *declaration, struct kiln_flatten_input input,
                            kiln_error **error);

#endif
