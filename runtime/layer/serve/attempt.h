/* What a build, a compile and a link have in common: from a unit and its devices to an outcome. */
#ifndef KILN_RUNTIME_LAYER_SERVE_ATTEMPT_H
#define KILN_RUNTIME_LAYER_SERVE_ATTEMPT_H

#include "runtime/core/resolve/resolve.h"
#include "runtime/layer/serve/outcome.h"

/* The caller sets the first five. */
struct kiln_attempt {
    uint64_t start; /* kiln_system_nanoseconds() */
    struct kiln_keyed *keyed;
    const char *options; /* as the application gave them */
    struct kiln_device_ids devices;
    bool may_replay_failure; /* a stored failure would leave the program as the driver's does */

    struct kiln_arena arena;
    struct kiln_outcome *next;
    struct kiln_lookup_result result;
    struct kiln_hits hits; /* of the devices that were looked up */
    bool blameless;        /* as in struct kiln_load */
};

/*
 * Makes `next`: this build's devices, then those that keep their build of `previous`, which may be
 * NULL. False when memory runs out, now or for `keyed`.
 */
bool kiln_attempt_plan(struct kiln_attempt *attempt, const struct kiln_outcome *previous);

/* Sets the result. On a hit `next` stands in for `original`, unless the hit is a failure. */
void kiln_attempt_resolve(struct kiln_attempt *attempt, cl_context context, cl_program original);

/* After the driver has given `code`. `program` is NULL if it cannot be read back. */
void kiln_attempt_store(const struct kiln_attempt *attempt, cl_program program, cl_int code);

/* Counts and logs it. `program` is as above, or NULL. `code` is what the application gets. */
void kiln_attempt_report(const struct kiln_attempt *attempt, cl_program program, cl_int code);

void kiln_attempt_release(struct kiln_attempt *attempt);

/* Counts and logs a build that was not tried, and that the driver made or strict mode refused. */
void kiln_report_unkeyable(const char *detail, kiln_status status);

#endif
