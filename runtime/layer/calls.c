#include "runtime/layer/calls.h"

#include "runtime/layer/devices.h"

#include <stdlib.h>

static struct kiln_build_hooks module_hooks;

static cl_int CL_API_CALL build_program(cl_program program, cl_uint count,
                                        const cl_device_id *devices, const char *options,
                                        kiln_build_callback notify, void *user_data)
{
    return module_hooks.build(&(struct kiln_build_call){program, count, devices, options, notify,
                                                        .user_data = user_data});
}

static cl_int CL_API_CALL compile_program(cl_program program, cl_uint count,
                                          const cl_device_id *devices, const char *options,
                                          cl_uint header_count, const cl_program *headers,
                                          const char **header_names, kiln_build_callback notify,
                                          void *user_data)
{
    return module_hooks.build(&(struct kiln_build_call){program, count, devices, options, notify,
                                                        user_data, true, header_count, headers,
                                                        header_names});
}

static cl_program CL_API_CALL link_program(cl_context context, cl_uint count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint input_count, const cl_program *inputs,
                                           kiln_build_callback notify, void *user_data,
                                           cl_int *errcode_ret)
{
    const struct kiln_link_call call = {context,     count,  devices, options,
                                        input_count, inputs, notify,  user_data};
    cl_int code = CL_SUCCESS;
    kiln_wake();
    return module_hooks.link(&call, errcode_ret ? errcode_ret : &code);
}

void kiln_calls_hook(cl_icd_dispatch *hooks, struct kiln_build_hooks module)
{
    module_hooks = module;
    hooks->clBuildProgram = build_program;
    hooks->clCompileProgram = compile_program;
    hooks->clLinkProgram = link_program;
}

bool kiln_build_is_well_formed(const struct kiln_build_call *call)
{
    return (call->notify || !call->user_data) && !call->header_count == !call->headers &&
           !call->header_count == !call->header_names;
}

bool kiln_link_is_well_formed(const struct kiln_link_call *call)
{
    return (call->notify || !call->user_data) && call->input_count && call->inputs;
}

cl_int kiln_pass_build(const struct kiln_build_call *call)
{
    if (call->object)
        return kiln_next.clCompileProgram(call->program, call->device_count, call->devices,
                                          call->options, call->header_count, call->headers,
                                          call->header_names, call->notify, call->user_data);
    return kiln_next.clBuildProgram(call->program, call->device_count, call->devices, call->options,
                                    call->notify, call->user_data);
}

/* A link's program comes twice, in either order and on any thread: to the callback, and returned.
 */
struct pending_link {
    struct kiln_shared shared;
    pthread_mutex_t lock;
    bool arrived;
    atomic_bool notified;
    struct kiln_link_call call; /* its pointers last only as long as the call */
    struct kiln_shared *note;
};

static void destroy_pending(struct kiln_shared *self)
{
    struct pending_link *pending = (struct pending_link *)self;
    kiln_shared_drop(pending->note);
    pthread_mutex_destroy(&pending->lock);
    free(pending);
}

static bool has_failed(cl_program program)
{
    struct kiln_arena arena = {0};
    const struct kiln_device_ids devices = kiln_program_devices(program, &arena);
    bool failed = false;
    KILN_EACH (cl_device_id, device, devices)
        failed |= kiln_build_status(program, *device) == CL_BUILD_ERROR;
    kiln_arena_release(&arena);
    return failed;
}

/* A driver may free the program of a failed link by itself, once the callback has seen it. */
static void arrive(struct pending_link *pending, cl_program program)
{
    pthread_mutex_lock(&pending->lock);
    if (program && !pending->arrived && !has_failed(program))
        kiln_program_follow_link(program, pending->call.context, pending->note);
    pending->arrived = true;
    pthread_mutex_unlock(&pending->lock);
}

static void CL_CALLBACK on_linked(cl_program program, void *user_data)
{
    struct pending_link *pending = user_data;
    const bool first = !atomic_exchange(&pending->notified, true);
    arrive(pending, program);
    pending->call.notify(program, pending->call.user_data);
    if (first)
        kiln_shared_drop(&pending->shared);
}

static cl_program link_with(const struct kiln_link_call *call, kiln_build_callback notify,
                            void *user_data, cl_int *code)
{
    return kiln_next.clLinkProgram(call->context, call->device_count, call->devices, call->options,
                                   call->input_count, call->inputs, notify, user_data, code);
}

cl_program kiln_pass_link(const struct kiln_link_call *call, struct kiln_shared *note, cl_int *code)
{
    if (!call->notify) {
        cl_program program = link_with(call, NULL, call->user_data, code);
        if (program && *code == CL_SUCCESS)
            kiln_program_follow_link(program, call->context, note);
        return program;
    }
    struct pending_link *pending = malloc(sizeof *pending);
    if (!pending)
        return link_with(call, call->notify, call->user_data, code);
    *pending = (struct pending_link){.shared = {2, destroy_pending},
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .call = *call,
                                     .note = kiln_shared_hold(note)};
    cl_program program = link_with(call, on_linked, pending, code);
    arrive(pending, program);
    /* With no program there is no link under way, and so no callback to come. */
    if (!program && !atomic_exchange(&pending->notified, true))
        kiln_shared_drop(&pending->shared);
    kiln_shared_drop(&pending->shared);
    return program;
}
