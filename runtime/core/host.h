/*
 * All that the core knows of what is above it: one table of optional functions. libkiln links the
 * one in runtime/host/, and the core alone has an empty one. Each comment says what holds without.
 */
#ifndef KILN_RUNTIME_CORE_HOST_H
#define KILN_RUNTIME_CORE_HOST_H

#include "runtime/core/catalog/wanted.h"

#include <CL/cl_icd.h>
#include <kiln/kiln.h>

struct kiln_bundle;
struct kiln_catalog;
struct kiln_device;
struct kiln_driver_handlers;
struct kiln_hit;
struct kiln_hits;
struct kiln_lookup;
struct kiln_lookup_result;
struct kiln_module;
struct kiln_resolver;

struct kiln_host {
    /* Keys source text with its headers. Without it, a text that needs the flattener is a miss. */
    kiln_status (*key_text)(struct kiln_wanted *out, const char *source, const char *options,
                            struct kiln_dialect dialect, struct kiln_arena *arena,
                            kiln_error **error);

    /* What to hand a driver for a flattened text that has no plan. Without it, the text itself. */
    const char *(*driver_text)(struct kiln_bytes flattened, const char *options,
                               struct kiln_arena *arena);

    /* Lets the files under the kernel path win. Without it, no kernel path can be set. */
    kiln_status (*read_kernel_path)(struct kiln_wanted *wanted, const struct kiln_catalog *catalog,
                                    bool bundled, kiln_error **error);

    /* Reads an entry of the machine's builds. Without it, they are not searched. */
    kiln_status (*read_machine)(const struct kiln_bundle **out, const char **changed,
                                struct kiln_key entry, const struct kiln_device *device,
                                struct kiln_arena *keep, kiln_error **error);

    /* A file of the driver that makes a learned entry of format 1 stale. The core reads none. */
    const char *(*learned_changed_file)(const struct kiln_bundle *entry,
                                        const struct kiln_device *device, struct kiln_arena *arena);

    /* Adds to the reason for a miss what the nearest variant and the machine's builds show. */
    void (*explain_more)(struct kiln_lookup_result *result, const struct kiln_resolver *resolver,
                         const struct kiln_lookup *lookup, const struct kiln_hit *hit,
                         struct kiln_arena *arena);

    /*
     * These add the application and the kernels to a line of the log, and to a new entry of the
     * local cache. `program` is NULL unless it is built, and `wanted` may be NULL.
     */
    void (*note_in_log)(struct kiln_buffer *line, const cl_icd_dispatch *cl, cl_program program,
                        const struct kiln_wanted *wanted);
    void (*note_in_entry)(struct kiln_variant *variant, const cl_icd_dispatch *cl,
                          cl_program program, struct kiln_arena *arena);

    /* Counts a build that has ended, for `kiln status`. */
    void (*count)(const struct kiln_resolver *resolver, const kiln_report *report,
                  kiln_status status, const struct kiln_wanted *wanted,
                  const struct kiln_hits *hits);

    /* One for each of enum kiln_driver. Without them a driver gets its binary as it is. */
    const struct kiln_driver_handlers *drivers;

    /* A loader that the process has under any name, or NULL. Without it, only known names count. */
    struct kiln_module *(*opencl_library)(void);

    /* Tells `kiln record` which variant a program is. Returns whether it listened. */
    bool (*tell_recorder)(cl_program program, const struct kiln_wanted *wanted,
                          const char *options);

    /* For the host's own threads: as a runtime closes, and for each one in the child of a fork().
     */
    void (*closing)(kiln_runtime *runtime);
    void (*forked)(kiln_runtime *runtime);
};

extern const struct kiln_host kiln_host;

#endif
