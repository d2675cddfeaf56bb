/* The places that resolving searches, and the settings that it follows. */
#ifndef KILN_RUNTIME_CORE_RESOLVE_RESOLVER_H
#define KILN_RUNTIME_CORE_RESOLVE_RESOLVER_H

#include "runtime/core/local/folder.h"
#include "runtime/core/opencl/target.h"

#include <kiln/kiln.h>

struct kiln_miss;
struct kiln_wanted;

/* Read-only once its bundles are added, so threads may share it. */
struct kiln_resolver {
    const cl_icd_dispatch *cl;
    uint64_t flags;                            /* enum kiln_flag; STRICT is cleared by DISABLE */
    void (*log)(void *user, const char *line); /* or NULL for standard error */
    void *user;
    struct kiln_bundle **bundles;
    size_t bundle_count;
    kiln_error *skipped;     /* why the first bundle that would not open did not, or NULL */
    bool machine;            /* whether the machine's builds are searched, after the bundles */
    struct kiln_local local; /* searched last */
    long filters; /* kiln_system_filter_count() when it was turned on: under any other, nothing is
                     stored */
    void (*learn)(const struct kiln_miss *miss); /* takes what would be stored there, or NULL */
    bool (*may_learn)(
        const struct kiln_device *device); /* with it: whether it may write just now */
};

/* Adds the environment's flags to `flags`, and takes the local cache from it. */
void kiln_resolver_init(struct kiln_resolver *resolver, const cl_icd_dispatch *cl, uint64_t flags);
void kiln_resolver_release(struct kiln_resolver *resolver);

/* Takes the bundle, even on failure. */
kiln_status kiln_resolver_add(struct kiln_resolver *resolver, struct kiln_bundle *bundle,
                              kiln_error **error);

/* Adds a bundle, or each of a folder, and passes over those that do not open. False: no memory. */
bool kiln_resolver_add_path(struct kiln_resolver *resolver, const char *path);

/* Adds each path in KILN_BUNDLE. Fails if it names some and none opens. */
kiln_status kiln_resolver_add_listed(struct kiln_resolver *resolver, kiln_error **error);

/* Adds the bundle in `memory` unless that is NULL, and else takes `path` as kiln_open() does. */
kiln_status kiln_resolver_add_given(struct kiln_resolver *resolver, const char *path,
                                    const struct kiln_bytes *memory, kiln_error **error);

kiln_status kiln_resolver_add_part(struct kiln_resolver *resolver,
                                   const struct kiln_file_part *part, kiln_error **error);

/* Adds the bundles of kiln_options, and passes over those that do not open. False: no memory. */
bool kiln_resolver_add_specs(struct kiln_resolver *resolver, const kiln_bundle_spec *specs,
                             size_t count);

/* Joins two texts to one line of the log, if logging is on. */
void kiln_resolver_say(const struct kiln_resolver *resolver, const char *start, const char *rest);

/* Whether no bundle has the text with this key, and one was built with --no-source. */
bool kiln_resolver_withholds(const struct kiln_resolver *resolver, struct kiln_key text);

#endif
