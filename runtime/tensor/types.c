#include "runtime/tensor/types.h"

#include <string.h>

static const char *const type_names[] = {
    [KILN_TYPE_U8] = "uchar",  [KILN_TYPE_I8] = "char",   [KILN_TYPE_U16] = "ushort",
    [KILN_TYPE_I16] = "short", [KILN_TYPE_U32] = "uint",  [KILN_TYPE_I32] = "int",
    [KILN_TYPE_U64] = "ulong", [KILN_TYPE_I64] = "long",  [KILN_TYPE_F16] = "half",
    [KILN_TYPE_F32] = "float", [KILN_TYPE_F64] = "double"};

/* Takes a scalar's or a vector's name, and then `suffix`. KILN_TYPE_ANY for any other text. */
static kiln_type type_named(const char *name, const char *suffix)
{
    for (kiln_type type = KILN_TYPE_U8; type < KILN_COUNT(type_names); type++) {
        const size_t length = strlen(type_names[type]);
        if (!strncmp(name, type_names[type], length) &&
            !strcmp(name + length + strspn(name + length, "0123456789"), suffix))
            return type;
    }
    return KILN_TYPE_ANY;
}

static bool is_float(kiln_type type)
{
    return type >= KILN_TYPE_F16;
}

kiln_status kiln_check_handle(const struct kiln_parameter_type *parameter,
                              enum kiln_handle_kind kind, kiln_error **error)
{
    static const char *const kinds[] = {[KILN_HANDLE_BUFFER] = "a buffer",
                                        [KILN_HANDLE_IMAGE] = "an image",
                                        [KILN_HANDLE_SAMPLER] = "a sampler"};
    const char *name = parameter->known->declared;
    const bool pointer = strchr(name, '*') != NULL;
    const bool image = !pointer && (strstr(name, "image1d_") || strstr(name, "image2d_") ||
                                    strstr(name, "image3d_"));
    const bool sampler = !strcmp(name, "sampler_t");
    const bool suits[] = {[KILN_HANDLE_BUFFER] = pointer,
                          [KILN_HANDLE_IMAGE] = image,
                          [KILN_HANDLE_SAMPLER] = sampler};
    /* A name that is none of these may be a typedef of any. */
    if (suits[kind] || !(pointer || image || sampler || type_named(name, "")))
        return KILN_OK;
    return KILN_FAIL(error, KILN_ERROR_ARGUMENT, "argument %u of %s is %s, and cannot take %s",
                     parameter->index, parameter->kernel, name, kinds[kind]);
}

static bool rows_are_words(const kiln_tensor_info *tensor, size_t word)
{
    bool whole = !(tensor->offset % word) && !(tensor->shape[0] * tensor->strides[0] % word);
    for (size_t d = 1; d < KILN_MAX_DIMENSIONS; d++)
        whole = whole && (tensor->shape[d] == 1 || !(tensor->strides[d] % word));
    return whole;
}

/* Integers also serve to move the bits of other types, and uint and ulong to move several. */
static bool pointer_takes(kiln_type pointee, const kiln_tensor_info *tensor)
{
    const size_t size = kiln_type_size(pointee);
    if (is_float(pointee))
        return tensor->type == pointee;
    if (pointee == KILN_TYPE_U32 || pointee == KILN_TYPE_U64)
        return rows_are_words(tensor, size);
    return size == kiln_type_size(tensor->type);
}

kiln_status kiln_check_elements(const struct kiln_parameter_type *parameter,
                                const kiln_tensor_info *tensor, kiln_error **error)
{
    const kiln_type pointee = type_named(parameter->known->declared, "*");
    kiln_type wanted;
    bool suits;
    if (parameter->is_set) {
        wanted = parameter->set;
        suits = wanted == tensor->type;
    } else if (kiln_type_size(pointee) > 1) {
        wanted = pointee;
        suits = pointer_takes(pointee, tensor);
    } else { /* a pointer to bytes says nothing of the elements */
        wanted = type_named(parameter->known->launched, "");
        suits = kiln_type_size(wanted) == kiln_type_size(tensor->type);
    }
    if (suits || wanted == KILN_TYPE_ANY)
        return KILN_OK;
    return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                     "argument %u of %s takes %s elements, and the tensor's are %s: use another "
                     "variant, or cast the tensor",
                     parameter->index, parameter->kernel, type_names[wanted],
                     type_names[tensor->type]);
}
