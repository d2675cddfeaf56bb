/*
 * Hands binaries back, and takes them in again. What the driver was given may be no use to the
 * application: machine code where portable code is due, or a binary that is safe only under Kiln.
 */
#include "runtime/core/drivers/creation.h"
#include "runtime/core/drivers/handlers.h"
#include "runtime/core/drivers/traits.h"
#include "runtime/core/opencl/export.h"
#include "runtime/host/fork.h"
#include "runtime/layer/devices.h"
#include "runtime/layer/serve/serve.h"

static pthread_mutex_t choice_lock = PTHREAD_MUTEX_INITIALIZER;

static void free_lock(void)
{
    kiln_lock_reset(&choice_lock);
}

/* A spare is the binary as the driver made it. A driver's own way of loading has its own answer. */
static void choose_binary(struct kiln_built *built, struct kiln_outcome *outcome)
{
    struct kiln_bytes chosen = built->binary;
    if (outcome->kind == KILN_OUTCOME_SERVED &&
        kiln_handlers_of(&built->device.target)->create_program) {
        if (kiln_export_binary(&chosen, &kiln_next, outcome->binary_program, built->device.id,
                               &outcome->arena) != CL_SUCCESS)
            chosen.size = 0;
    } else if (kiln_bundle_get(&chosen, built->spare_in, KILN_SPARES,
                               kiln_entry_key(built->variant, built->entry.target), &outcome->arena,
                               NULL) != KILN_OK) {
        chosen = built->binary;
    }
    built->binary = chosen;
    built->spare_in = NULL;
}

/* It is chosen when first asked for, and once: the application sizes its buffer by that answer. */
static struct kiln_bytes binary_of(struct kiln_outcome *outcome, cl_device_id device)
{
    struct kiln_bytes binary = {0};
    pthread_mutex_lock(&choice_lock);
    KILN_EACH (struct kiln_built, built, outcome->built) {
        if (built->device.id != device)
            continue;
        if (built->spare_in)
            choose_binary(built, outcome);
        binary = built->binary;
    }
    pthread_mutex_unlock(&choice_lock);
    return binary;
}

cl_int kiln_answer_binaries(struct kiln_query query, struct kiln_outcome *outcome,
                            cl_program program, cl_program_info name)
{
    struct kiln_arena arena = {0};
    const struct kiln_device_ids devices = kiln_outcome_devices(outcome, program, &arena);
    const bool sizes = name == CL_PROGRAM_BINARY_SIZES;
    const size_t each = sizes ? sizeof(size_t) : sizeof(unsigned char *);
    const cl_int code =
        devices.count ? kiln_answer_size(query, devices.count * each) : CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; code == CL_SUCCESS && query.value && i < devices.count; i++) {
        const struct kiln_bytes binary = binary_of(outcome, devices.items[i]);
        if (sizes)
            ((size_t *)query.value)[i] = binary.size;
        else if (binary.size && ((unsigned char **)query.value)[i])
            memcpy(((unsigned char **)query.value)[i], binary.data, binary.size);
    }
    kiln_arena_release(&arena);
    return code;
}

static const struct kiln_driver_handlers *driver_of(cl_device_id device)
{
    cl_platform_id platform;
    if (kiln_next.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL))
        return kiln_handlers_for(KILN_DRIVER_OTHER);
    return kiln_handlers_for(kiln_driver_of_platform(&kiln_next, platform));
}

/* NULL if the driver has no way of its own, or anything fails: it then gets the call as it came. */
static cl_program create_in_drivers_way(cl_context context, cl_uint count, const cl_device_id *list,
                                        const size_t *sizes, const unsigned char **binaries)
{
    struct kiln_arena arena = {0};
    struct kiln_device_binary *given = kiln_arena_array(&arena, count, sizeof *given);
    bool valid = given && context && count && list && sizes && binaries;
    for (cl_uint i = 0; valid && i < count; i++) {
        given[i] = (struct kiln_device_binary){list[i], .bytes = {binaries[i], sizes[i]}};
        valid = list[i] && binaries[i];
    }
    struct kiln_creation creation = {&kiln_next, context, given, count, .arena = &arena};
    const struct kiln_driver_handlers *driver = valid ? driver_of(list[0]) : NULL;
    if (driver && driver->create_program)
        driver->create_program(&creation);
    kiln_arena_release(&arena);
    return creation.program;
}

/* The application may be loading what it read back from a served program, and may read it again. */
static cl_program CL_API_CALL create_with_binary(cl_context context, cl_uint count,
                                                 const cl_device_id *list, const size_t *sizes,
                                                 const unsigned char **binaries, cl_int *statuses,
                                                 cl_int *errcode_ret)
{
    cl_program program = create_in_drivers_way(context, count, list, sizes, binaries);
    if (!program)
        return kiln_program_from_binary(context, count, list, sizes, binaries, statuses,
                                        errcode_ret);
    for (cl_uint i = 0; statuses && i < count; i++)
        statuses[i] = CL_SUCCESS;
    if (errcode_ret)
        *errcode_ret = CL_SUCCESS;
    return kiln_program_follow_binary(program, context);
}

void kiln_serve_binaries(cl_icd_dispatch *hooks)
{
    kiln_after_fork(free_lock);
    hooks->clCreateProgramWithBinary = create_with_binary;
}
