/*
 * bind BUNDLE KERNEL OPTIONS TYPE...
 *
 * Binds a view of each TYPE, a kiln_type's number, as the kernel's first tensor. Prints "bound" or
 * the refusal for each, and then whether the driver itself knows that argument's type.
 */
#include <kiln/tensor.h>
#include <stdio.h>
#include <stdlib.h>

static void bind_view(kiln_context *context, kiln_op *op, kiln_type type)
{
    const kiln_tensor_info info = KILN_TENSOR_INFO_INIT(type, 8, 2);
    const size_t at[KILN_MAX_DIMENSIONS] = {4, 1}, shape[KILN_MAX_DIMENSIONS] = {4, 1};
    kiln_tensor *whole = NULL, *view = NULL;
    kiln_error *error;
    const bool failed = kiln_tensor_create(&whole, context, &info, &error) ||
                        kiln_tensor_create_view(&view, whole, at, shape, &error) ||
                        kiln_op_bind_tensor(op, &(cl_uint){0}, view, 1, NULL, &error);
    puts(failed ? kiln_error_message(error) : "bound");
    kiln_error_free(error);
    kiln_tensor_release(view);
    kiln_tensor_release(whole);
}

int main(int argc, char **argv)
{
    kiln_context *context = NULL;
    kiln_runtime *runtime;
    kiln_op *op = NULL;
    cl_kernel kernel = NULL;
    kiln_error *error = NULL;
    const bool failed = argc < 4 || kiln_context_create(&context, argv[1], NULL, &error) ||
                        kiln_context_get_runtime(&runtime, context, &error) ||
                        kiln_create_kernel(&kernel, runtime, argv[2], argv[3], &error) ||
                        kiln_op_create(&op, context, argv[2], argv[3], &error);
    for (int i = 4; !failed && i < argc; i++)
        bind_view(context, op, (kiln_type)strtol(argv[i], NULL, 10));
    char name[64] = "";
    if (failed)
        fprintf(stderr, "bind: %s\n", kiln_error_message(error));
    else if (clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME, sizeof name, name, NULL) ||
             !*name)
        puts("the driver does not say");
    if (kernel)
        clReleaseKernel(kernel);
    kiln_error_free(error);
    kiln_op_release(op);
    kiln_context_release(context);
    return failed;
}
