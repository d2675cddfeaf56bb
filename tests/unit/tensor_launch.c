/* libkiln-tensor: binding, windows and launches, on a real driver. */
#include "runtime/tensor/window.h"
#include "tests/support/seeded.h"
#include "tests/unit/tensor_rig.h"

TENSOR_SUITE(tensor_launch);

static void bind_add(kiln_op *op, kiln_tensor *input, kiln_tensor *output, size_t elements)
{
    cl_uint index;
    rig_ok(kiln_op_bind_simple(op, &index, input, output, elements, NULL, false, &rig_error));
    rig_ok(kiln_op_bind_value(op, &index, &(int){1000000}, sizeof(int), &rig_error));
    cr_assert_eq(index, 20);
}

Test(tensor_launch, a_tensor_is_buffer_strides_steps_and_offset)
{
    kiln_tensor *out = rig_tensor(INTS(10)), *root = rig_tensor(INTS(10, 10, 10, 10));
    kiln_tensor *view = rig_view(root, SIZES(1, 1, 1, 1), SIZES(8, 8, 8, 8));
    const kiln_window own = {{{1, 8, 2}, {2, 8, 3}, {3, 8, 4}, {4, 8, 5}, {0, 1, 1}, {0, 1, 1}}};
    kiln_op *op = rig_op("echo");
    cl_uint index = 0;
    cl_mem buffer;
    kiln_tensor_get_buffer(&buffer, out, NULL);
    kiln_window run = kiln_tensor_get_window(rig_tensor(INTS(1)));
    rig_ok(kiln_op_bind_buffer(op, &index, buffer, &rig_error));
    rig_ok(kiln_op_bind_tensor(op, &index, view, 4, &own, &rig_error));
    cr_assert_eq(index, 11);
    rig_refused(kiln_op_run(op, &run, &rig_error), KILN_ERROR_ARGUMENT, "argument 11 of echo");
    rig_refused(kiln_op_bind_value(op, &index, &(char){1}, 1, &rig_error), KILN_ERROR_ARGUMENT,
                "argument 11 of echo");
    rig_refused(kiln_op_bind_extent(op, &index, &rig_error), KILN_ERROR_ARGUMENT, "echo has 12");
    rig_ok(kiln_op_bind_value(op, &index, &(int){-7}, sizeof(int), &rig_error));
    rig_ok(kiln_op_run(op, &run, &rig_error));
    const int expected[] = {4, 8, 40, 120, 400, 1600, 4000, 20000, 4 * 5432, -7};
    cr_assert_arr_eq(rig_read(out), expected, sizeof expected);

    run.spans[0] = (kiln_span){0, 5, 2};
    rig_refused(kiln_op_run(op, &run, &rig_error), KILN_ERROR_WINDOW, "no extent");
    void *mapped;
    rig_ok(kiln_tensor_map(&mapped, out, NULL, true, &rig_error));
    rig_refused(kiln_op_run(op, &run, &rig_error), KILN_ERROR_IN_USE, "argument 0");
}

static cl_mem part_of(cl_mem buffer, size_t start, size_t size, cl_mem_flags flags)
{
    return clCreateSubBuffer(buffer, flags, CL_BUFFER_CREATE_TYPE_REGION,
                             &(cl_buffer_region){start, size}, NULL);
}

Test(tensor_launch, a_map_covers_the_buffers_that_overlap_it)
{
    kiln_tensor *whole = rig_tensor(INTS(2048)), *other = rig_tensor(INTS(2048)), *halves[2];
    const kiln_tensor_info half = INTS(1024);
    cl_mem buffer;
    kiln_tensor_get_buffer(&buffer, whole, NULL);
    for (size_t i = 0; i < 2; i++) {
        cl_mem part = part_of(buffer, i * 4096, 4096, i ? CL_MEM_HOST_NO_ACCESS : 0);
        rig_ok(kiln_tensor_wrap(&halves[i], rig_context, part, &half, &rig_error));
        clReleaseMemObject(part);
    }
    kiln_op *on_whole = rig_op("add"), *on_half = rig_op("add");
    bind_add(on_whole, other, whole, 1);
    bind_add(on_half, halves[1], halves[1], 1);

    void *mapped;
    rig_refused(kiln_tensor_map(&mapped, halves[1], NULL, true, &rig_error), KILN_ERROR_ARGUMENT,
                "forbid the host");
    rig_ok(kiln_tensor_map(&mapped, halves[0], NULL, true, &rig_error));
    rig_refused(kiln_op_run(on_whole, NULL, &rig_error), KILN_ERROR_IN_USE, "is mapped");
    rig_ok(kiln_op_run(on_half, NULL, &rig_error));
    kiln_tensor_release(halves[0]);
    rig_ok(kiln_tensor_map(&mapped, whole, NULL, true, &rig_error));
    rig_refused(kiln_op_run(on_half, NULL, &rig_error), KILN_ERROR_IN_USE, "is mapped");
    kiln_tensor_release(halves[1]);
}

/* The elements of the window, and no others in all the buffer, are written, from the right place.
 */
static void check_random_launch(kiln_op *op, uint64_t *state)
{
    static const size_t largest[KILN_MAX_DIMENSIONS] = {70, 9, 3, 3, 2, 2};
    kiln_tensor_info info = INTS(1);
    size_t at[KILN_MAX_DIMENSIONS], shape[KILN_MAX_DIMENSIONS];
    kiln_window window;
    for (size_t d = 0; d < KILN_MAX_DIMENSIONS; d++) {
        shape[d] = 1 + seeded_below(state, largest[d]);
        at[d] = seeded_below(state, 2);
        info.shape[d] = at[d] + shape[d] + seeded_below(state, 2);
        const size_t start = seeded_below(state, 2) ? seeded_below(state, shape[d]) : 0;
        window.spans[d] = (kiln_span){start, shape[d] - seeded_below(state, shape[d] - start), 1};
    }
    window.spans[0].step = 1 + seeded_below(state, 5);
    kiln_tensor *output = rig_tensor(info);
    info.padding = (kiln_border){1, 0, 2, 1};
    kiln_tensor *input = rig_tensor(info);
    rig_fill(input, 0, 1);
    rig_fill(output, -1, 0);
    bind_add(op, rig_view(input, at, shape), rig_view(output, at, shape), window.spans[0].step);
    rig_ok(kiln_op_run(op, &window, &rig_error));
    const int *values = rig_read(output);
    for (size_t i = 0, count = rig_count(output); i < count; i++) {
        bool inside = true;
        for (size_t d = 0, rest = i; d < KILN_MAX_DIMENSIONS; rest /= info.shape[d++])
            inside = inside && rest % info.shape[d] >= at[d] + window.spans[d].start &&
                     rest % info.shape[d] < at[d] + window.spans[d].end;
        if (values[i] != (inside ? (int)i + 1000000 : -1))
            cr_assert_fail("element %zu is %d", i, values[i]);
    }
}

Test(tensor_launch, sub_windows_of_odd_views_write_just_their_elements)
{
    kiln_op *op = rig_op("add");
    uint64_t state = 4;
    for (unsigned round = 0; round < 100; round++)
        check_random_launch(op, &state);
}

Test(tensor_launch, borders_are_undefined_or_read_from_around)
{
    kiln_tensor *input = rig_tensor(INTS(7, 5)), *output = rig_tensor(INTS(7, 5));
    const kiln_border border = {1, 1, 1, 1};
    kiln_op *op = rig_op("diagonal");
    rig_fill(input, 0, 1);
    rig_fill(output, -1, 0);
    rig_refused(kiln_op_bind_simple(op, NULL, input, output, 4, &border, false, &rig_error),
                KILN_ERROR_BOUNDS, "padding");
    rig_ok(kiln_op_bind_simple(op, NULL, input, output, 4, &border, true, &rig_error));
    kiln_window window = kiln_tensor_get_window(input);
    window.spans[0].step = 4;
    rig_refused(kiln_op_run(op, &window, &rig_error), KILN_ERROR_WINDOW, "within 1 to 6");
    rig_ok(kiln_op_run(op, NULL, &rig_error));
    const int *values = rig_read(output);
    for (int i = 0; i < 35; i++)
        cr_assert_eq(values[i], i % 7 % 6 && i / 7 % 4 ? 2 * i : -1);

    kiln_tensor *middle = rig_view(input, SIZES(1, 1), SIZES(5, 3)),
                *small = rig_tensor(INTS(5, 3));
    rig_refused(kiln_op_bind_simple(op, NULL, middle, output, 4, &border, false, &rig_error),
                KILN_ERROR_BOUNDS, "input has size 5");
    rig_ok(kiln_op_bind_simple(op, NULL, middle, small, 4, &border, false, &rig_error));
    rig_ok(kiln_op_run(op, NULL, &rig_error));
    cr_assert(rig_read(small)[0] == 16 && rig_read(small)[14] == 52);

    rig_ok(kiln_op_bind_simple(op, NULL, middle, small, 4, &(kiln_border){9, 9, 0, 0}, true,
                               &rig_error));
    rig_ok(kiln_op_run(op, NULL, &rig_error));
    cr_assert_eq(rig_read(small)[0], 16);
}

Test(tensor_launch, sizes_of_one_broadcast)
{
    kiln_tensor *tensors[] = {rig_tensor(INTS(3, 1, 1, 2)), rig_tensor(INTS(1, 2)),
                              rig_tensor(INTS(3, 2, 1, 2))};
    rig_fill(tensors[0], 1, 1);
    rig_fill(tensors[1], 10, 10);
    kiln_op *op = rig_op("sum");
    cl_uint index = 0;
    for (size_t i = 0; i < 3; i++)
        rig_ok(kiln_op_bind_tensor(op, &index, tensors[i], 3, NULL, &rig_error));
    rig_ok(kiln_op_bind_extent(op, &index, &rig_error));
    rig_refused(kiln_op_run(op, NULL, &rig_error), KILN_ERROR_ARGUMENT, "needs a window");
    const kiln_window window = kiln_tensor_get_window(tensors[2]);
    rig_ok(kiln_op_run(op, &window, &rig_error));
    const int expected[] = {11, 12, 13, 21, 22, 23, 14, 15, 16, 24, 25, 26};
    cr_assert_arr_eq(rig_read(tensors[2]), expected, sizeof expected);
}

Test(tensor_launch, a_refused_run_enqueues_nothing)
{
    kiln_tensor *tensor = rig_tensor(INTS(8, 2, 1, 2));
    rig_fill(tensor, 0, 0);
    kiln_op *op = rig_op("add");
    bind_add(op, tensor, tensor, 4);
    static const struct {
        size_t dimension;
        kiln_span span;
        kiln_status status;
    } cases[] = {{0, {4, 0, 4}, KILN_ERROR_WINDOW},     {1, {0, 2, 0}, KILN_ERROR_WINDOW},
                 {0, {0, 8, 2}, KILN_ERROR_WINDOW},     {2, {0, 2, 1}, KILN_ERROR_WINDOW},
                 {0, {0, 9, 4}, KILN_ERROR_BOUNDS},     {3, {0, 3, 1}, KILN_ERROR_BOUNDS},
                 {0, {0, 8, 1 << 30}, KILN_ERROR_LIMIT}};
    for (size_t i = 0; i < KILN_COUNT(cases); i++) {
        kiln_window window;
        rig_ok(kiln_op_get_window(&window, op, &rig_error));
        window.spans[cases[i].dimension] = cases[i].span;
        rig_refused(kiln_op_run(op, &window, &rig_error), cases[i].status, "dimension");
    }
    cr_assert_eq(*rig_read(tensor), 0);

    rig_reopen((kiln_context_options)KILN_CONTEXT_OPTIONS_INIT);
    rig_refused(kiln_op_bind_tensor(op, &(cl_uint){0}, rig_tensor(INTS(1)), 3, NULL, &rig_error),
                KILN_ERROR_FOREIGN, "another context");
}

Test(tensor_launch, an_offset_past_a_uint_is_refused_in_any_slice)
{
    const kiln_tensor_info info = {.shape = {4, 1, 1, 5, 1, 1}, .strides = {1, 4, 4, 1 << 30}};
    kiln_window run = {{{3, 4, 1}, {0, 1, 1}, {0, 1, 1}, {0, 4, 1}, {0, 1, 1}, {0, 1, 1}}};
    struct kiln_placement placement;
    const struct kiln_cover cover = {&run, KILN_CONVENTION_EXTENT, KILN_GRID_DIMENSIONS};
    rig_ok(kiln_window_place(&placement, &info, &info.padding, 3, &(kiln_window){0}, &cover,
                             &rig_error));
    cr_assert_eq(kiln_placement_offset(&placement, SIZES(0, 0, 0, 3)), 0xc0000003);
    run.spans[3].end = 5;
    rig_refused(kiln_window_place(&placement, &info, &info.padding, 3, &(kiln_window){0}, &cover,
                                  &rig_error),
                KILN_ERROR_LIMIT, "offset of 4294967299");
}

static int group_of(kiln_op *op, size_t width, size_t height)
{
    kiln_tensor *tensor = rig_tensor(INTS(width, height));
    rig_ok(kiln_op_bind_simple(op, NULL, tensor, tensor, 1, NULL, false, &rig_error));
    rig_ok(kiln_op_run(op, NULL, &rig_error));
    return rig_read(tensor)[width * height - 1];
}

Test(tensor_launch, every_size_runs_in_the_same_groups)
{
    kiln_op *op = rig_op("group"), *fixed = rig_op("fixed");
    cr_assert(group_of(op, 1, 1) == 16004 && group_of(op, 101, 37) == 16004);
    rig_refused(kiln_op_set_local_size(op, SIZES(1 << 12, 1 << 12, 1), &rig_error),
                KILN_ERROR_ARGUMENT, "does not take");
    rig_refused(kiln_op_set_local_size(op, SIZES(4, 0, 0), &rig_error), KILN_ERROR_ARGUMENT,
                "does not take");
    rig_ok(kiln_op_set_local_size(op, SIZES(3, 2, 1), &rig_error));
    cr_assert_eq(group_of(op, 101, 37), 3002);
    cr_assert_eq(group_of(fixed, 101, 37), 2008);
}

Test(tensor_launch, a_run_does_not_wait_but_its_time_does)
{
    uint64_t time;
    kiln_context_options options = KILN_CONTEXT_OPTIONS_INIT;
    rig_refused(kiln_op_get_time(&time, rig_op("add"), &rig_error), KILN_ERROR_ARGUMENT,
                "profiling");
    options.profiling = 1;
    rig_reopen(options);
    cl_context handle;
    cl_command_queue queue;
    kiln_context_get_cl_context(&handle, rig_context, NULL);
    kiln_context_get_queue(&queue, rig_context, NULL);
    kiln_tensor *tensor = rig_tensor(INTS(64, 64, 1, 3));
    kiln_op *op = rig_op("add");
    bind_add(op, tensor, tensor, 1);
    cl_event gate = clCreateUserEvent(handle, NULL);
    cr_assert(!clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    rig_ok(kiln_op_run(op, NULL, &rig_error));
    cr_assert(!clSetUserEventStatus(gate, CL_COMPLETE) && !clReleaseEvent(gate));
    rig_ok(kiln_op_get_time(&time, op, &rig_error));
    cr_assert_gt(time, 0);
}
