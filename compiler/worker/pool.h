/*
 * Runs requests in worker processes, so that a driver that crashes or hangs costs one task. A
 * worker serves one kind of request for one target, with a driver cache of its own: what checks a
 * binary never compiled it. It loads only its target's driver, and starts with what that driver
 * compiled for itself when the target was listed.
 */
#ifndef KILN_COMPILER_WORKER_POOL_H
#define KILN_COMPILER_WORKER_POOL_H

#include "compiler/drivers/vendors.h"
#include "compiler/worker/messages.h"

struct task {
    struct request request;       /* what it points to may go once the task has started */
    const char *cache;            /* a driver cache that outlives the task, or NULL */
    struct vendor_choice vendors; /* the drivers whose devices a REQUEST_DEVICES lists */
    struct kiln_arena arena;      /* holds the reply; the caller releases it */

    struct reply reply; /* a crash or a timeout is a `problem` too, with the driver's last words */
    bool crashed;
    bool first;     /* its worker was new, so `seconds` includes starting the driver */
    double seconds; /* for REQUEST_MEASURE, from the start of its process to the end */
};

struct pool_settings {
    unsigned jobs;      /* the most workers of one kind to keep */
    unsigned timeout;   /* in seconds, for one task; 0 for none */
    const char *folder; /* where driver caches go, unless it is noexec; NULL for TMPDIR */
};

struct pool;

/* Interrupts are held until the pool is freed. */
kiln_status pool_create(struct pool **out, struct pool_settings settings, kiln_error **error);

/* Ends the workers, and removes their files. Accepts NULL. */
void pool_free(struct pool *pool);

/* Has the listing of devices start from this, not from the user's: see drivers/start_code.h. */
void pool_give_start_code(struct pool *pool, struct kiln_bytes item);

/*
 * Lets a worker that has listed a target go on to its REQUEST_DIAGNOSE, so that the driver starts
 * only once. That fills the cache which other workers start from, so the pool then suits no build.
 */
void pool_keep_listers(struct pool *pool);

/* A private folder, removed with the pool. */
const char *pool_scratch(const struct pool *pool);

/* Starts a task now: on an idle worker if one fits, else on a new one. */
void pool_start(struct pool *pool, struct task *task);

/* The next task to end. NULL if none is running, or if the command has been interrupted. */
struct task *pool_wait(struct pool *pool);

/* Both, when no other task is running. An interruption is a `problem`. */
void pool_run(struct pool *pool, struct task *task);

#endif
