#include "runtime/tensor/window.h"

static bool follows_run(kiln_span span)
{
    return !span.start && !span.end && !span.step;
}

kiln_status kiln_window_check(const kiln_window *window, bool may_follow, kiln_error **error)
{
    for (size_t d = 0; d < KILN_MAX_DIMENSIONS; d++) {
        const kiln_span span = window->spans[d];
        if ((span.start > span.end || !span.step) && !(may_follow && follows_run(span)))
            return KILN_FAIL(error, KILN_ERROR_WINDOW,
                             "the window runs from %zu to %zu in steps of %zu in dimension %zu: it "
                             "needs start <= end and step >= 1",
                             span.start, span.end, span.step, d);
    }
    return KILN_OK;
}

kiln_status kiln_window_check_part(const kiln_window *window, const kiln_window *whole,
                                   kiln_error **error)
{
    for (size_t d = 0; d < KILN_MAX_DIMENSIONS; d++) {
        const kiln_span span = window->spans[d], most = whole->spans[d];
        if (span.start < most.start || span.end > most.end || span.step != most.step)
            return KILN_FAIL(error, KILN_ERROR_WINDOW,
                             "in dimension %zu the window must lie within %zu to %zu, with a step "
                             "of %zu: cut it from kiln_op_get_window()",
                             d, most.start, most.end, most.step);
    }
    return KILN_OK;
}

bool kiln_window_is_empty(const kiln_window *window)
{
    for (size_t d = 0; d < KILN_MAX_DIMENSIONS; d++)
        if (window->spans[d].start == window->spans[d].end)
            return true;
    return false;
}

size_t kiln_span_steps(kiln_span span)
{
    return span.start == span.end ? 0 : (span.end - span.start - 1) / span.step + 1;
}

bool kiln_window_next_slice(size_t slice[KILN_MAX_DIMENSIONS], const kiln_window *window)
{
    for (size_t d = KILN_GRID_DIMENSIONS; d < KILN_MAX_DIMENSIONS; d++) {
        if (++slice[d] < kiln_span_steps(window->spans[d]))
            return true;
        slice[d] = 0;
    }
    return false;
}

kiln_status kiln_window_place(struct kiln_placement *out, const kiln_tensor_info *info,
                              cl_uint dimensions, const kiln_window *own, const kiln_window *run,
                              kiln_error **error)
{
    *out = (struct kiln_placement){.offset = info->offset};
    size_t travel = 0; /* from the first slice to the last */
    for (size_t d = 0; d < KILN_MAX_DIMENSIONS; d++) {
        const bool follows = follows_run(own->spans[d]);
        const kiln_span span = follows ? run->spans[d] : own->spans[d];
        const size_t stride = info->strides[d];
        if (info->shape[d] == 1 && span.end > 1)
            continue; /* broadcast */
        if (span.end > info->shape[d])
            return KILN_FAIL(error, KILN_ERROR_BOUNDS,
                             "the window ends at %zu in dimension %zu, where a tensor has size %zu",
                             span.end, d, info->shape[d]);
        if (d < dimensions && (__builtin_mul_overflow(stride, span.step, &out->steps[d]) ||
                               __builtin_mul_overflow(stride, 1, &out->strides[d])))
            return KILN_FAIL(error, KILN_ERROR_LIMIT,
                             "%zu strides of %zu bytes, in dimension %zu, do not fit in a uint",
                             span.step, stride, d);
        out->offset += span.start * stride;
        if (follows && d >= KILN_GRID_DIMENSIONS && kiln_span_steps(span) > 1) {
            out->moves[d] = span.step * stride;
            travel += (kiln_span_steps(span) - 1) * out->moves[d];
        }
    }
    if (out->offset + travel > CL_UINT_MAX)
        return KILN_FAIL(error, KILN_ERROR_LIMIT, "an offset of %zu bytes does not fit in a uint",
                         out->offset + travel);
    return KILN_OK;
}

cl_uint kiln_placement_offset(const struct kiln_placement *placement,
                              const size_t slice[KILN_MAX_DIMENSIONS])
{
    size_t offset = placement->offset;
    for (size_t d = KILN_GRID_DIMENSIONS; d < KILN_MAX_DIMENSIONS; d++)
        offset += slice[d] * placement->moves[d];
    return (cl_uint)offset;
}
