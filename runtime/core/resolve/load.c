#include "runtime/core/resolve/load.h"

#include "runtime/core/drivers/creation.h"
#include "runtime/core/drivers/handlers.h"
#include "runtime/core/drivers/traits.h"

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
    cl_int code = !load->kernel_name || load->test.thorough ? kiln_try_kernels(load->cl, program)
                                                            : CL_SUCCESS;
    if (!load->kernel_name || code != CL_SUCCESS)
        return code;
    code = CL_INVALID_KERNEL;
    load->kernel = load->cl->clCreateKernel(program, load->kernel_name, &code);
    return load->kernel || kiln_hit_lacks_kernel(hit, load->kernel_name, code) ? CL_SUCCESS : code;
}

struct unit_reader {
    struct kiln_unit_reader base;
    const struct kiln_load *load;
};

static const struct kiln_unit *read_unit(const struct kiln_unit_reader *self)
{
    const struct kiln_load *load = ((const struct unit_reader *)self)->load;
    if (!load->wanted ||
        (load->catalog && kiln_catalog_source(load->wanted, load->catalog, NULL) != KILN_OK))
        return NULL;
    return &load->wanted->unit;
}

static bool is_safe_as_it_is(const struct kiln_creation *creation, enum kiln_driver driver)
{
    for (size_t i = 0; i < creation->count; i++)
        if (!kiln_binary_stands_alone(driver, creation->binaries[i].bytes))
            return false;
    return true;
}

/* Creates the program in the driver's own way, if it has one. False when memory runs out. */
static bool create_program(struct kiln_creation *creation, enum kiln_driver driver,
                           const cl_device_id *devices, struct kiln_arena *arena)
{
    const struct kiln_driver_handlers *handlers = kiln_handlers_for(driver);
    if (handlers->create_program && handlers->create_program(creation))
        return true;
    if (!handlers->create_program && !is_safe_as_it_is(creation, driver)) {
        creation->refusal = "only libkiln can load a binary with no bitcode safely";
        creation->blameless = true;
        return true;
    }
    size_t *sizes = kiln_arena_array(arena, creation->count, sizeof *sizes);
    const unsigned char **binaries = kiln_arena_array(arena, creation->count, sizeof *binaries);
    if (!sizes || !binaries)
        return false;
    for (size_t i = 0; i < creation->count; i++) {
        sizes[i] = creation->binaries[i].bytes.size;
        binaries[i] = creation->binaries[i].bytes.data;
    }
    creation->refusal = NULL;
    creation->program = creation->cl->clCreateProgramWithBinary(
        creation->context, creation->count, devices, sizes, binaries, NULL, &creation->code);
    return true;
}

bool kiln_load_binaries(const char **refusal, struct kiln_binary_test *self, struct kiln_hits hits,
                        struct kiln_arena *arena)
{
    struct kiln_load *load = (struct kiln_load *)self;
    cl_device_id *devices = kiln_arena_array(arena, hits.count, sizeof *devices);
    struct kiln_device_binary *binaries = kiln_arena_array(arena, hits.count, sizeof *binaries);
    if (!devices || !binaries)
        return false;
    for (size_t i = 0; i < hits.count; i++) {
        const struct kiln_hit *hit = &hits.items[i];
        devices[i] = hit->device->id;
        binaries[i] =
            (struct kiln_device_binary){devices[i], hit->binary, hit->bundle, hit->entry_key};
    }
    const struct unit_reader reader = {{read_unit}, load};
    struct kiln_creation creation = {load->cl,
                                     load->context,
                                     binaries,
                                     (cl_uint)hits.count,
                                     &reader.base,
                                     arena,
                                     hits.items->resolver,
                                     .code = CL_INVALID_BINARY};
    if (!create_program(&creation, kiln_driver_of(&hits.items->device->target), devices, arena))
        return false;

    cl_program program = creation.program;
    cl_int code = creation.code;
    /* The options are given again: a driver may take its handling of denormals from this call. */
    if (program && code == CL_SUCCESS && !creation.built)
        code =
            load->cl->clBuildProgram(program, creation.count, devices, load->options, NULL, NULL);
    if (program && code == CL_SUCCESS && (code = prove(load, program, hits.items)) == CL_SUCCESS) {
        load->program = program;
        return true;
    }
    if (program)
        load->cl->clReleaseProgram(program);
    load->blameless |= creation.blameless;
    *refusal = creation.refusal
                   ? creation.refusal
                   : kiln_arena_format(arena, "the driver refused the binary with OpenCL error %d",
                                       code ? code : CL_INVALID_BINARY);
    return *refusal != NULL;
}
