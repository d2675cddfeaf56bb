/* The list of a bundle's inputs, for Make and Ninja. */
#ifndef KILN_COMPILER_BUILD_DEPFILE_H
#define KILN_COMPILER_BUILD_DEPFILE_H

#include "cache/buffer.h"

#include <kiln/error.h>

/*
 * Makes the text of the depfile `path`. An input whose name Make and Ninja have no common way to
 * spell is listed by way of a link, which is made in the folder PATH.links.
 */
kiln_status depfile_make(struct kiln_buffer *out, const char *path, const char *target,
                         struct kiln_texts inputs, kiln_error **error);

#endif
