#include "runtime/layer/learn/launches.h"

#include "runtime/host/drivers/enqueued.h"
#include "runtime/host/fork.h"
#include "runtime/layer/learn/learn.h"
#include "runtime/layer/learn/shapes.h"
#include "runtime/layer/serve/outcome.h"

enum {
    RECENT_BITS = 10
};

static __typeof__(clCreateKernel) *serve_kernel;
static __typeof__(clCreateKernelsInProgram) *serve_kernels;

/*
 * Hashes of launches that have been dealt with, so that a steady one takes no lock. A new kernel
 * may have the handle of an old one, so each starts a new epoch.
 */
static _Atomic uintptr_t recent[1 << RECENT_BITS];
static atomic_uint epoch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kiln_distinct seen;

/* To forget them only repeats requests. */
static void free_lock(void)
{
    if (kiln_lock_reset(&lock))
        seen = (struct kiln_distinct){0};
}

/* Its traits, if it is in the local cache or on its way there, and has launches to learn. */
static const struct kiln_traits *learns_launches(const struct kiln_outcome *outcome,
                                                 const struct kiln_built *built)
{
    if (!built->device.target.platform_name ||
        (outcome->kind != KILN_OUTCOME_NATIVE && !built->cached))
        return NULL;
    const struct kiln_traits *traits = kiln_traits_of(&built->device.target);
    return kiln_handlers_of(&built->device.target)->watch_launches ? traits : NULL;
}

/*
 * Goes by the shape that the driver will run. For one that it has run it may need no file, and then
 * the program may have forbidden the use of any.
 */
static void consider(const struct kiln_built *built, const struct kiln_launch *launch,
                     const struct kiln_enqueued *call, const struct kiln_traits *traits)
{
    struct kiln_launch as_run = *launch;
    size_t chosen[3];
    if (!call->local && call->choose_local(chosen, call, built->device.id))
        kiln_launch_of(&as_run, call->dimensions, call->offset, call->global, chosen);
    as_run.kernel = launch->kernel;
    const struct kiln_key entry = kiln_entry_key(built->variant, built->device.key);
    pthread_mutex_lock(&lock);
    const bool new_here = kiln_shape_add(&seen, entry, &as_run, traits);
    pthread_mutex_unlock(&lock);
    if (new_here && !kiln_shape_is_baked(launch, built->entry.baked, traits))
        kiln_learn_launch(&built->device, built->variant, launch);
}

static void attribute(const struct kiln_enqueued *call, struct kiln_launch launch)
{
    struct kiln_arena arena = {0};
    struct kiln_object *kernel = kiln_kernel_find(call->kernel);
    struct kiln_outcome *outcome = kernel ? kiln_outcome_of(kernel->program) : NULL;
    for (size_t i = 0; outcome && i < outcome->built.count; i++) {
        const struct kiln_built *built = &outcome->built.items[i];
        const struct kiln_traits *traits = learns_launches(outcome, built);
        if (traits && (launch.kernel = kiln_kernel_name_of(call->kernel, &arena)))
            consider(built, &launch, call, traits);
    }
    kiln_outcome_drop(outcome);
    kiln_object_drop(kernel);
    kiln_arena_release(&arena);
}

static bool is_recent(const struct kiln_enqueued *launch)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = ((uintptr_t)launch->kernel * golden_ratio + epoch) * golden_ratio;
    hash = (hash ^ launch->hash) * golden_ratio;
    _Atomic uintptr_t *slot = &recent[hash >> (64 - RECENT_BITS)];
    if (atomic_load_explicit(slot, memory_order_relaxed) == (uintptr_t)hash)
        return true;
    atomic_store_explicit(slot, (uintptr_t)hash, memory_order_relaxed);
    return false;
}

static void notice(const struct kiln_enqueued *call)
{
    struct kiln_launch launch;
    if (!is_recent(call) &&
        kiln_launch_of(&launch, call->dimensions, call->offset, call->global, call->local))
        attribute(call, launch);
}

static void watch(cl_program program)
{
    static _Atomic(cl_device_id)
        watched; /* the last: some programs make a kernel for each launch */
    struct kiln_outcome *outcome = kiln_outcome_of_program(program);
    for (size_t i = 0; outcome && kiln_learn_is_on() && i < outcome->built.count; i++) {
        const struct kiln_built *built = &outcome->built.items[i];
        const struct kiln_traits *traits = learns_launches(outcome, built);
        if (!traits)
            continue;
        epoch++;
        const struct kiln_driver_handlers *handlers = kiln_handlers_of(&built->device.target);
        if (watched != built->device.id && handlers->watch_launches)
            handlers->watch_launches(&kiln_next, built->device.id, notice);
        watched = built->device.id;
    }
    kiln_outcome_drop(outcome);
}

static cl_kernel CL_API_CALL create_kernel(cl_program program, const char *name,
                                           cl_int *errcode_ret)
{
    cl_kernel kernel = serve_kernel(program, name, errcode_ret);
    if (kernel)
        watch(program);
    return kernel;
}

static cl_int CL_API_CALL create_kernels(cl_program program, cl_uint room, cl_kernel *kernels,
                                         cl_uint *count_ret)
{
    const cl_int code = serve_kernels(program, room, kernels, count_ret);
    if (code == CL_SUCCESS && kernels)
        watch(program);
    return code;
}

void kiln_learn_hook(cl_icd_dispatch *hooks)
{
    kiln_after_fork(free_lock);
    serve_kernel = hooks->clCreateKernel;
    serve_kernels = hooks->clCreateKernelsInProgram;
    hooks->clCreateKernel = create_kernel;
    hooks->clCreateKernelsInProgram = create_kernels;
}
