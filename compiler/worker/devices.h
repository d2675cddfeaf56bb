/* Finding this machine's devices. A worker does it, so the command never loads a driver. */
#ifndef KILN_COMPILER_WORKER_DEVICES_H
#define KILN_COMPILER_WORKER_DEVICES_H

#include "compiler/worker/pool.h"

/*
 * Every device, in the loader's order. Finding none is no failure. If each of the filters matches
 * one, the drivers that cannot match any may be left out.
 */
kiln_status devices_list(struct devices *out, struct pool *pool, struct kiln_texts filters,
                         struct kiln_arena *arena, kiln_error **error);

/* Whether a target's platform or device name holds one of the filters, or there are none. */
bool target_matches(const struct kiln_target *target, struct kiln_texts filters);

/*
 * One device for each target that matches. Having no device, or a filter that matches none, is
 * KILN_ERROR_NOT_FOUND, with a message that says what to install or what there is.
 */
kiln_status devices_select(struct devices *out, struct devices all, struct kiln_texts filters,
                           struct kiln_arena *arena, kiln_error **error);

/* Both. */
kiln_status devices_find(struct devices *out, struct pool *pool, struct kiln_texts filters,
                         struct kiln_arena *arena, kiln_error **error);

/* The one with this target, or NULL. */
const struct device *devices_with(struct devices devices, struct kiln_key target);

/* `device name (platform name)`, for messages. */
const char *target_label(const struct kiln_target *target, struct kiln_arena *arena);

#endif
