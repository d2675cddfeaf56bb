/*
 * The fake driver's SPIR-V, with FAKE_IL set. Whatever its code, a module is one kernel, `answer`,
 * that writes the value of the module's first 32-bit constant. Kiln's probe keeps its own name.
 */
#include "tests/fake/driver.h"

#include <stdlib.h>

enum {
    HEADER_BYTES = 20,
    SPEC_CONSTANT = 4 << 16 | 50
};

static const char *source_of(bool probe, uint32_t value, struct kiln_arena *arena)
{
    return kiln_arena_format(arena, "kernel void %s(global int *out) { out[0] = %u; }",
                             probe ? FAKE_PROBE : "answer", value);
}

static cl_program CL_API_CALL from_module(cl_context context, const void *module, size_t size,
                                          cl_int *code)
{
    const uint8_t *bytes = module;
    if (!getenv("FAKE_IL"))
        return fake_refuse(code, CL_INVALID_OPERATION);
    size_t at = HEADER_BYTES;
    while (at + 16 <= size && kiln_load32(bytes + at) != SPEC_CONSTANT)
        at += 4;
    if (at + 16 > size)
        return fake_refuse(code, CL_INVALID_VALUE);
    const char *nothing = "";
    cl_program program = fake_dispatch.clCreateProgramWithSource(context, 1, &nothing, NULL, code);
    program->source = source_of(memmem(bytes, size, FAKE_PROBE, sizeof FAKE_PROBE),
                                kiln_load32(bytes + at + 12), &program->base.arena);
    if (!strcmp(fake_setting("FAKE_LOSES", ""), "constants"))
        program->lossy = program->source;
    return program;
}

static cl_int CL_API_CALL set_constant(cl_program program, cl_uint id, size_t size,
                                       const void *value)
{
    if (size != sizeof(uint32_t) || !value)
        return CL_INVALID_VALUE;
    program->source =
        source_of(strstr(program->source, FAKE_PROBE), kiln_load32(value), &program->base.arena);
    return CL_SUCCESS;
}

static void *CL_API_CALL get_function(cl_platform_id platform, const char *name)
{
    if (!strcmp(name, "clCreateProgramWithILKHR"))
        return (void *)from_module;
    return strcmp(name, "clSetProgramSpecializationConstant") ? NULL : (void *)set_constant;
}

void fake_install_modules(cl_icd_dispatch *table)
{
    table->clCreateProgramWithIL = from_module;
    table->clSetProgramSpecializationConstant = set_constant;
    table->clGetExtensionFunctionAddressForPlatform = get_function;
}
