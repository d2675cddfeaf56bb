/* Where a layer counts its builds. */
#ifndef KILN_RUNTIME_LAYER_SERVE_COUNT_H
#define KILN_RUNTIME_LAYER_SERVE_COUNT_H

#include "runtime/host/counting.h"

/* Once, as the module wakes. */
void kiln_serve_start_counting(const struct kiln_resolver *resolver);

/* In the local cache. Under `kiln run` with none, in the folder where the user's programs learn. */
void kiln_serve_count(const struct kiln_resolver *resolver, const struct kiln_counted *build);

#endif
