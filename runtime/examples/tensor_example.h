/* What the two tensor examples share: errors that end the program, and shorthands for binding. */
#ifndef KILN_TENSOR_EXAMPLE_H
#define KILN_TENSOR_EXAMPLE_H

#include <kiln/tensor.h>
#include <stdio.h>
#include <stdlib.h>

static kiln_context *context;
static kiln_error *error;

static void check(kiln_status status)
{
    if (status == KILN_OK)
        return;
    fprintf(stderr, "%s\n%s", kiln_error_message(error), kiln_error_log(error));
    exit(1);
}

static void *allocate(size_t count, size_t size)
{
    void *block = calloc(count, size);
    if (!block) {
        perror("calloc");
        exit(1);
    }
    return block;
}

/* Reads `BUNDLE WIDTH HEIGHT`, and opens the bundle. */
static void start(size_t *width, size_t *height, int argc, char **argv)
{
    size_t *sides[] = {width, height};
    for (int i = 0; i < 2; i++) {
        char *end = NULL;
        *sides[i] = argc == 4 ? strtoul(argv[2 + i], &end, 10) : 0;
        if (!end || *end || *sides[i] < 2 || *sides[i] > 8192) {
            fprintf(stderr, "usage: %s BUNDLE WIDTH HEIGHT (each from 2 to 8192)\n", argv[0]);
            exit(2);
        }
    }
    check(kiln_context_create(&context, argv[1], NULL, &error));
}

/* Says where the programs came from, and closes the bundle. */
static void finish(void)
{
    kiln_runtime *runtime;
    kiln_stats stats = KILN_STATS_INIT;
    check(kiln_context_get_runtime(&runtime, context, &error));
    check(kiln_get_stats(&stats, runtime, &error));
    printf("%u programs from the bundle, %u from source\n", (unsigned)stats.from_bundle,
           (unsigned)stats.from_source);
    kiln_context_release(context);
}

static kiln_tensor *new_tensor(kiln_type type, size_t x, size_t y, size_t z, size_t w)
{
    kiln_tensor *tensor;
    kiln_tensor_info info = KILN_TENSOR_INFO_INIT(type, x, y, z, w);
    check(kiln_tensor_create(&tensor, context, &info, &error));
    return tensor;
}

/* An op, and the index of its next argument. */
struct call {
    kiln_op *op;
    cl_uint index;
};

static struct call new_call(const char *kernel, const char *options)
{
    struct call call = {NULL, 0};
    check(kiln_op_create(&call.op, context, kernel, options, &error));
    return call;
}

/* Binds a tensor that follows the window of the run. */
static void bind_following(struct call *call, kiln_tensor *tensor)
{
    check(kiln_op_bind_tensor(call->op, &call->index, tensor, 3, NULL, &error));
}

/* Binds a tensor that the kernel walks by itself. */
static void bind_at_rest(struct call *call, kiln_tensor *tensor, cl_uint dimensions)
{
    kiln_window whole = kiln_tensor_get_window(tensor);
    check(kiln_op_bind_tensor(call->op, &call->index, tensor, dimensions, &whole, &error));
}

/* Binds the output, and the extent that comes after it. */
static void bind_output(struct call *call, kiln_tensor *output)
{
    bind_following(call, output);
    check(kiln_op_bind_extent(call->op, &call->index, &error));
}

static void bind_uint(struct call *call, size_t value)
{
    cl_uint narrow = (cl_uint)value;
    check(kiln_op_bind_value(call->op, &call->index, &narrow, sizeof narrow, &error));
}

/* Enqueues the kernel over the whole of a tensor, and ends the call. */
static void run(struct call *call, const kiln_tensor *over, size_t step_x, size_t step_z)
{
    kiln_window window = kiln_tensor_get_window(over);
    window.spans[0].step = step_x;
    window.spans[2].step = step_z;
    check(kiln_op_run(call->op, &window, &error));
    kiln_op_release(call->op);
}

#endif
