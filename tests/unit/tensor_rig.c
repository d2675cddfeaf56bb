#include "tests/unit/tensor_rig.h"

#include "runtime/tensor/op.h"

enum {
    MOST_OBJECTS = 512
};

static const char source[] =
    "#define T1(t) global uchar *t, uint t##_x, uint t##_step_x\n"
    "#define T3(t) T1(t), uint t##_y, uint t##_step_y, uint t##_z, uint t##_step_z, uint t##_at\n"
    "#define SIMPLE T3(in), T3(out), uint width, uint height, uint depth\n"
    "#define AT(t, dy) ((global int *)(t + t##_at + get_global_id(0) * t##_step_x + \\\n"
    "    ((long)get_global_id(1) * t##_step_y + dy * (long)t##_y) + \\\n"
    "    get_global_id(2) * t##_step_z))\n"
    "#define EACH(i) for (uint i = 0, n = out_step_x / 4; i < n && \\\n"
    "    get_global_id(0) * n + i < width && get_global_id(1) < height && \\\n"
    "    get_global_id(2) < depth; i++)\n"
    "kernel void add(SIMPLE, int amount) { EACH(i) AT(out, 0)[i] = AT(in, 0)[i] + amount; }\n"
    "kernel void diagonal(SIMPLE)\n"
    "{ EACH(i) AT(out, 0)[i] = (AT(in, -1) - 1)[i] + (AT(in, 1) + 1)[i]; }\n"
    "kernel void sum(T3(a), SIMPLE) { EACH(i) AT(out, 0)[i] = AT(a, 0)[i] + AT(in, 0)[i]; }\n"
    "kernel void group(SIMPLE)\n"
    "{ EACH(i) AT(out, 0)[i] = get_local_size(0) * 1000 + get_local_size(1); }\n"
    "kernel void echo(global int *out, T1(t), uint y, uint sy, uint z, uint sz, uint w, uint sw,\n"
    "                 uint at, int scalar) {\n"
    "    int all[] = {t_x, t_step_x, y, sy, z, sz, w, sw, at, scalar};\n"
    "    for (int i = 0; i < 10; i++) out[i] = all[i];\n"
    "}\n"
    "kernel void slow_in_default_groups(SIMPLE) {\n"
    "    EACH(i) {\n"
    "        volatile int waste = 0;\n"
    "        while (get_local_size(0) == 16 && get_local_size(1) == 4 && waste < 2000) waste++;\n"
    "        AT(out, 0)[i] = AT(in, 0)[i] + 1;\n"
    "    }\n"
    "}\n"
    "kernel void wrong_in_other_groups(SIMPLE) {\n"
    "    EACH(i) {\n"
    "        volatile int waste = 0;\n"
    "        while (get_local_size(0) == 16 && get_local_size(1) == 4 && waste < 2000) waste++;\n"
    "        AT(out, 0)[i] = waste;\n"
    "    }\n"
    "}\n"
    "kernel void shares(SIMPLE) {\n"
    "    local int shared[64];\n"
    "    shared[get_local_id(1) * 16 + get_local_id(0)] = get_local_id(0);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    EACH(i) AT(out, 0)[i] = shared[15];\n"
    "}\n"
    "kernel __attribute__((reqd_work_group_size(2, 8, 1))) void fixed(SIMPLE)\n"
    "{ EACH(i) AT(out, 0)[i] = get_local_size(0) * 1000 + get_local_size(1); }\n";

kiln_context *rig_context;
static kiln_tensor *tensors[MOST_OBJECTS];
static kiln_op *ops[MOST_OBJECTS];
static size_t tensor_count, op_count;

void rig_reopen(kiln_context_options options)
{
    kiln_options runtime = KILN_OPTIONS_INIT;
    runtime.kernel_path = ".";
    options.runtime = &runtime;
    kiln_context_release(rig_context);
    const kiln_status status = kiln_context_create(&rig_context, "", &options, &rig_error);
    if (status == KILN_ERROR_NOT_FOUND)
        cr_skip_test("there is no OpenCL device");
    rig_ok(status);
}

void tensor_rig_start(void)
{
    sandbox_enter();
    sandbox_write("probe.cl", source);
    rig_reopen((kiln_context_options)KILN_CONTEXT_OPTIONS_INIT);
}

/* Parents go before their views and ops, and the context first of all: any order must do. */
void tensor_rig_stop(void)
{
    cl_command_queue queue;
    if (kiln_context_get_queue(&queue, rig_context, NULL) == KILN_OK)
        clFinish(queue);
    kiln_context_release(rig_context);
    for (size_t i = 0; i < tensor_count; i++)
        kiln_tensor_release(tensors[i]);
    for (size_t i = 0; i < op_count; i++)
        kiln_op_release(ops[i]);
    sandbox_leave();
}

kiln_tensor *rig_tensor(kiln_tensor_info info)
{
    cr_assert_lt(tensor_count, MOST_OBJECTS);
    rig_ok(kiln_tensor_create(&tensors[tensor_count], rig_context, &info, &rig_error));
    return tensors[tensor_count++];
}

kiln_tensor *rig_view(kiln_tensor *parent, const size_t *at, const size_t *shape)
{
    cr_assert_lt(tensor_count, MOST_OBJECTS);
    rig_ok(kiln_tensor_create_view(&tensors[tensor_count], parent, at, shape, &rig_error));
    return tensors[tensor_count++];
}

kiln_op *rig_op(const char *kernel)
{
    const char *name = kiln_arena_format(&sandbox_arena, "probe.cl:%s", kernel);
    cr_assert_lt(op_count, MOST_OBJECTS);
    cr_assert(!kiln_op_create(&ops[op_count], rig_context, name, NULL, &rig_error), "%s\n%s",
              kiln_error_message(rig_error), kiln_error_log(rig_error));
    for (cl_uint i = 0; i < ops[op_count]->bindings.count; i++)
        rig_ok(kiln_op_set_type(ops[op_count], i, KILN_TYPE_ANY, &rig_error));
    return ops[op_count++];
}

size_t rig_count(const kiln_tensor *tensor)
{
    size_t count = 1;
    for (size_t d = 0; d < KILN_MAX_DIMENSIONS; d++)
        count *= kiln_tensor_get_info(tensor)->shape[d];
    return count;
}

void rig_fill(kiln_tensor *tensor, int first, int step)
{
    const size_t count = rig_count(tensor);
    int *values = kiln_arena_array(&sandbox_arena, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = first + (int)i * step;
    rig_ok(kiln_tensor_write(tensor, values, count * sizeof *values, &rig_error));
}

const int *rig_read(kiln_tensor *tensor)
{
    const size_t count = rig_count(tensor);
    int *values = kiln_arena_array(&sandbox_arena, count, sizeof *values);
    rig_ok(kiln_tensor_read(tensor, values, count * sizeof *values, &rig_error));
    return values;
}
