#include "runtime/opencl/target.h"

#include "cache/fail.h"
#include "runtime/drivers/families.h"
#include "runtime/drivers/traits.h"

#include <stdlib.h>

static const struct {
    const char *name;
    cl_uint query;
    size_t offset;
} fields[KILN_TARGET_FIELDS - 2] = {
    {"platform name", CL_PLATFORM_NAME, offsetof(struct kiln_target, platform_name)},
    {"platform version", CL_PLATFORM_VERSION, offsetof(struct kiln_target, platform_version)},
    {"device vendor", CL_DEVICE_VENDOR, offsetof(struct kiln_target, device_vendor)},
    {"device name", CL_DEVICE_NAME, offsetof(struct kiln_target, device_name)},
    {"device version", CL_DEVICE_VERSION, offsetof(struct kiln_target, device_version)},
    {"driver version", CL_DRIVER_VERSION, offsetof(struct kiln_target, driver_version)},
    {"address bits", CL_DEVICE_ADDRESS_BITS, offsetof(struct kiln_target, address_bits)},
    {"OpenCL C version", CL_DEVICE_OPENCL_C_VERSION, offsetof(struct kiln_target, c_version)},
    {"extensions", CL_DEVICE_EXTENSIONS, offsetof(struct kiln_target, extensions)},
};

static cl_int query_text(const char **out, const cl_icd_dispatch *cl, cl_platform_id platform,
                         cl_device_id device, cl_uint query, struct kiln_arena *arena)
{
    if (query == CL_DEVICE_ADDRESS_BITS) {
        cl_uint bits = 0;
        const cl_int code = cl->clGetDeviceInfo(device, query, sizeof bits, &bits, NULL);
        *out = kiln_arena_format(arena, "%u", (unsigned)bits);
        return *out ? code : CL_OUT_OF_HOST_MEMORY;
    }
    const bool of_platform = query == CL_PLATFORM_NAME || query == CL_PLATFORM_VERSION;
    const struct kiln_subject subject = {.platform = platform,
                                         .device = of_platform ? NULL : device};
    return kiln_info_text(out, cl, subject, query, arena);
}

static bool read_environment(struct kiln_texts *out, const char *const *names,
                             struct kiln_arena *arena)
{
    for (; names && *names; names++) {
        /* Not secure_getenv(): what counts is what the driver sees. */
        const char *value = getenv(*names);
        if (!value)
            continue;
        out->items = kiln_arena_grow(arena, out->items, out->count, sizeof *out->items);
        if (!out->items ||
            !(out->items[out->count++] = kiln_arena_format(arena, "%s=%s", *names, value)))
            return false;
    }
    return true;
}

kiln_status kiln_device_describe(struct kiln_device *out, const cl_icd_dispatch *cl,
                                 cl_device_id id, struct kiln_arena *arena, kiln_error **error)
{
    *out = (struct kiln_device){.id = id};
    cl_platform_id platform;
    cl_int code = cl->clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    for (size_t i = 0; code == CL_SUCCESS && i < KILN_COUNT(fields); i++) {
        const char **value = (const char **)((char *)&out->target + fields[i].offset);
        code = query_text(value, cl, platform, id, fields[i].query, arena);
    }
    if (code == CL_OUT_OF_HOST_MEMORY)
        return KILN_FAIL_MEMORY(error);
    if (code != CL_SUCCESS)
        return KILN_FAIL_OPENCL(error, code, "clGetDeviceInfo");

    const struct kiln_traits *traits = kiln_traits_of(&out->target);
    if (!read_environment(&out->target.environment, traits->code_variables, arena) ||
        !kiln_target_key(&out->key, &out->target) ||
        (traits->family && !(out->architecture = traits->family->architecture(out, cl, arena))))
        return KILN_FAIL_MEMORY(error);
    return KILN_OK;
}

struct kiln_target_field kiln_target_field(const struct kiln_target *target, unsigned index,
                                           struct kiln_arena *arena)
{
    if (index < KILN_COUNT(fields))
        return (struct kiln_target_field){
            fields[index].name,
            *(const char *const *)((const char *)target + fields[index].offset)};
    if (index > KILN_COUNT(fields))
        return (struct kiln_target_field){"architecture",
                                          target->architecture ? target->architecture : ""};
    const char *joined = "";
    KILN_EACH (const char *, variable, target->environment)
        if (joined)
            joined = kiln_arena_format(arena, "%s%s%s", joined, *joined ? " " : "", *variable);
    return (struct kiln_target_field){"environment", joined};
}

static bool differ(struct kiln_target_field a, struct kiln_target_field b)
{
    return a.value && b.value && strcmp(a.value, b.value);
}

unsigned kiln_target_distance(const struct kiln_target *a, const struct kiln_target *b,
                              struct kiln_arena *arena)
{
    unsigned distance = 0;
    for (unsigned i = 0; i < KILN_TARGET_FIELDS; i++)
        if (differ(kiln_target_field(a, i, arena), kiln_target_field(b, i, arena)))
            distance += i == 0 ? KILN_TARGET_FIELDS : 1;
    return distance;
}

static bool has_word(const char *list, const char *word, size_t length)
{
    while (*(list += strspn(list, " "))) {
        const size_t size = strcspn(list, " ");
        if (size == length && !memcmp(list, word, length))
            return true;
        list += size;
    }
    return false;
}

static void add_words_not_in(struct kiln_buffer *out, const char *words, const char *others,
                             char sign)
{
    while (*(words += strspn(words, " "))) {
        const size_t length = strcspn(words, " ");
        if (!has_word(others, words, length))
            kiln_buffer_format(out, " %c%.*s", sign, (int)length, words);
        words += length;
    }
}

void kiln_target_differences(struct kiln_buffer *out, const struct kiln_target *here,
                             const struct kiln_target *bundled, struct kiln_arena *arena)
{
    const char *separator = "";
    for (unsigned i = 0; i < KILN_TARGET_FIELDS; i++) {
        const struct kiln_target_field a = kiln_target_field(here, i, arena);
        const struct kiln_target_field b = kiln_target_field(bundled, i, arena);
        if (!differ(a, b))
            continue;
        if (i < KILN_COUNT(fields) && fields[i].query == CL_DEVICE_EXTENSIONS) {
            kiln_buffer_format(out, "%sextensions differ here:", separator);
            add_words_not_in(out, a.value, b.value, '+');
            add_words_not_in(out, b.value, a.value, '-');
        } else {
            kiln_buffer_format(out, "%s%s is \"%s\" here and \"%s\" in the bundle", separator,
                               a.name, a.value, b.value);
        }
        if (i == 0) /* on another platform all else differs too */
            return;
        separator = "; ";
    }
}

bool kiln_target_has_extension(const struct kiln_target *target, const char *extension)
{
    return has_word(target->extensions, extension, strlen(extension));
}
