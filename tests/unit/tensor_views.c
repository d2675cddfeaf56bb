/* libkiln-tensor: layouts, views, quantization and maps. */
#include "tests/unit/tensor_rig.h"

#include <math.h>

TENSOR_SUITE(tensor_views);

static void assert_not_made(kiln_tensor_info info, kiln_status status, const char *text)
{
    kiln_tensor *tensor;
    rig_refused(kiln_tensor_create(&tensor, rig_context, &info, &rig_error), status, text);
    cr_assert_null(tensor);
}

Test(tensor_views, padding_sets_the_strides_and_starts_as_zeros)
{
    kiln_tensor_info info = INTS(5, 3, 2);
    info.padding = (kiln_border){1, 2, 3, 4};
    kiln_tensor *tensor = rig_tensor(info), *whole;
    const kiln_tensor_info *made = kiln_tensor_get_info(tensor);
    cr_assert_arr_eq(made->shape, SIZES(5, 3, 2, 1, 1, 1), sizeof made->shape);
    cr_assert_arr_eq(made->strides, SIZES(4, 32, 320, 640, 640, 640), sizeof made->strides);
    cr_assert_eq(made->offset, 3 * 32 + 4);
    rig_fill(tensor, 1, 0);

    cl_mem buffer;
    rig_ok(kiln_tensor_get_buffer(&buffer, tensor, &rig_error));
    rig_refused(kiln_tensor_wrap(&whole, rig_context, buffer, &INTS(161), &rig_error),
                KILN_ERROR_BOUNDS, "needs 644 bytes, and the buffer has 640");
    rig_ok(kiln_tensor_wrap(&whole, rig_context, buffer, &INTS(8, 10, 2), &rig_error));
    const int *all = rig_read(whole);
    for (int i = 0; i < 160; i++)
        cr_assert_eq(all[i], i % 8 >= 1 && i % 8 < 6 && i / 8 % 10 >= 3 && i / 8 % 10 < 6);
    kiln_tensor_release(whole);
}

Test(tensor_views, bad_layouts_are_refused)
{
    assert_not_made(INTS(4, 0, 4), KILN_ERROR_ARGUMENT, "shape[1] is 0");
    assert_not_made(INTS(SIZE_MAX / 2, 4), KILN_ERROR_LIMIT, "address space");
    assert_not_made(INTS(1 << 20, 1 << 20, 1 << 20), KILN_ERROR_LIMIT, "the device allows");
    kiln_tensor_info info = INTS(4, 4);
    info.padding.left = SIZE_MAX - 2;
    assert_not_made(info, KILN_ERROR_LIMIT, "address space");
    info.padding.left = 2;
    info.offset = 4;
    assert_not_made(info, KILN_ERROR_ARGUMENT, "at least 8");
    info.strides[1] = 20;
    assert_not_made(info, KILN_ERROR_ARGUMENT, "at least 24");
    info.strides[0] = 8;
    assert_not_made(info, KILN_ERROR_ARGUMENT, "adjacent");
    info.type = 12;
    assert_not_made(info, KILN_ERROR_ARGUMENT, "not a kiln_type");

    info = INTS(4, 4);
    info.quantization = (kiln_quantization){3, 1, (float[]){1, 2, NAN, 4}, NULL};
    assert_not_made(info, KILN_ERROR_ARGUMENT, "3 scales for the 4 channels");
    info.quantization.count = 4;
    assert_not_made(info, KILN_ERROR_ARGUMENT, "scales[2]");
    info.type = KILN_TYPE_F32;
    assert_not_made(info, KILN_ERROR_ARGUMENT, "integer");
}

Test(tensor_views, views_nest_and_stay_inside_their_parent)
{
    kiln_tensor *root = rig_tensor(INTS(10, 10, 10)), *refused;
    rig_fill(root, 0, 1);
    kiln_tensor *outer = rig_view(root, SIZES(1, 2, 3), SIZES(6, 6, 6));
    kiln_tensor *inner = rig_view(outer, SIZES(3, 2, 1), SIZES(2, 2));
    cr_assert(kiln_tensor_get_parent(inner) == outer && !kiln_tensor_get_parent(root));
    cr_assert_arr_eq(rig_read(inner), ((int[]){444, 445, 454, 455}), 4 * sizeof(int));
    const kiln_border around = kiln_tensor_get_info(inner)->padding;
    cr_assert(around.left == 4 && around.right == 4 && around.top == 4 && around.bottom == 4);

    rig_refused(kiln_tensor_create_view(&refused, outer, SIZES(5), SIZES(2), &rig_error),
                KILN_ERROR_BOUNDS, "dimension 0");
    rig_refused(
        kiln_tensor_create_view(&refused, outer, SIZES(0, 2), SIZES(1, SIZE_MAX), &rig_error),
        KILN_ERROR_BOUNDS, "dimension 1");
    rig_refused(
        kiln_tensor_create_view(&refused, root, SIZES(0, 0, 0, 0, 0, 1), SIZES(1), &rig_error),
        KILN_ERROR_BOUNDS, "dimension 5");

    kiln_tensor *deep = inner, *next;
    for (int depth = 0; depth < 200000; depth++, deep = next) {
        if (kiln_tensor_create_view(&next, deep, SIZES(0), SIZES(1), NULL))
            cr_assert_fail("no view at depth %d", depth);
        if (depth)
            kiln_tensor_release(deep);
    }
    cr_assert_eq(*rig_read(deep), 444);
    kiln_tensor_release(deep);
}

Test(tensor_views, a_view_has_the_scales_of_its_own_channels)
{
    kiln_tensor_info info = INTS(2, 2, 4);
    float scales[] = {1, 2, 3, 4};
    info.quantization = (kiln_quantization){4, 2, scales, (int32_t[]){10, 20, 30, 40}};
    kiln_tensor *view = rig_view(rig_tensor(info), SIZES(0, 0, 1), SIZES(2, 2, 2));
    scales[1] = 0;
    cl_mem buffers[2];
    cl_command_queue queue;
    int32_t offsets[2];
    kiln_context_get_queue(&queue, rig_context, NULL);
    rig_ok(kiln_tensor_get_quantization(&buffers[0], &buffers[1], view, &rig_error));
    cr_assert(!clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, 8, scales, 0, NULL, NULL));
    cr_assert(!clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, 8, offsets, 0, NULL, NULL));
    cr_assert(scales[0] == 2 && scales[1] == 3 && offsets[0] == 20 && offsets[1] == 30);
    cr_assert_eq(kiln_tensor_get_info(view)->quantization.count, 2);
    rig_refused(kiln_tensor_get_quantization(buffers, NULL, rig_tensor(INTS(1)), &rig_error),
                KILN_ERROR_ARGUMENT, "not quantized");
}

static cl_uint driver_maps(kiln_tensor *tensor)
{
    cl_mem buffer;
    cl_command_queue queue;
    cl_uint count;
    kiln_context_get_queue(&queue, rig_context, NULL);
    kiln_tensor_get_buffer(&buffer, tensor, NULL);
    cr_assert(!clFinish(queue));
    cr_assert(!clGetMemObjectInfo(buffer, CL_MEM_MAP_COUNT, sizeof count, &count, NULL));
    return count;
}

Test(tensor_views, maps_are_counted_across_views_and_queues)
{
    cl_context handle;
    cl_device_id device;
    kiln_context_get_cl_context(&handle, rig_context, NULL);
    kiln_context_get_device(&device, rig_context, NULL);
    cl_command_queue side = clCreateCommandQueue(handle, device, 0, NULL);
    kiln_tensor *root = rig_tensor(INTS(8)), *left = rig_view(root, SIZES(0), SIZES(4)), *right;
    rig_ok(kiln_tensor_create_view(&right, root, SIZES(4), SIZES(4), &rig_error));
    rig_fill(root, 0, 1);

    void *first, *second;
    rig_ok(kiln_tensor_map(&first, left, side, false, &rig_error));
    rig_ok(kiln_tensor_map(&second, right, NULL, true, &rig_error));
    cr_assert(*(int *)first == 0 && *(int *)second == 4);
    rig_refused(kiln_tensor_unmap(root, NULL, true, &rig_error), KILN_ERROR_ARGUMENT, "not mapped");
    rig_ok(kiln_tensor_unmap(left, NULL, true, &rig_error));
    cr_assert_eq(driver_maps(root), 1);
    *(int *)second = 99;
    cr_assert_eq(rig_read(root)[4], 99);
    rig_ok(kiln_tensor_unmap(right, side, false, &rig_error));
    cr_assert_eq(driver_maps(root), 0);

    rig_ok(kiln_tensor_map(&second, right, NULL, true, &rig_error));
    rig_ok(kiln_tensor_map(&second, right, NULL, true, &rig_error));
    kiln_tensor_release(right);
    cr_assert_eq(driver_maps(root), 0);
    rig_refused(kiln_tensor_read(root, &first, 4, &rig_error), KILN_ERROR_ARGUMENT, "take 32");
    clReleaseCommandQueue(side);
}
