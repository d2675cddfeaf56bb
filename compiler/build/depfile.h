/* The list of a bundle's inputs, for Make and Ninja. */
#ifndef KILN_COMPILER_BUILD_DEPFILE_H
#define KILN_COMPILER_BUILD_DEPFILE_H

#include "cache/buffer.h"

#include <kiln/error.h>

/* Fails on a name that Make and Ninja have no common way to spell. */
kiln_status depfile_make(struct kiln_buffer *out, const char *target, struct kiln_texts inputs,
                         kiln_error **error);

#endif
