/* What a bundle holds for one variant on one target. */
#ifndef KILN_COMPILER_INSPECT_ENTRY_H
#define KILN_COMPILER_INSPECT_ENTRY_H

#include "cache/bundle/writer.h"
#include "compiler/worker/messages.h"

/* A bundle's targets, sorted by name. Each has only its `target` and its `key`. */
kiln_status bundle_targets(struct devices *out, const struct kiln_bundle *bundle,
                           struct kiln_arena *arena, kiln_error **error);

/*
 * Reads an entry with its binaries and driver code, as a request to check them.
 * KILN_ERROR_NOT_FOUND, which sets no error, means that there is no entry; one with no binary gives
 * an empty `out->binary`. A spare that repeats the binary takes its place.
 */
kiln_status entry_read(struct request *out, const struct kiln_bundle *bundle,
                       struct kiln_key variant, struct kiln_key target, struct kiln_arena *arena,
                       kiln_error **error);

/* The same for an entry that the bundle was seen to list. If it is not under its key, that is
 * damage. */
kiln_status entry_read_listed(struct request *out, const struct kiln_bundle *bundle,
                              struct kiln_key variant, struct kiln_key target,
                              struct kiln_arena *arena, kiln_error **error);

/* Reports such damage, or an entry whose target the bundle lacks. */
kiln_status entry_misfit(const struct kiln_bundle *bundle, kiln_error **error);

/* Adds what entry_read_listed() gave. The record keeps any field that this Kiln does not know. */
kiln_status entry_copy(struct kiln_writer *writer, const struct kiln_bundle *bundle,
                       const struct request *read, kiln_error **error);

/* The target of a device's entry: the first with a binary, else the first with any, or its own. */
struct kiln_key entry_target(const struct kiln_bundle *bundle, struct kiln_key variant,
                             const struct kiln_device *device);

#endif
