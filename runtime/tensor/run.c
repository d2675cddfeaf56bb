/* Running an op over a window. All that can be refused is refused before the first launch. */
#include "runtime/tensor/op.h"

#include "runtime/loader.h"

static bool has_binding(const kiln_op *op, enum kiln_binding_kind kind)
{
    KILN_EACH (const struct kiln_binding, binding, op->bindings)
        if (binding->kind == kind)
            return true;
    return false;
}

static kiln_status place_arguments(kiln_op *op, const kiln_window *window, kiln_error **error)
{
    for (cl_uint index = 0; index < op->bindings.count; index += op->bindings.items[index].width) {
        struct kiln_binding *binding = &op->bindings.items[index];
        if (binding->kind == KILN_BINDING_NONE)
            return KILN_FAIL(error, KILN_ERROR_ARGUMENT, "argument %u of %s is not bound", index,
                             op->profile.name);
        cl_mem buffer = kiln_binding_buffer(binding);
        if (buffer && kiln_is_mapped(op->context, buffer))
            return KILN_FAIL(error, KILN_ERROR_IN_USE,
                             "the buffer of argument %u of %s is mapped: unmap every view of it",
                             index, op->profile.name);
        kiln_status status = KILN_OK;
        if (binding->tensor)
            status = kiln_window_place(&binding->placement, &binding->tensor->info,
                                       binding->dimensions, &binding->window, window, error);
        if (status == KILN_OK)
            status = kiln_op_set_arguments(op, index, binding, window, error);
        if (status != KILN_OK)
            return status;
    }
    return KILN_OK;
}

static struct kiln_size default_local(const kiln_op *op, bool guarded)
{
    if (op->has_local)
        return op->local;
    if (op->profile.required.at[0] || !guarded)
        return op->profile.required;
    struct kiln_size local = {{KILN_LOCAL_X, KILN_LOCAL_Y, 1}};
    while (!kiln_profile_accepts(&op->profile, local) && local.at[0] > 1)
        local.at[local.at[1] > 1 ? 1 : 0] /= 2;
    return local;
}

static kiln_status make_grid(struct kiln_grid *out, const kiln_op *op, const kiln_window *window,
                             kiln_error **error)
{
    const bool guarded = has_binding(op, KILN_BINDING_EXTENT);
    out->local = default_local(op, guarded);
    for (size_t d = 0; d < KILN_GRID_DIMENSIONS; d++) {
        const kiln_span span = window->spans[d];
        const size_t group = out->local.at[d] ? out->local.at[d] : 1;
        const size_t steps = kiln_span_steps(span), spare = (group - steps % group) % group;
        if (!guarded && (spare || (span.end - span.start) % span.step))
            return KILN_FAIL(error, KILN_ERROR_WINDOW,
                             "%zu elements in dimension %zu are not a whole number of work-groups "
                             "of %zu steps of %zu, and %s has no extent to guard its edges with",
                             span.end - span.start, d, group, span.step, op->profile.name);
        /* A kernel compares its position, as a uint, with the extent: it must not wrap. */
        cl_uint reach;
        if (__builtin_add_overflow(steps, spare, &out->global.at[d]) ||
            (guarded && __builtin_mul_overflow(out->global.at[d], span.step, &reach)))
            return KILN_FAIL(error, KILN_ERROR_LIMIT,
                             "the window's extent in dimension %zu does not fit in a uint", d);
    }
    return KILN_OK;
}

static kiln_status find_tuned(struct kiln_size *local, const kiln_op *op,
                              const struct kiln_grid *grid, struct kiln_arena *arena,
                              kiln_error **error)
{
    kiln_context *context = op->context;
    cl_mem *buffers = kiln_arena_array(arena, op->bindings.count, sizeof *buffers);
    if (!buffers)
        return KILN_FAIL_MEMORY(error);
    for (size_t i = 0; i < op->bindings.count; i++)
        buffers[i] = kiln_binding_buffer(&op->bindings.items[i]);
    const struct kiln_trial trial = {.queue = context->session.queue,
                                     .kernel = op->kernel,
                                     .profile = &op->profile,
                                     .buffers = buffers,
                                     .dimensions = KILN_GRID_DIMENSIONS,
                                     .grid = *grid};
    return kiln_autotuner_choose(local, context->tuner, context->session.runtime,
                                 context->session.device, &trial, op->has_local, error);
}

static kiln_status choose_local(kiln_op *op, const struct kiln_grid *grid, kiln_error **error)
{
    if (kiln_size_equal(grid->global, op->asked.global) &&
        kiln_size_equal(grid->local, op->asked.local))
        return KILN_OK;
    struct kiln_size local = grid->local;
    if (kiln_profile_is_tunable(&op->profile) && !has_binding(op, KILN_BINDING_LOCAL)) {
        struct kiln_arena arena = {0};
        const kiln_status status = find_tuned(&local, op, grid, &arena, error);
        kiln_arena_release(&arena);
        if (status != KILN_OK)
            return status;
    }
    /* A result outlives the driver that it was found on, and the next may allow less. */
    const bool fits =
        kiln_profile_accepts(&op->profile, local) && kiln_size_divides(local, grid->global);
    op->asked = *grid;
    op->chosen = fits ? local : grid->local;
    return KILN_OK;
}

static cl_int move_to_slice(const kiln_op *op, const size_t slice[KILN_MAX_DIMENSIONS])
{
    cl_int code = CL_SUCCESS;
    for (cl_uint index = 0; code == CL_SUCCESS && index < op->bindings.count; index++) {
        const struct kiln_binding *binding = &op->bindings.items[index];
        if (!binding->tensor)
            continue;
        const cl_uint offset = kiln_placement_offset(&binding->placement, slice);
        code = kiln_loader.clSetKernelArg(op->kernel, index + binding->width - 1, sizeof offset,
                                          &offset);
    }
    return code;
}

void kiln_op_forget_time(kiln_op *op)
{
    if (op->first)
        kiln_loader.clReleaseEvent(op->first);
    if (op->last)
        kiln_loader.clReleaseEvent(op->last);
    op->first = op->last = NULL;
}

static kiln_status launch_slices(kiln_op *op, const kiln_window *window, kiln_error **error)
{
    size_t slice[KILN_MAX_DIMENSIONS] = {0};
    for (bool more = true; more;) {
        more = kiln_window_next_slice(slice, window);
        cl_event *event = !op->context->profiling ? NULL
                          : !op->first            ? &op->first
                          : !more                 ? &op->last
                                                  : NULL;
        cl_int code = kiln_loader.clEnqueueNDRangeKernel(
            op->context->session.queue, op->kernel, KILN_GRID_DIMENSIONS, NULL, op->asked.global.at,
            kiln_size_or_null(&op->chosen), 0, NULL, event);
        if (code != CL_SUCCESS)
            return KILN_FAIL_OPENCL(error, code, "clEnqueueNDRangeKernel");
        if (more && (code = move_to_slice(op, slice)) != CL_SUCCESS)
            return KILN_FAIL_OPENCL(error, code, "clSetKernelArg");
    }
    return KILN_OK;
}

kiln_status kiln_op_run(kiln_op *op, const kiln_window *window, kiln_error **error)
{
    if (!KILN_ACCEPT(op, error))
        return KILN_ERROR_ARGUMENT;
    if (!window && !op->simple)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "%s needs a window: it is not bound as a simple kernel", op->profile.name);
    window = window ? window : &op->window;
    kiln_status status = kiln_window_check(window, false, error);
    if (status == KILN_OK)
        status = place_arguments(op, window, error);
    if (status == KILN_OK && op->simple)
        status = kiln_window_check_part(window, &op->window, error);
    const bool empty = kiln_window_is_empty(window);
    struct kiln_grid grid;
    if (status == KILN_OK && !empty)
        status = make_grid(&grid, op, window, error);
    if (status == KILN_OK && !empty)
        status = choose_local(op, &grid, error);
    if (status != KILN_OK)
        return status;
    kiln_op_forget_time(op);
    return empty ? KILN_OK : launch_slices(op, window, error);
}

kiln_status kiln_op_get_time(uint64_t *nanoseconds, kiln_op *op, kiln_error **error)
{
    if (nanoseconds)
        *nanoseconds = 0;
    if (!KILN_ACCEPT(nanoseconds && op, error))
        return KILN_ERROR_ARGUMENT;
    if (!op->context->profiling)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "kiln_op_get_time() needs a context with the profiling option");
    if (!op->first)
        return KILN_OK;
    return kiln_time_events(nanoseconds, op->first, op->last ? op->last : op->first, error);
}
