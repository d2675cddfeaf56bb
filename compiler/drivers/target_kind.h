/* The kinds of named target: one for each vendor whose compiler builds for a family of devices. */
#ifndef KILN_COMPILER_DRIVERS_TARGET_KIND_H
#define KILN_COMPILER_DRIVERS_TARGET_KIND_H

#include "compiler/worker/session.h"
#include "runtime/core/drivers/traits.h"

/* Any function may be NULL. They run in a worker, and take a name without its prefix. */
struct target_kind {
    const char *prefix; /* "intel", for `intel:NAME` */
    enum kiln_driver driver;
    const char *needs;   /* what builds for it, as in "it needs ..." */
    const char *package; /* Debian's package that has that */
    const char *limit;   /* why a name that exists elsewhere may be missing here */
    const char *detail;  /* a name that has this after its prefix fits only a pattern that has it */

    /* The names, if each needs a process of its own in which `choose` has set the environment. */
    const char *const *names;
    void (*choose)(const char *name);

    /* The first word of a source or its options that the compiler and a device read differently. */
    const char *(*doubt)(const struct session *session, const char *text, struct kiln_arena *arena);

    /* The same for what shows only in a binary. */
    const char *(*doubt_binary)(struct kiln_bytes binary, const char *architecture,
                                struct kiln_arena *arena);

    /* Extensions that some of a family's devices have. `doubt` must name them. */
    const char *const *open_extensions;

    /* ---- For a compiler that is an OpenCL driver ---- */

    cl_context_properties offline; /* the property that adds devices that are not here, or 0 */

    /* Whether an architecture is offered under this name; or with NULL, under its own. */
    bool (*offers)(const char *name, const char *architecture);

    /* Why a binary is not code for this architecture, if the driver itself would not say. */
    const char *(*inspect)(struct kiln_bytes binary, const char *architecture,
                           struct kiln_arena *arena);

    /* ---- For one that a preloaded library tells of a device. It has all three. ---- */

    /*
     * Runs in the command. Starting the driver for a name takes seconds, so these have only a name
     * and an architecture, and a worker describes those that are wanted.
     */
    struct devices (*known)(struct kiln_arena *arena);

    /* Runs in the command: the variables, as NAME=value, that start a worker with that library. */
    struct kiln_texts (*shim)(const char *name, struct kiln_arena *arena);

    /* Why the first of the driver's devices cannot build for the name, or NULL. */
    const char *(*why_not)(const char *name, struct found_devices builders,
                           struct kiln_arena *arena);

    /* ---- For one that is a program. The first two return NULL, or else why they failed. ---- */

    /* Lists its families, or with a name that one, and which of `extensions` it has. */
    const char *(*list)(struct devices *out, const struct session *session, const char *name,
                        struct kiln_texts extensions, struct kiln_arena *arena);
    const char *(*open)(struct session *session, const char *name);
    void (*compile)(struct reply *reply, const struct session *session, const char *name,
                    const struct kiln_unit *unit, struct kiln_arena *arena);

    /* Answers a REQUEST_DIAGNOSE, whether or not `open` has been called. */
    void (*diagnose)(struct reply *reply, struct session *session, const char *name,
                     const struct kiln_unit *unit, struct kiln_arena *arena);
};

extern const struct target_kind amd_targets, intel_targets, mesa_targets, nvidia_targets,
    pocl_targets;

enum {
    TARGET_KIND_COUNT = 5
};

extern const struct target_kind *const target_kinds[TARGET_KIND_COUNT];

/* The kind that a full name starts with, or NULL. */
const struct target_kind *target_kind_of(const char *name);

/* The variables that a worker for a full name must start with. The name may be NULL. */
struct kiln_texts target_variables(const char *name, struct kiln_arena *arena);

/* The family of a device as a target to build for, under the name `PREFIX:name`. */
struct device target_of_device(const struct target_kind *kind, const char *name,
                               const struct kiln_device *device, struct kiln_arena *arena);

/*
 * The first word of `text` that fits one of `patterns` and none of `exceptions`; or else a pattern
 * that its macros could paste together; or NULL. Patterns are shorter than 64 characters.
 */
const char *first_word_among(const char *text, const char *const *patterns,
                             const char *const *exceptions, struct kiln_arena *arena);

#endif
