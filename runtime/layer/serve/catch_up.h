/* A program that was served for some devices, and is now to be built by the driver for others. */
#ifndef KILN_RUNTIME_LAYER_SERVE_CATCH_UP_H
#define KILN_RUNTIME_LAYER_SERVE_CATCH_UP_H

#include "runtime/layer/serve/outcome.h"

/*
 * Has the driver build the program for the devices that `previous` stands in for, but for `others`.
 * False if that would give them other code than they have, as when a header has changed since.
 * Needs the program's `turn`.
 */
bool kiln_catch_up(const struct kiln_object *program, const struct kiln_outcome *previous,
                   struct kiln_device_ids others);

#endif
