/* Follows the kernels of recorded programs, and journals their launches. */
#include "runtime/layer/record/record.h"

#include "runtime/layer/distinct.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    LARGEST_VALUE = 128 /* a double16; a launch with a larger struct is kept without arguments */
};

/* The note on a kernel. */
struct launcher {
    struct kiln_shared shared;
    struct kiln_key variant;
    struct kiln_arena arena;
    const char *name;
    struct kiln_object *kernel;      /* while open; its turn guards this and the rest */
    struct kiln_arguments arguments; /* as last set */
    uint8_t (*values)[LARGEST_VALUE];
};

static void destroy_launcher(struct kiln_shared *self)
{
    struct launcher *launcher = (struct launcher *)self;
    kiln_arena_release(&launcher->arena);
    free(launcher);
}

static struct kiln_shared *new_launcher(cl_kernel kernel, struct kiln_key variant)
{
    cl_uint count = 0;
    struct launcher *launcher = malloc(sizeof *launcher);
    if (!launcher)
        return NULL;
    *launcher = (struct launcher){.shared = {1, destroy_launcher}, .variant = variant};
    kiln_next.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    launcher->name = kiln_kernel_name_of(kernel, &launcher->arena);
    launcher->arguments = (struct kiln_arguments){
        kiln_arena_array(&launcher->arena, count, sizeof(struct kiln_argument)), count};
    launcher->values = kiln_arena_array(&launcher->arena, count, LARGEST_VALUE);
    if (launcher->name && launcher->arguments.items && launcher->values)
        return &launcher->shared;
    destroy_launcher(&launcher->shared);
    return NULL;
}

static cl_kernel follow(cl_kernel kernel, struct kiln_object *program)
{
    if (!kernel || !program)
        return kernel;
    struct kiln_shared *recorded = kiln_object_note(program);
    const struct kiln_key *variant = kiln_recorded_variant((struct kiln_recorded *)recorded);
    struct kiln_shared *launcher = variant ? new_launcher(kernel, *variant) : NULL;
    kiln_kernel_follow(kernel, program, launcher);
    kiln_shared_drop(launcher);
    kiln_shared_drop(recorded);
    return kernel;
}

static cl_kernel CL_API_CALL create_kernel(cl_program handle, const char *name, cl_int *errcode_ret)
{
    struct kiln_object *program = kiln_program_find(handle);
    cl_kernel kernel = follow(kiln_next.clCreateKernel(handle, name, errcode_ret), program);
    kiln_object_drop(program);
    return kernel;
}

static cl_int CL_API_CALL create_kernels(cl_program handle, cl_uint room, cl_kernel *kernels,
                                         cl_uint *count_ret)
{
    struct kiln_object *program = kiln_program_find(handle);
    cl_uint own_count = 0, *count = count_ret || !kernels ? count_ret : &own_count;
    const cl_int code = kiln_next.clCreateKernelsInProgram(handle, room, kernels, count);
    for (cl_uint i = 0; code == CL_SUCCESS && kernels && i < *count && i < room; i++)
        follow(kernels[i], program);
    kiln_object_drop(program);
    return code;
}

/* Held and locked for the caller, or NULL. */
static struct launcher *open_launcher(cl_kernel handle)
{
    struct kiln_object *kernel = kiln_kernel_find(handle);
    struct launcher *launcher = (struct launcher *)kiln_object_note(kernel);
    if (!launcher) {
        kiln_object_drop(kernel);
        return NULL;
    }
    pthread_mutex_lock(&kernel->turn);
    launcher->kernel = kernel;
    return launcher;
}

static void close_launcher(struct launcher *launcher)
{
    if (!launcher)
        return;
    struct kiln_object *kernel = launcher->kernel;
    pthread_mutex_unlock(&kernel->turn);
    kiln_shared_drop(&launcher->shared);
    kiln_object_drop(kernel);
}

static void keep_argument(struct launcher *launcher, size_t index, struct kiln_argument argument)
{
    if (index >= launcher->arguments.count)
        return;
    if (argument.value.size > LARGEST_VALUE)
        argument = (struct kiln_argument){0};
    if (argument.value.size)
        argument.value.data =
            memcpy(launcher->values[index], argument.value.data, argument.value.size);
    launcher->arguments.items[index] = argument;
}

static cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t size,
                                       const void *value)
{
    const cl_int code = kiln_next.clSetKernelArg(kernel, index, size, value);
    struct launcher *launcher = code == CL_SUCCESS ? open_launcher(kernel) : NULL;
    if (launcher)
        keep_argument(launcher, index, kiln_describe_argument(size, value));
    close_launcher(launcher);
    return code;
}

static cl_int CL_API_CALL set_pointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    const cl_int code = kiln_next.clSetKernelArgSVMPointer(kernel, index, pointer);
    struct launcher *launcher = code == CL_SUCCESS ? open_launcher(kernel) : NULL;
    if (launcher)
        keep_argument(launcher, index, (struct kiln_argument){0});
    close_launcher(launcher);
    return code;
}

static cl_kernel CL_API_CALL clone_kernel(cl_kernel model, cl_int *errcode_ret)
{
    struct kiln_object *known = kiln_kernel_find(model);
    cl_kernel kernel =
        follow(kiln_next.clCloneKernel(model, errcode_ret), known ? known->program : NULL);
    kiln_object_drop(known);
    struct launcher *from = open_launcher(model), *to = open_launcher(kernel);
    for (size_t i = 0; from && to && i < from->arguments.count; i++)
        keep_argument(to, i, from->arguments.items[i]);
    close_launcher(to);
    close_launcher(from);
    return kernel;
}

const char *kiln_recorded_kernel(struct kiln_key *variant, cl_kernel kernel,
                                 struct kiln_arena *arena)
{
    struct launcher *launcher = open_launcher(kernel);
    if (!launcher)
        return NULL;
    *variant = launcher->variant;
    const char *name = kiln_arena_format(arena, "%s", launcher->name);
    close_launcher(launcher);
    return name;
}

void kiln_record_enqueue(cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                         const size_t *global, const size_t *local)
{
    struct kiln_launch launch;
    struct launcher *launcher =
        kiln_launch_of(&launch, dimensions, offset, global, local) ? open_launcher(kernel) : NULL;
    if (!launcher)
        return;
    launch.kernel = launcher->name;
    launch.arguments = launcher->arguments;
    KILN_EACH (const struct kiln_argument, argument, launcher->arguments)
        if (!argument->kind)
            launch.arguments.count = 0;
    kiln_record_launch(launcher->variant, &launch);
    close_launcher(launcher);
}

static cl_int CL_API_CALL enqueue_range(cl_command_queue queue, cl_kernel kernel,
                                        cl_uint dimensions, const size_t *offset,
                                        const size_t *global, const size_t *local,
                                        cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    const cl_int code = kiln_next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                                         local, wait_count, waits, event);
    if (code == CL_SUCCESS)
        kiln_record_enqueue(kernel, dimensions, offset, global, local);
    return code;
}

static cl_int CL_API_CALL enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                                       const cl_event *waits, cl_event *event)
{
    const size_t one = 1;
    const cl_int code = kiln_next.clEnqueueTask(queue, kernel, wait_count, waits, event);
    if (code == CL_SUCCESS)
        kiln_record_enqueue(kernel, 1, NULL, &one, &one);
    return code;
}

void kiln_record_kernels(cl_icd_dispatch *hooks)
{
    hooks->clCreateKernel = create_kernel;
    hooks->clCreateKernelsInProgram = create_kernels;
    if (hooks->clCloneKernel)
        hooks->clCloneKernel = clone_kernel;
    hooks->clSetKernelArg = set_argument;
    if (hooks->clSetKernelArgSVMPointer)
        hooks->clSetKernelArgSVMPointer = set_pointer;
    hooks->clEnqueueNDRangeKernel = enqueue_range;
    hooks->clEnqueueTask = enqueue_task;
    kiln_record_command_buffers(hooks);
}
