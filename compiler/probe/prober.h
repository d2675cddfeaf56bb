/*
 * Proving on a device that a form of binary gives what its source gives. A probe is a tiny program
 * with the features of the real one. One worker launches it from source. Another compiles and
 * finishes it, as it does any variant. Then a new worker, with an empty driver cache, resolves,
 * loads and launches that binary as a program would; and another its spare. All must agree.
 *
 * The probes share a pool with the caller's own tasks, so the caller starts and collects them.
 */
#ifndef KILN_COMPILER_PROBE_PROBER_H
#define KILN_COMPILER_PROBE_PROBER_H

#include "compiler/probe/passed.h"
#include "compiler/worker/pool.h"

struct probe_question {
    const struct device *device;
    uint32_t features; /* from probe_features() */
    enum finishing finishing;
    bool stripped; /* as for --no-source */
};

/* The texts last as long as the prober. With neither, the form is proven. */
struct probe_answer {
    bool known;
    const char *problem;  /* why this form must not be stored, or NULL */
    bool crashed;         /* that was a crash or a timeout, which may not happen again */
    bool untried;         /* that was the machine's fault, such as a full disk */
    const char *unproven; /* why nothing could be compared, or NULL */
};

/* Starts zeroed but for the first two. */
struct prober {
    struct pool *pool;
    bool remembers; /* whether a probe that passed in an earlier run counts */
    unsigned running;
    struct kiln_arena arena;
    struct passed passed;
    struct {
        struct probe **items;
        size_t count;
    } probes;
};

/* The answer so far. The first time, that plans the probe. */
struct probe_answer prober_ask(struct prober *prober, struct probe_question question);

/* Starts one task of a planned probe. False if none is ready. */
bool prober_start_task(struct prober *prober);

/* Takes a task that has ended. False if it is not a probe's. */
bool prober_collect(struct prober *prober, const struct task *task);

/* With tasks still running, only free the pool afterwards. */
void prober_release(struct prober *prober);

#endif
