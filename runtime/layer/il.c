#include "runtime/layer/il.h"

#include "runtime/layer/devices.h"

#define CREATE_NAME "clCreateProgramWithILKHR"
#define SET_NAME "clSetProgramSpecializationConstant"

static bool copy_bytes(struct kiln_bytes *bytes, struct kiln_arena *arena)
{
    bytes->data = (const uint8_t *)kiln_arena_text(arena, (const char *)bytes->data, bytes->size);
    return bytes->data != NULL;
}

static cl_program follow(cl_program program, cl_context context, const void *module, size_t size)
{
    struct kiln_il il = {.module = {module, size}};
    if (!program || !copy_bytes(&il.module, &il.arena))
        il.module.size = 0;
    return kiln_program_follow_il(program, context, il);
}

static cl_program CL_API_CALL create(cl_context context, const void *module, size_t size,
                                     cl_int *errcode_ret)
{
    return follow(kiln_next.clCreateProgramWithIL(context, module, size, errcode_ret), context,
                  module, size);
}

static void *function_of_context(cl_context context, const char *name)
{
    struct kiln_arena arena = {0};
    const struct kiln_device_ids devices = kiln_context_devices(context, &arena);
    void *function = devices.count ? kiln_device_function(devices.items[0], name) : NULL;
    kiln_arena_release(&arena);
    return function;
}

static cl_program CL_API_CALL create_as_extension(cl_context context, const void *module,
                                                  size_t size, cl_int *errcode_ret)
{
    __typeof__(clCreateProgramWithIL) *own;
    const void *address = function_of_context(context, CREATE_NAME);
    memcpy(&own, &address, sizeof own);
    if (!own)
        return kiln_no_object(errcode_ret, CL_INVALID_CONTEXT);
    return follow(own(context, module, size, errcode_ret), context, module, size);
}

/* False when memory runs out. A value that is set again and again takes no more of it. */
static bool keep_constant(struct kiln_il *il, struct kiln_constant constant)
{
    struct kiln_constants *all = &il->constants;
    size_t at = all->count;
    while (at && all->items[at - 1].id >= constant.id)
        at--;
    const bool known = at < all->count && all->items[at].id == constant.id;
    if (known && all->items[at].value.size == constant.value.size) {
        memcpy((uint8_t *)all->items[at].value.data, constant.value.data, constant.value.size);
        return true;
    }
    if (!copy_bytes(&constant.value, &il->arena))
        return false;
    if (!known) {
        struct kiln_constant *items =
            kiln_arena_grow(&il->arena, all->items, all->count, sizeof *items);
        if (!items)
            return false;
        memmove(items + at + 1, items + at, (all->count - at) * sizeof *items);
        *all = (struct kiln_constants){items, all->count + 1};
    }
    all->items[at] = constant;
    return true;
}

static cl_int note_constant(cl_int code, cl_program handle, struct kiln_constant constant)
{
    struct kiln_object *program = code == CL_SUCCESS ? kiln_program_find(handle) : NULL;
    if (!program)
        return code;
    pthread_mutex_lock(&program->turn);
    if (!constant.value.data || !keep_constant(&program->il, constant))
        program->il.module.size = 0;
    pthread_mutex_unlock(&program->turn);
    kiln_object_drop(program);
    return code;
}

static cl_int CL_API_CALL set_constant(cl_program program, cl_uint id, size_t size,
                                       const void *value)
{
    return note_constant(kiln_next.clSetProgramSpecializationConstant(program, id, size, value),
                         program, (struct kiln_constant){id, {value, size}});
}

static cl_int CL_API_CALL set_as_extension(cl_program program, cl_uint id, size_t size,
                                           const void *value)
{
    cl_context context;
    if (kiln_next.clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL))
        return CL_INVALID_PROGRAM;
    __typeof__(clSetProgramSpecializationConstant) *own;
    const void *address = function_of_context(context, SET_NAME);
    memcpy(&own, &address, sizeof own);
    return note_constant(own ? own(program, id, size, value) : CL_INVALID_OPERATION, program,
                         (struct kiln_constant){id, {value, size}});
}

void *CL_API_CALL kiln_il_get_function(cl_platform_id platform, const char *name)
{
    static __typeof__(clCreateProgramWithIL) *const creator = create_as_extension;
    static __typeof__(clSetProgramSpecializationConstant) *const setter = set_as_extension;
    void *address = kiln_next.clGetExtensionFunctionAddressForPlatform(platform, name);
    if (address && !strcmp(name, CREATE_NAME))
        memcpy(&address, &creator, sizeof address);
    else if (address && !strcmp(name, SET_NAME))
        memcpy(&address, &setter, sizeof address);
    return address;
}

void kiln_il_hook(cl_icd_dispatch *hooks)
{
    if (hooks->clCreateProgramWithIL)
        hooks->clCreateProgramWithIL = create;
    if (hooks->clSetProgramSpecializationConstant)
        hooks->clSetProgramSpecializationConstant = set_constant;
    hooks->clGetExtensionFunctionAddressForPlatform = kiln_il_get_function;
}

/* Looks at every word for SPIR-V's "OpDecorate, any id, SpecId", so it errs only towards yes. */
static bool may_have_constants(struct kiln_bytes module)
{
    const uint32_t magic = 0x07230203, decorate = 4 << 16 | 71, spec_id = 1;
    if (module.size < 4 || kiln_load32(module.data) != magic)
        return true;
    for (size_t at = 0; at + 12 <= module.size; at += 4)
        if (kiln_load32(module.data + at) == decorate &&
            kiln_load32(module.data + at + 8) == spec_id)
            return true;
    return false;
}

const char *kiln_il_describe(struct kiln_unit *unit, const struct kiln_il *il,
                             struct kiln_arena *arena)
{
    /* SYCL's runtime, for one, takes that call from the loader with dlsym(), past any preload. */
    if (kiln_is_preloaded() && !il->constants.count && may_have_constants(il->module))
        return "the loader has no layers, so the module's constants may have been set unseen";
    const struct kiln_key key = kiln_key_of_bytes(il->module);
    unit->source = (struct kiln_source_keys){{key, key, key}};
    unit->contents = il->module;
    struct kiln_constant *copies = kiln_arena_array(arena, il->constants.count, sizeof *copies);
    bool copied = copies && il->module.size && copy_bytes(&unit->contents, arena);
    for (size_t i = 0; copied && i < il->constants.count; i++) {
        copies[i] = il->constants.items[i];
        copied = copy_bytes(&copies[i].value, arena);
    }
    unit->constants = (struct kiln_constants){copies, il->constants.count};
    return copied ? NULL : "out of memory";
}
