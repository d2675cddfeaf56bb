/*
 * The machine's builds, which `kiln update` makes of the installed bundles. An index leads from an
 * entry's key to the one file that has it, so a lookup costs the same however many there are.
 */
#ifndef KILN_RUNTIME_HOST_MACHINE_H
#define KILN_RUNTIME_HOST_MACHINE_H

#include "cache/bundle/bundle.h"
#include "cache/file.h"
#include "cache/system.h"
#include "runtime/core/opencl/device.h"

#define KILN_MACHINE_FOLDER "/var/cache/kiln"
#define KILN_MACHINE_INDEX KILN_MACHINE_FOLDER "/index"

/* The index has a bundle's layout, with these sections. The comments give the key, then the blob.
 */
#define KILN_MACHINE_PLACES KILN_TAG('M', 'E', 'N', 'T')  /* entry key: kiln_machine_place */
#define KILN_MACHINE_TARGETS KILN_TAG('M', 'T', 'G', 'T') /* see below: kiln_target */
#define KILN_MACHINE_STAMPS KILN_TAG('M', 'D', 'R', 'V')  /* `stamps`: kiln_old_stamps */
#define KILN_MACHINE_STATE KILN_TAG('M', 'S', 'T', 'A')   /* zero: what only the command reads */

struct kiln_machine_place {
    const char *file;       /* a bundle in the folder */
    struct kiln_key stamps; /* zero, unless an earlier release wrote the index */
    uint64_t compile_time;  /* in nanoseconds, as `kiln update` measured it; 0 if not known */
};

extern const struct kiln_schema kiln_machine_place_schema;

/* Whether root alone can have written it. What the machine holds runs in every user's programs. */
static inline bool kiln_machine_trusts(const struct kiln_file_info *info)
{
    return kiln_file_is_safe_for(info, 0);
}

/* Opens a file of the folder, if both are trusted. KILN_ERROR_NOT_FOUND sets no error. */
kiln_status kiln_machine_open(struct kiln_bundle **out, const char *path, kiln_error **error);

/* Where the index has a target: under a key that all builds of its driver share. */
bool kiln_machine_target_key(struct kiln_key *out, const struct kiln_target *target);

/* A file in which the device's driver differs from the one that the index is for, or NULL. */
const char *kiln_machine_changed_file(const struct kiln_device *device, struct kiln_arena *arena);

/*
 * The target most like the device's for which the index has this variant. False if there is none,
 * or if the index has the device's own target, since then the device is not what differs.
 */
bool kiln_machine_other_target(struct kiln_target *out, struct kiln_key variant,
                               const struct kiln_device *device, struct kiln_arena *arena);

/*
 * Reads an entry with its binaries, into a bundle that lives in `keep` and is not to be closed.
 * A target's key in place of an entry's gives the driver's own code for that target.
 * KILN_ERROR_NOT_FOUND sets no error. If that is because an earlier release's index finds the
 * device's driver changed, `*changed` is the file that differs.
 *
 * No file stays open, since the program may close what it did not open, and an update may come.
 */
kiln_status kiln_machine_read(const struct kiln_bundle **out, const char **changed,
                              struct kiln_key entry, const struct kiln_device *device,
                              struct kiln_arena *keep, kiln_error **error);

/* The `compile_time` of what kiln_machine_read() gave. */
uint64_t kiln_machine_compile_time(const struct kiln_bundle *entry);

#endif
