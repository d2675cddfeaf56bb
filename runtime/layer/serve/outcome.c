#include "runtime/layer/serve/outcome.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t served_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, kiln_outcome) served;

static void destroy(struct kiln_shared *self)
{
    struct kiln_outcome *outcome = (struct kiln_outcome *)self;
    if (outcome->kind == KILN_OUTCOME_SERVED) {
        pthread_mutex_lock(&served_lock);
        LIST_REMOVE(outcome, siblings);
        pthread_mutex_unlock(&served_lock);
        kiln_next.clReleaseProgram(outcome->twin);
        kiln_next.clReleaseProgram(outcome->original);
    }
    kiln_outcome_drop(outcome->kept);
    kiln_arena_release(&outcome->arena);
    free(outcome);
}

struct kiln_outcome *kiln_outcome_new(enum kiln_outcome_kind kind, size_t devices)
{
    struct kiln_outcome *outcome = malloc(sizeof *outcome);
    if (!outcome)
        return NULL;
    *outcome = (struct kiln_outcome){.shared = {1, destroy}, .kind = kind};
    outcome->built.items = kiln_arena_array(&outcome->arena, devices, sizeof *outcome->built.items);
    if (outcome->built.items)
        return outcome;
    free(outcome);
    return NULL;
}

void kiln_outcome_serve(struct kiln_outcome *outcome, cl_context context, cl_program original,
                        cl_program twin)
{
    /* The twin's kernels do not keep the original alive, and CL_KERNEL_PROGRAM must return it. */
    kiln_next.clRetainProgram(original);
    outcome->kind = KILN_OUTCOME_SERVED;
    outcome->context = context;
    outcome->original = original;
    outcome->twin = twin;
    pthread_mutex_lock(&served_lock);
    LIST_INSERT_HEAD(&served, outcome, siblings);
    pthread_mutex_unlock(&served_lock);
}

struct kiln_outcome *kiln_last_outcome_of(const struct kiln_object *object)
{
    return (struct kiln_outcome *)kiln_object_note(object);
}

struct kiln_outcome *kiln_outcome_of(const struct kiln_object *object)
{
    struct kiln_outcome *last = kiln_last_outcome_of(object), *kept = last ? last->kept : NULL;
    if (!kept)
        return last;
    kiln_shared_hold(&kept->shared);
    kiln_outcome_drop(last);
    return kept;
}

static struct kiln_outcome *outcome_of_held(struct kiln_object *object)
{
    struct kiln_outcome *outcome = kiln_outcome_of(object);
    kiln_object_drop(object);
    return outcome;
}

struct kiln_outcome *kiln_outcome_of_program(cl_program program)
{
    return outcome_of_held(kiln_program_find(program));
}

struct kiln_outcome *kiln_outcome_of_kernel(cl_kernel kernel)
{
    return outcome_of_held(kiln_kernel_find(kernel));
}

void kiln_outcome_drop(struct kiln_outcome *outcome)
{
    kiln_shared_drop(outcome ? &outcome->shared : NULL);
}

bool kiln_outcome_is(const struct kiln_outcome *outcome, enum kiln_outcome_kind kind)
{
    return outcome && outcome->kind == kind;
}

const struct kiln_built *kiln_outcome_on(const struct kiln_outcome *outcome, cl_device_id device)
{
    for (size_t i = 0; outcome && i < outcome->built.count; i++)
        if (outcome->built.items[i].device.id == device)
            return &outcome->built.items[i];
    return NULL;
}

cl_uint kiln_twins_in(cl_context context)
{
    cl_uint count = 0;
    pthread_mutex_lock(&served_lock);
    for (struct kiln_outcome *at = LIST_FIRST(&served); at; at = LIST_NEXT(at, siblings))
        count += at->context == context;
    pthread_mutex_unlock(&served_lock);
    return count;
}
