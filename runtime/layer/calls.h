/* The calls that build, as an application made them, and how to pass each on. */
#ifndef KILN_RUNTIME_LAYER_CALLS_H
#define KILN_RUNTIME_LAYER_CALLS_H

#include "runtime/layer/objects.h"

/* clBuildProgram(), or with `object` clCompileProgram(). */
struct kiln_build_call {
    cl_program program;
    cl_uint device_count;
    const cl_device_id *devices;
    const char *options; /* may be NULL */
    kiln_build_callback notify;
    void *user_data;
    bool object;
    cl_uint header_count;
    const cl_program *headers;
    const char **header_names;
};

/* clLinkProgram(). */
struct kiln_link_call {
    cl_context context;
    cl_uint device_count;
    const cl_device_id *devices;
    const char *options; /* may be NULL */
    cl_uint input_count;
    const cl_program *inputs;
    kiln_build_callback notify;
    void *user_data;
};

/* What a module does in the stead of those calls. `code` is never NULL. */
struct kiln_build_hooks {
    cl_int (*build)(const struct kiln_build_call *call);
    cl_program (*link)(const struct kiln_link_call *call, cl_int *code);
};

void kiln_calls_hook(cl_icd_dispatch *hooks, struct kiln_build_hooks module);

/* Whether its lists and its callback are as the specification asks. Devices are not looked at. */
bool kiln_build_is_well_formed(const struct kiln_build_call *call);
bool kiln_link_is_well_formed(const struct kiln_link_call *call);

cl_int kiln_pass_build(const struct kiln_build_call *call);

/*
 * Unless the link has failed, its program is followed, with `note`, before the application sees it:
 * in its callback, or as the result. `note` may be NULL, and stays the caller's too.
 */
cl_program kiln_pass_link(const struct kiln_link_call *call, struct kiln_shared *note,
                          cl_int *code);

#endif
