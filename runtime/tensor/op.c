/* Making ops and binding their arguments. */
#include "runtime/tensor/op.h"

#include "runtime/loader.h"

#include <stdlib.h>

enum {
    SIMPLE_OUTPUT = 8,
    SIMPLE_EXTENT = 16,
    SIMPLE_ARGUMENTS = 19
};

static kiln_status make_op(kiln_op **out, kiln_context *context, cl_kernel kernel,
                           kiln_error **error)
{
    kiln_op *op = malloc(sizeof *op);
    if (!op)
        return KILN_FAIL_MEMORY(error);
    *op = (kiln_op){.context = kiln_context_retain(context), .kernel = kernel};
    kiln_loader.clRetainKernel(kernel);
    kiln_status status =
        kiln_profile_read(&op->profile, kernel, context->session.device, &op->arena, error);
    if (status == KILN_OK) {
        op->bindings.count = op->profile.argument_count;
        op->bindings.items =
            kiln_arena_array(&op->arena, op->bindings.count, sizeof *op->bindings.items);
        status = op->bindings.items ? KILN_OK : KILN_FAIL_MEMORY(error);
    }
    if (status == KILN_OK)
        *out = op;
    else
        kiln_op_release(op);
    return status;
}

kiln_status kiln_op_create(kiln_op **out, kiln_context *context, const char *kernel_name,
                           const char *variant_options, kiln_error **error)
{
    if (out)
        *out = NULL;
    if (!KILN_ACCEPT(out && context && kernel_name, error))
        return KILN_ERROR_ARGUMENT;
    cl_kernel kernel;
    kiln_status status =
        kiln_create_kernel(&kernel, context->session.runtime, kernel_name, variant_options, error);
    if (status != KILN_OK)
        return status;
    status = make_op(out, context, kernel, error);
    kiln_loader.clReleaseKernel(kernel);
    return status;
}

kiln_status kiln_op_wrap(kiln_op **out, kiln_context *context, cl_kernel kernel, kiln_error **error)
{
    if (out)
        *out = NULL;
    if (!KILN_ACCEPT(out && context && kernel, error))
        return KILN_ERROR_ARGUMENT;
    cl_context handle;
    if (kiln_loader.clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof handle, &handle, NULL) !=
        CL_SUCCESS)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT, "the cl_kernel is not valid");
    if (handle != context->session.handle)
        return KILN_FAIL(error, KILN_ERROR_FOREIGN, "the kernel is of another OpenCL context");
    return make_op(out, context, kernel, error);
}

static void unbind(struct kiln_binding *binding)
{
    free(binding->value);
    if (binding->buffer)
        kiln_loader.clReleaseMemObject(binding->buffer);
    kiln_tensor_drop(binding->tensor);
    *binding = (struct kiln_binding){0};
}

void kiln_op_release(kiln_op *op)
{
    if (!op)
        return;
    KILN_EACH (struct kiln_binding, binding, op->bindings)
        unbind(binding);
    kiln_op_forget_time(op);
    kiln_loader.clReleaseKernel(op->kernel);
    kiln_context_release(op->context);
    kiln_arena_release(&op->arena);
    free(op);
}

/* ---- Binding ---------------------------------------------------------------------------------*/

static kiln_status set_argument(const kiln_op *op, cl_uint index, size_t size, const void *value,
                                kiln_error **error)
{
    const cl_int code = kiln_loader.clSetKernelArg(op->kernel, index, size, value);
    if (code == CL_SUCCESS)
        return KILN_OK;
    const kiln_status status = code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY
                                   ? KILN_ERROR_OPENCL
                                   : KILN_ERROR_ARGUMENT;
    kiln_error_set(error, status, code, NULL,
                   "argument %u of %s does not take these %zu bytes (OpenCL error %d)", index,
                   op->profile.name, size, code);
    return status;
}

kiln_status kiln_op_set_arguments(const kiln_op *op, cl_uint index,
                                  const struct kiln_binding *binding, const kiln_window *window,
                                  kiln_error **error)
{
    if (binding->kind == KILN_BINDING_VALUE || binding->kind == KILN_BINDING_LOCAL)
        return set_argument(op, index, binding->size, binding->value, error);
    cl_uint numbers[2 * KILN_MAX_BOUND_DIMENSIONS + 1], count = 0;
    kiln_status status = KILN_OK;
    if (binding->kind == KILN_BINDING_EXTENT) {
        for (; count < KILN_GRID_DIMENSIONS; count++)
            numbers[count] = (cl_uint)(window->spans[count].end - window->spans[count].start);
    } else {
        cl_mem buffer = kiln_binding_buffer(binding);
        status = set_argument(op, index++, sizeof buffer, &buffer, error);
    }
    for (cl_uint d = 0; d < binding->dimensions; d++) {
        numbers[count++] = binding->placement.strides[d];
        numbers[count++] = binding->placement.steps[d];
    }
    if (binding->kind == KILN_BINDING_TENSOR)
        numbers[count++] = (cl_uint)binding->placement.offset;
    for (cl_uint i = 0; status == KILN_OK && i < count; i++)
        status = set_argument(op, index + i, sizeof *numbers, &numbers[i], error);
    return status;
}

/* Lets the driver judge a binding now. The op is unchanged, since each run sets every argument. */
static kiln_status try_binding(const kiln_op *op, cl_uint index, const struct kiln_binding *binding,
                               kiln_error **error)
{
    if (index > op->bindings.count || binding->width > op->bindings.count - index)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "cannot bind %u arguments from index %u: %s has %zu", binding->width,
                         index, op->profile.name, op->bindings.count);
    if (binding->tensor && binding->tensor->context != op->context)
        return KILN_FAIL(error, KILN_ERROR_FOREIGN, "the tensor is of another context");
    return kiln_op_set_arguments(op, index, binding, &(kiln_window){0}, error);
}

/* Takes the binding's value, and drops the whole of each binding that it overlaps. */
static void keep_binding(kiln_op *op, cl_uint index, const struct kiln_binding *binding)
{
    if (binding->tensor)
        kiln_tensor_retain(binding->tensor);
    if (binding->buffer)
        kiln_loader.clRetainMemObject(binding->buffer);
    for (cl_uint at = 0; at < index + binding->width; at++)
        if (at + op->bindings.items[at].width > index)
            unbind(&op->bindings.items[at]);
    op->bindings.items[index] = *binding;
    op->simple = op->simple && index >= SIMPLE_ARGUMENTS;
}

static kiln_status bind(kiln_op *op, cl_uint *index, const struct kiln_binding *binding,
                        kiln_error **error)
{
    const kiln_status status = try_binding(op, *index, binding, error);
    if (status == KILN_OK) {
        keep_binding(op, *index, binding);
        *index += binding->width;
    }
    return status;
}

static struct kiln_binding tensor_binding(kiln_tensor *tensor, cl_uint dimensions)
{
    return (struct kiln_binding){.kind = KILN_BINDING_TENSOR,
                                 .width = 2 * dimensions + 2,
                                 .tensor = tensor,
                                 .dimensions = dimensions};
}

static const struct kiln_binding extent_binding = {.kind = KILN_BINDING_EXTENT,
                                                   .width = KILN_GRID_DIMENSIONS};

kiln_status kiln_op_bind_tensor(kiln_op *op, cl_uint *index, kiln_tensor *tensor,
                                cl_uint dimensions, const kiln_window *window, kiln_error **error)
{
    if (!KILN_ACCEPT(op && index && tensor && dimensions - 1 < KILN_MAX_BOUND_DIMENSIONS, error))
        return KILN_ERROR_ARGUMENT;
    struct kiln_binding binding = tensor_binding(tensor, dimensions);
    if (window)
        binding.window = *window;
    const kiln_status status = kiln_window_check(&binding.window, true, error);
    return status == KILN_OK ? bind(op, index, &binding, error) : status;
}

kiln_status kiln_op_bind_value(kiln_op *op, cl_uint *index, const void *value, size_t size,
                               kiln_error **error)
{
    if (!KILN_ACCEPT(op && index && size, error))
        return KILN_ERROR_ARGUMENT;
    struct kiln_binding binding = {
        .kind = value ? KILN_BINDING_VALUE : KILN_BINDING_LOCAL, .width = 1, .size = size};
    if (value && !(binding.value = malloc(size)))
        return KILN_FAIL_MEMORY(error);
    if (value)
        memcpy(binding.value, value, size);
    const kiln_status status = bind(op, index, &binding, error);
    if (status != KILN_OK)
        free(binding.value);
    return status;
}

kiln_status kiln_op_bind_buffer(kiln_op *op, cl_uint *index, cl_mem buffer, kiln_error **error)
{
    if (!KILN_ACCEPT(op && index, error))
        return KILN_ERROR_ARGUMENT;
    const struct kiln_binding binding = {.kind = KILN_BINDING_BUFFER, .width = 1, .buffer = buffer};
    const kiln_status status =
        buffer ? kiln_context_check_buffer(op->context, buffer, error) : KILN_OK;
    return status == KILN_OK ? bind(op, index, &binding, error) : status;
}

kiln_status kiln_op_bind_extent(kiln_op *op, cl_uint *index, kiln_error **error)
{
    if (!KILN_ACCEPT(op && index, error))
        return KILN_ERROR_ARGUMENT;
    return bind(op, index, &extent_binding, error);
}

/* ---- Simple kernels --------------------------------------------------------------------------*/

/* A border as wide as the span leaves it empty. */
static void shrink(kiln_span *span, size_t before, size_t after)
{
    span->start = before < span->end ? before : span->end;
    span->end -= after < span->end - span->start ? after : span->end - span->start;
}

static kiln_status simple_window(kiln_window *out, const kiln_tensor *input,
                                 const kiln_tensor *output, const kiln_border *border,
                                 bool border_undefined, kiln_error **error)
{
    for (size_t d = 0; d < KILN_MAX_DIMENSIONS; d++)
        if (input->info.shape[d] != output->info.shape[d])
            return KILN_FAIL(error, KILN_ERROR_BOUNDS,
                             "in dimension %zu the input has size %zu and the output %zu", d,
                             input->info.shape[d], output->info.shape[d]);
    *out = kiln_tensor_get_window(input);
    const kiln_border *padding = &input->info.padding;
    if (border && border_undefined) {
        shrink(&out->spans[0], border->left, border->right);
        shrink(&out->spans[1], border->top, border->bottom);
    } else if (border && (border->left > padding->left || border->right > padding->right ||
                          border->top > padding->top || border->bottom > padding->bottom)) {
        return KILN_FAIL(error, KILN_ERROR_BOUNDS,
                         "the border is wider than the input's padding: pad the input, or leave "
                         "the border undefined");
    }
    return KILN_OK;
}

kiln_status kiln_op_bind_simple(kiln_op *op, cl_uint *index, kiln_tensor *input,
                                kiln_tensor *output, size_t elements, const kiln_border *border,
                                bool border_undefined, kiln_error **error)
{
    if (!KILN_ACCEPT(op && input && output && elements, error))
        return KILN_ERROR_ARGUMENT;
    const struct kiln_binding bindings[] = {tensor_binding(input, KILN_GRID_DIMENSIONS),
                                            tensor_binding(output, KILN_GRID_DIMENSIONS),
                                            extent_binding};
    static const cl_uint indexes[] = {0, SIMPLE_OUTPUT, SIMPLE_EXTENT};
    kiln_window window;
    kiln_status status = simple_window(&window, input, output, border, border_undefined, error);
    for (size_t i = 0; status == KILN_OK && i < KILN_COUNT(bindings); i++)
        status = try_binding(op, indexes[i], &bindings[i], error);
    if (status != KILN_OK)
        return status;
    /* Replacing the input could otherwise free an output that is only borrowed from it. */
    kiln_tensor_retain(output);
    for (size_t i = 0; i < KILN_COUNT(bindings); i++)
        keep_binding(op, indexes[i], &bindings[i]);
    kiln_tensor_drop(output);
    window.spans[0].step = elements;
    op->window = window;
    op->simple = true;
    if (index)
        *index = SIMPLE_ARGUMENTS;
    return KILN_OK;
}

kiln_status kiln_op_get_window(kiln_window *window, kiln_op *op, kiln_error **error)
{
    if (!KILN_ACCEPT(window && op, error))
        return KILN_ERROR_ARGUMENT;
    if (!op->simple)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "%s has no window of its own: it is not bound as a simple kernel",
                         op->profile.name);
    *window = op->window;
    return KILN_OK;
}

kiln_status kiln_op_set_local_size(kiln_op *op, const size_t local[3], kiln_error **error)
{
    if (!KILN_ACCEPT(op && local, error))
        return KILN_ERROR_ARGUMENT;
    const struct kiln_size size = {{local[0], local[1], local[2]}};
    if (!kiln_profile_accepts(&op->profile, size))
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "%s does not take a local size of %zu x %zu x %zu on this device",
                         op->profile.name, local[0], local[1], local[2]);
    op->local = size;
    op->has_local = true;
    return KILN_OK;
}
