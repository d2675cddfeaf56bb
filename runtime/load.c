#include "runtime/load.h"

bool kiln_hit_lacks_kernel(const struct kiln_hit *hit, const char *kernel_name, cl_int code)
{
    struct kiln_arena arena = {0};
    struct kiln_entry entry;
    bool lacks = code == CL_INVALID_KERNEL_NAME && kiln_hit_entry(&entry, hit, &arena) == KILN_OK;
    for (size_t i = 0; lacks && i < entry.kernels.count; i++)
        lacks = strcmp(entry.kernels.items[i].name, kernel_name) != 0;
    kiln_arena_release(&arena);
    return lacks;
}

/* Some drivers compile, or notice a bad binary, only when a kernel is made. */
static cl_int prove(struct kiln_load *load, cl_program program, const struct kiln_hit *hit)
{
    if (!load->kernel_name)
        return kiln_try_kernels(load->cl, program);
    cl_int code = CL_INVALID_KERNEL;
    load->kernel = load->cl->clCreateKernel(program, load->kernel_name, &code);
    return load->kernel || kiln_hit_lacks_kernel(hit, load->kernel_name, code) ? CL_SUCCESS : code;
}

bool kiln_load_binaries(const char **refusal, struct kiln_trial *self, struct kiln_hits hits,
                        struct kiln_arena *arena)
{
    struct kiln_load *load = (struct kiln_load *)self;
    cl_device_id *devices = kiln_arena_array(arena, hits.count, sizeof *devices);
    size_t *sizes = kiln_arena_array(arena, hits.count, sizeof *sizes);
    const unsigned char **binaries = kiln_arena_array(arena, hits.count, sizeof *binaries);
    if (!devices || !sizes || !binaries)
        return false;
    for (size_t i = 0; i < hits.count; i++) {
        devices[i] = hits.items[i].device->id;
        sizes[i] = hits.items[i].binary.size;
        binaries[i] = hits.items[i].binary.data;
    }
    cl_int code = CL_INVALID_BINARY;
    cl_program program = kiln_build_binaries(load->cl, load->context, (cl_uint)hits.count, devices,
                                             sizes, binaries, load->options, &code);
    if (program && (code = prove(load, program, hits.items)) == CL_SUCCESS) {
        load->program = program;
        return true;
    }
    if (program)
        load->cl->clReleaseProgram(program);
    *refusal = kiln_arena_format(arena, "the driver refused the binary with OpenCL error %d",
                                 code ? code : CL_INVALID_BINARY);
    return *refusal != NULL;
}
