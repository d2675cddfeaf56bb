/* Turns a variant key into a built program, from binaries alone. libkiln and the layer share it. */
#ifndef KILN_RUNTIME_RESOLVER_H
#define KILN_RUNTIME_RESOLVER_H

#include "cache/local.h"
#include "runtime/target.h"

#include <kiln/kiln.h>

/* Read-only once its bundles are added, so threads may share it. */
struct kiln_resolver {
    const cl_icd_dispatch *cl;
    uint64_t flags; /* enum kiln_flag; STRICT is cleared by DISABLE */
    struct kiln_bundle **bundles;
    size_t bundle_count;
    kiln_error *skipped;     /* why the first bundle that would not open did not, or NULL */
    struct kiln_local local; /* searched after the bundles */
};

/* Adds the environment's flags to `flags`, and takes the local cache from it. */
void kiln_resolver_init(struct kiln_resolver *resolver, const cl_icd_dispatch *cl, uint64_t flags);
void kiln_resolver_release(struct kiln_resolver *resolver);

/* Takes the bundle, even on failure. */
kiln_status kiln_resolver_add(struct kiln_resolver *resolver, struct kiln_bundle *bundle,
                              kiln_error **error);

/* Adds the bundles in KILN_BUNDLE. Fails if it names some and none opens. */
kiln_status kiln_resolver_add_listed(struct kiln_resolver *resolver, kiln_error **error);

/* Where one device's binary came from. Starts zeroed; a second load goes on to the next binary. */
struct kiln_hit {
    const struct kiln_device *device;
    const struct kiln_bundle *bundle;
    struct kiln_bytes binary;         /* in the arena of the load that found it */
    const struct kiln_bundle *cached; /* the local cache's entry, once it has been read */
    size_t tried;                     /* how many places have been looked in */
};

struct kiln_load {
    /* The question */
    cl_context context;
    struct kiln_hit *hits; /* one for each device to build for, with `device` set */
    cl_uint hit_count;
    struct kiln_key variant;
    const char *program_name; /* or "" */
    const char *options;      /* for the driver */
    const char *kernel_name;  /* the kernel that proves the binary, or NULL for all of them */
    struct kiln_arena
        *keep; /* where a hit's bundle lives if it is cached; NULL: the call's arena */

    /* The answer: a program and its origin, or else a reason and its detail */
    cl_program program;
    cl_kernel kernel; /* of `kernel_name`, if the program has it; the caller's to release */
    kiln_origin origin;
    kiln_reason reason;
    const char *detail;
};

/* Fails only with KILN_ERROR_MEMORY, and sets no error. */
kiln_status kiln_resolver_load(struct kiln_load *load, const struct kiln_resolver *resolver,
                               struct kiln_arena *arena);

/* Whether `code` from clCreateKernel() only means that the source has no such kernel either. */
bool kiln_hit_lacks_kernel(const struct kiln_hit *hit, struct kiln_key variant,
                           const char *kernel_name, cl_int code);

/* Writes the line for one hit or miss, if logging is on. `status` is how the build ended. */
void kiln_resolver_log(const struct kiln_resolver *resolver, const kiln_report *report,
                       kiln_status status);

#endif
