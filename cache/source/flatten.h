/*
 * Turns a program and its includes into one string, with #line markers. The key then sees every
 * header, and the fallback needs no files. Flattening its own output changes nothing.
 */
#ifndef KILN_CACHE_SOURCE_FLATTEN_H
#define KILN_CACHE_SOURCE_FLATTEN_H

#include "cache/source/flat.h"
#include "cache/source/input.h"

/* The result lives in `arena`. */
kiln_status kiln_flatten(struct kiln_flat_source *out, const struct kiln_flatten_input *input,
                         struct kiln_arena *arena, kiln_error **error);

/* Flattens source text as a driver would find its includes: in ".", then in the -I folders. */
kiln_status kiln_flatten_text(struct kiln_flat_source *out, struct kiln_bytes text,
                              const struct kiln_build_options *options, struct kiln_arena *arena,
                              kiln_error **error);

/* The same for clCompileProgram(). Only the files from the disk are listed in `out->files`. */
kiln_status kiln_flatten_text_with(struct kiln_flat_source *out, struct kiln_bytes text,
                                   const struct kiln_build_options *options,
                                   struct kiln_embedded_headers embedded, struct kiln_arena *arena,
                                   kiln_error **error);

#endif
