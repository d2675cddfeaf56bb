#include "runtime/tensor/layout.h"

#include "runtime/tensor/call.h"

#include <math.h>
#include <string.h>

size_t kiln_type_size(kiln_type type)
{
    static const uint8_t sizes[] = {
        [KILN_TYPE_U8] = 1,  [KILN_TYPE_I8] = 1,  [KILN_TYPE_U16] = 2, [KILN_TYPE_I16] = 2,
        [KILN_TYPE_U32] = 4, [KILN_TYPE_I32] = 4, [KILN_TYPE_U64] = 8, [KILN_TYPE_I64] = 8,
        [KILN_TYPE_F16] = 2, [KILN_TYPE_F32] = 4, [KILN_TYPE_F64] = 8};
    return (unsigned)type < KILN_COUNT(sizes) ? sizes[type] : 0;
}

/* Sums and products stick at SIZE_MAX, so one test at the end finds any overflow. */
static size_t sum(size_t a, size_t b)
{
    return __builtin_add_overflow(a, b, &a) ? SIZE_MAX : a;
}

static size_t product(size_t a, size_t b)
{
    return __builtin_mul_overflow(a, b, &a) ? SIZE_MAX : a;
}

static kiln_status too_large(kiln_error **error)
{
    return KILN_FAIL(error, KILN_ERROR_LIMIT, "the tensor is larger than the address space");
}

static kiln_status complete_shape(size_t shape[KILN_MAX_DIMENSIONS], kiln_error **error)
{
    size_t rank = KILN_MAX_DIMENSIONS;
    while (rank && !shape[rank - 1])
        shape[--rank] = 1;
    for (size_t d = 0; d < rank; d++)
        if (!shape[d])
            return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                             "shape[%zu] is 0: only the last sizes of a shape may be left out", d);
    return KILN_OK;
}

static kiln_status complete_strides(kiln_tensor_info *info, size_t element, kiln_error **error)
{
    const size_t padding[KILN_MAX_DIMENSIONS] = {sum(info->padding.left, info->padding.right),
                                                 sum(info->padding.top, info->padding.bottom)};
    if (info->strides[0] && info->strides[0] != element)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "strides[0] is %zu, but elements along x are adjacent: use %zu or 0",
                         info->strides[0], element);
    size_t least = element;
    for (size_t d = 0; d < KILN_MAX_DIMENSIONS; d++) {
        if (!info->strides[d])
            info->strides[d] = least;
        if (info->strides[d] < least || info->strides[d] % element)
            return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                             "strides[%zu] is %zu: it must be a multiple of %zu, and at least %zu",
                             d, info->strides[d], element, least);
        least = product(info->strides[d], sum(info->shape[d], padding[d]));
        if (least == SIZE_MAX)
            return too_large(error);
    }
    return KILN_OK;
}

static kiln_status check_quantization(const kiln_tensor_info *info, kiln_error **error)
{
    const kiln_quantization *given = &info->quantization;
    if (!given->count)
        return KILN_OK;
    if (info->type > KILN_TYPE_I64)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT, "only an integer tensor can be quantized");
    if (!given->scales || given->axis >= KILN_MAX_DIMENSIONS)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "quantization needs scales, and an axis below %d", KILN_MAX_DIMENSIONS);
    if (given->count != 1 && given->count != info->shape[given->axis])
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "there are %zu scales for the %zu channels of dimension %zu", given->count,
                         info->shape[given->axis], given->axis);
    for (size_t i = 0; i < given->count; i++)
        if (!isfinite(given->scales[i]) || given->scales[i] <= 0)
            return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                             "scales[%zu] is %g: it must be finite and above zero", i,
                             given->scales[i]);
    return KILN_OK;
}

kiln_status kiln_layout_complete(kiln_tensor_info *info, size_t *bytes, kiln_error **error)
{
    const size_t element = kiln_type_size(info->type);
    if (!element)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT, "%d is not a kiln_type", (int)info->type);
    kiln_status status = complete_shape(info->shape, error);
    if (status == KILN_OK)
        status = complete_strides(info, element, error);
    if (status == KILN_OK)
        status = check_quantization(info, error);
    if (status != KILN_OK)
        return status;

    /* A padded plane fits in a size_t, so its parts do. */
    const kiln_border *padding = &info->padding;
    const size_t before = padding->top * info->strides[1] + padding->left * element;
    const size_t after = padding->bottom * info->strides[1] + padding->right * element;
    if (!info->offset)
        info->offset = before;
    if (info->offset < before || info->offset % element)
        return KILN_FAIL(error, KILN_ERROR_ARGUMENT,
                         "the offset is %zu: it must be a multiple of %zu, and at least %zu",
                         info->offset, element, before);
    *bytes = sum(info->offset, after + element);
    for (size_t d = 0; d < KILN_MAX_DIMENSIONS; d++)
        *bytes = sum(*bytes, (info->shape[d] - 1) * info->strides[d]);
    return *bytes == SIZE_MAX ? too_large(error) : KILN_OK;
}

kiln_status kiln_layout_view(kiln_tensor_info *out, const kiln_tensor_info *parent,
                             const size_t at[KILN_MAX_DIMENSIONS],
                             const size_t shape[KILN_MAX_DIMENSIONS], kiln_error **error)
{
    *out = *parent;
    memcpy(out->shape, shape, sizeof out->shape);
    const kiln_status status = complete_shape(out->shape, error);
    if (status != KILN_OK)
        return status;
    for (size_t d = 0; d < KILN_MAX_DIMENSIONS; d++) {
        if (at[d] >= parent->shape[d] || out->shape[d] > parent->shape[d] - at[d])
            return KILN_FAIL(error, KILN_ERROR_BOUNDS,
                             "in dimension %zu, %zu elements from %zu leave the parent's %zu", d,
                             out->shape[d], at[d], parent->shape[d]);
        out->offset += at[d] * parent->strides[d];
    }
    out->padding.left += at[0];
    out->padding.top += at[1];
    out->padding.right += parent->shape[0] - at[0] - out->shape[0];
    out->padding.bottom += parent->shape[1] - at[1] - out->shape[1];

    kiln_quantization *channels = &out->quantization;
    if (channels->count > 1) {
        channels->count = out->shape[channels->axis];
        channels->scales += at[channels->axis];
        channels->offsets += at[channels->axis];
    }
    return KILN_OK;
}

size_t kiln_layout_packed_size(const kiln_tensor_info *info)
{
    size_t size = info->strides[0];
    for (size_t d = 0; d < KILN_MAX_DIMENSIONS; d++)
        size *= info->shape[d];
    return size;
}

bool kiln_layout_is_packed(const kiln_tensor_info *info)
{
    size_t span = info->strides[0];
    for (size_t d = 0; d < KILN_MAX_DIMENSIONS; d++)
        span += (info->shape[d] - 1) * info->strides[d];
    return span == kiln_layout_packed_size(info);
}

size_t kiln_layout_row_offset(const kiln_tensor_info *info, size_t row)
{
    size_t offset = 0;
    for (size_t d = 1; row && d < KILN_MAX_DIMENSIONS; row /= info->shape[d++])
        offset += row % info->shape[d] * info->strides[d];
    return offset;
}
