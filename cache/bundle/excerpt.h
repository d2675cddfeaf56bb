/* A few items of a bundle, held in memory as a bundle of their own. */
#ifndef KILN_CACHE_BUNDLE_EXCERPT_H
#define KILN_CACHE_BUNDLE_EXCERPT_H

#include "cache/bundle/bundle.h"

/*
 * Takes what these sections have under `key`. The excerpt lives in `arena`, and is not to be
 * closed. KILN_ERROR_NOT_FOUND, which sets no error, if none of them has the key.
 */
kiln_status kiln_bundle_excerpt(const struct kiln_bundle **out, const struct kiln_bundle *bundle,
                                const enum kiln_section *sections, size_t count,
                                struct kiln_key key, uint64_t note, struct kiln_arena *arena,
                                kiln_error **error);

/* The `note` that it was made with, which is the caller's own. */
uint64_t kiln_excerpt_note(const struct kiln_bundle *excerpt);

#endif
