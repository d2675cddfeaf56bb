#include "runtime/drivers/pocl.h"

#include "cache/map.h"
#include "runtime/drivers/pocl_guard.h"
#include "runtime/fork.h"

#define NO_ROOM "there is no place to run its code from: is PoCL's cache full, or not executable?"

/* By their binaries, so that a program that is made again and again costs its memory once. */
static struct kiln_map guards;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

KILN_AFTER_FORK(forget_if_changing)
{
    if (kiln_lock_reset(&lock))
        guards = (struct kiln_map){0};
}

uint32_t kiln_pocl_preferred_multiple(const cl_icd_dispatch *cl, cl_device_id device)
{
    size_t multiple = 0;
    cl->clGetDeviceInfo(device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, sizeof multiple,
                        &multiple, NULL);
    return (uint32_t)multiple;
}

/* A finished binary's folder is named for its bytes, and a bundle's checksum has shown them whole.
 */
static struct kiln_key key_of_binary(const struct kiln_device_binary *given)
{
    return given->bundle && kiln_pocl_is_finished(given->bytes)
               ? kiln_key_of_text(kiln_pocl_folder_of(given->bytes))
               : kiln_key_of_bytes(given->bytes);
}

static struct kiln_key key_of(const struct kiln_creation *creation, const cl_icd_dispatch *driver)
{
    struct kiln_key key = {{0}};
    for (cl_uint i = 0; i < creation->count; i++) {
        const struct kiln_device_binary *given = &creation->binaries[i];
        const struct {
            struct kiln_key earlier, bytes, entry;
            const cl_icd_dispatch *driver;
            cl_device_id device;
        } all = {key, key_of_binary(given), given->entry_key, driver, given->device};
        key = kiln_key_of_bytes((struct kiln_bytes){(const uint8_t *)&all, sizeof all});
    }
    return key;
}

static struct kiln_pocl_guard *reuse_guard(struct kiln_key key)
{
    pthread_mutex_lock(&lock);
    struct kiln_pocl_guard *guard = kiln_map_get(&guards, key);
    pthread_mutex_unlock(&lock);
    for (; guard; guard = guard->next) {
        bool ready = true;
        KILN_EACH (const struct kiln_pocl_part, part, guard->parts)
            ready = ready && kiln_pocl_code_reuse(&part->code);
        if (ready)
            break;
    }
    return guard;
}

static bool keep_guard(struct kiln_pocl_guard *guard, struct kiln_key key)
{
    pthread_mutex_lock(&lock);
    guard->next = kiln_map_get(&guards, key);
    const bool kept = kiln_map_put(&guards, key, guard);
    pthread_mutex_unlock(&lock);
    return kept;
}

static kiln_status read_part(struct kiln_pocl_part *part, const struct kiln_device_binary *given,
                             const struct kiln_creation *creation, struct kiln_arena *arena)
{
    struct kiln_pocl_binary *binary = &part->code.binary;
    const char *copy = kiln_arena_text(arena, (const char *)given->bytes.data, given->bytes.size);
    if (!copy)
        return KILN_ERROR_MEMORY;
    const kiln_status status = kiln_pocl_binary_read(
        binary, (struct kiln_bytes){(const uint8_t *)copy, given->bytes.size}, arena);
    if (status != KILN_OK)
        return status;
    part->device = given->device;
    binary->preferred_multiple = kiln_pocl_preferred_multiple(creation->cl, given->device);
    part->code.last_checks =
        kiln_arena_array(arena, binary->kernels.count, sizeof *part->code.last_checks);
    return part->code.last_checks &&
                   kiln_pocl_export_prepare(&part->export, binary, given, creation->unit, arena)
               ? KILN_OK
               : KILN_ERROR_MEMORY;
}

static kiln_status read_parts(struct kiln_pocl_guard *guard, const struct kiln_creation *creation)
{
    guard->parts.items =
        kiln_arena_array(&guard->arena, creation->count, sizeof *guard->parts.items);
    kiln_status status = guard->parts.items ? KILN_OK : KILN_ERROR_MEMORY;
    for (size_t i = 0; status == KILN_OK && i < creation->count; i++) {
        status = read_part(&guard->parts.items[i], &creation->binaries[i], creation, &guard->arena);
        guard->parts.count++;
    }
    return status;
}

/* Hands PoCL the guard's binaries. */
static void create(struct kiln_creation *creation, const struct kiln_pocl_guard *guard)
{
    struct kiln_arena arena = {0};
    const cl_uint count = creation->count;
    cl_device_id *devices = kiln_arena_array(&arena, count, sizeof *devices);
    size_t *sizes = kiln_arena_array(&arena, count, sizeof *sizes);
    const unsigned char **binaries = kiln_arena_array(&arena, count, sizeof *binaries);
    bool complete = devices && sizes && binaries;
    for (cl_uint i = 0; complete && i < count; i++) {
        const struct kiln_bytes binary = kiln_pocl_code_binary(&guard->parts.items[i].code, &arena);
        devices[i] = guard->parts.items[i].device;
        sizes[i] = binary.size;
        binaries[i] = binary.data;
        complete = binary.size;
    }
    creation->refusal = NULL;
    creation->code = CL_OUT_OF_HOST_MEMORY;
    if (complete)
        creation->program = creation->cl->clCreateProgramWithBinary(
            creation->context, count, devices, sizes, binaries, NULL, &creation->code);
    for (cl_uint i = 0; complete && creation->program && i < count; i++) {
        if (kiln_pocl_code_arrived(&guard->parts.items[i].code,
                                   (struct kiln_bytes){binaries[i], sizes[i]}))
            continue;
        creation->cl->clReleaseProgram(creation->program);
        creation->program = NULL;
        creation->refusal = NO_ROOM;
    }
    kiln_arena_release(&arena);
}

static void remove_places(const struct kiln_pocl_guard *guard)
{
    KILN_EACH (struct kiln_pocl_part, part, guard->parts) {
        if (part->code.place.folder)
            kiln_pocl_place_remove(&part->code.place);
        part->code.place.folder = NULL;
    }
}

/* In the first medium that has room. */
static void unpack_and_create(struct kiln_creation *creation, const struct kiln_pocl_guard *guard)
{
    for (enum kiln_pocl_medium medium = 0; medium < KILN_POCL_MEDIUM_COUNT; medium++) {
        bool unpacked = true;
        for (cl_uint i = 0; unpacked && i < creation->count; i++)
            if (kiln_pocl_is_finished(creation->binaries[i].bytes))
                unpacked = kiln_pocl_code_unpack(&guard->parts.items[i].code, medium);
        creation->refusal = NO_ROOM;
        if (unpacked)
            create(creation, guard);
        if (creation->program)
            return;
        remove_places(guard);
        if (!creation->refusal)
            return;
    }
}

/* False if a container is of a version that is not known. */
static bool create_with_new_guard(struct kiln_creation *creation, const cl_icd_dispatch *driver,
                                  struct kiln_key key)
{
    creation->code = CL_OUT_OF_HOST_MEMORY;
    struct kiln_pocl_guard *guard = kiln_pocl_guard_new(driver);
    if (!guard)
        return true;
    const kiln_status status = read_parts(guard, creation);
    if (status == KILN_OK)
        unpack_and_create(creation, guard);
    if (creation->program && keep_guard(guard, key)) {
        kiln_pocl_guard_program(guard, creation->program);
        return true;
    }
    if (creation->program) {
        creation->cl->clReleaseProgram(creation->program);
        creation->program = NULL;
        creation->code = CL_OUT_OF_HOST_MEMORY;
        remove_places(guard);
    }
    struct kiln_arena arena = guard->arena;
    kiln_arena_release(&arena);
    return status != KILN_ERROR_FORMAT;
}

/* Whether they are safe as they are, but for a second build. */
static bool have_bitcode(const struct kiln_creation *creation)
{
    struct kiln_arena arena = {0};
    bool all = true;
    for (cl_uint i = 0; all && i < creation->count; i++) {
        const struct kiln_bytes bytes = creation->binaries[i].bytes;
        struct kiln_pocl_binary binary;
        all = !kiln_pocl_is_finished(bytes) || (!kiln_pocl_binary_read(&binary, bytes, &arena) &&
                                                kiln_pocl_root_file(&binary, KILN_POCL_BITCODE));
    }
    kiln_arena_release(&arena);
    return all;
}

bool kiln_pocl_create_program(struct kiln_creation *creation)
{
    for (cl_uint i = 0; i < creation->count; i++)
        if (!creation->binaries[i].bundle && !kiln_pocl_is_finished(creation->binaries[i].bytes))
            return false;
    const cl_icd_dispatch *driver =
        kiln_pocl_guard_launches(creation->cl, creation->binaries[0].device);
    if (!driver) {
        creation->refusal = "a binary with no bitcode needs PoCL to run behind an OpenCL loader";
        return !have_bitcode(creation);
    }
    const struct kiln_key key = key_of(creation, driver);
    struct kiln_pocl_guard *guard = reuse_guard(key);
    if (!guard)
        return create_with_new_guard(creation, driver, key);
    create(creation, guard);
    if (creation->program)
        kiln_pocl_guard_program(guard, creation->program);
    return true;
}
