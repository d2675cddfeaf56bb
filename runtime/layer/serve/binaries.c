/*
 * Hands binaries back from Kiln's own copies. Asking the driver would give NVIDIA's cubin where the
 * PTX is due, and would abort PoCL, which insists on the bitcode that a finished binary has
 * dropped.
 */
#include "runtime/fork.h"
#include "runtime/layer/devices.h"
#include "runtime/layer/serve/serve.h"

static pthread_mutex_t choice_lock = PTHREAD_MUTEX_INITIALIZER;

KILN_AFTER_FORK(free_lock)
{
    kiln_lock_reset(&choice_lock);
}

/*
 * A spare is the binary as the driver made it, so it is the one to return. It is read when first
 * asked for, and only then: the application sizes its buffer by the first answer.
 */
static struct kiln_bytes binary_of(struct kiln_outcome *outcome, cl_device_id device)
{
    struct kiln_bytes binary = {0}, spare;
    pthread_mutex_lock(&choice_lock);
    KILN_EACH (struct kiln_built, built, outcome->built) {
        if (built->device.id != device)
            continue;
        if (built->spare_in && kiln_bundle_get(&spare, built->spare_in, KILN_SPARES,
                                               kiln_entry_key(built->variant, built->device.key),
                                               &outcome->arena, NULL) == KILN_OK)
            built->binary = spare;
        built->spare_in = NULL;
        binary = built->binary;
    }
    pthread_mutex_unlock(&choice_lock);
    return binary;
}

cl_int kiln_answer_binaries(struct kiln_query query, struct kiln_outcome *outcome,
                            cl_program program, cl_program_info name)
{
    struct kiln_arena arena = {0};
    const struct kiln_device_ids devices = kiln_program_devices(program, &arena);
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

/* PoCL returns such a binary as it was given, if it does not abort. */
static struct kiln_outcome *keep_pocl_binaries(struct kiln_device_ids devices, const size_t *sizes,
                                               const unsigned char **binaries)
{
    static const char magic[] = "poclbin";
    for (size_t i = 0; i < devices.count; i++)
        if (sizes[i] < sizeof magic || memcmp(binaries[i], magic, sizeof magic))
            return NULL;
    struct kiln_outcome *outcome = kiln_outcome_new(KILN_OUTCOME_LOADED, devices.count);
    for (size_t i = 0; outcome && i < devices.count; i++) {
        const char *copy = kiln_arena_text(&outcome->arena, (const char *)binaries[i], sizes[i]);
        outcome->built.items[outcome->built.count++] = (struct kiln_built){
            .device.id = devices.items[i], .binary = {(const uint8_t *)copy, copy ? sizes[i] : 0}};
    }
    return outcome;
}

/* The application may be loading what it read back from a served program, and may read it again. */
static cl_program CL_API_CALL create_with_binary(cl_context context, cl_uint count,
                                                 const cl_device_id *list, const size_t *sizes,
                                                 const unsigned char **binaries, cl_int *statuses,
                                                 cl_int *errcode_ret)
{
    cl_program program =
        kiln_program_from_binary(context, count, list, sizes, binaries, statuses, errcode_ret);
    struct kiln_object *object = kiln_program_find(program);
    if (!object)
        return program;
    struct kiln_arena arena = {0};
    const struct kiln_device_ids devices = kiln_build_devices(program, count, list, &arena);
    struct kiln_outcome *outcome =
        count && devices.count == count ? keep_pocl_binaries(devices, sizes, binaries) : NULL;
    if (outcome)
        kiln_object_set_note(object, &outcome->shared);
    kiln_object_drop(object);
    kiln_arena_release(&arena);
    return program;
}

void kiln_serve_binaries(cl_icd_dispatch *hooks)
{
    hooks->clCreateProgramWithBinary = create_with_binary;
}
