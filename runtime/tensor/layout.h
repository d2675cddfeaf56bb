/* Where a tensor's elements lie in its buffer. Makes no OpenCL call. */
#ifndef KILN_TENSOR_LAYOUT_H
#define KILN_TENSOR_LAYOUT_H

#include "runtime/tensor/call.h"

/* Checks `info` and fills in its defaults. `*bytes` is the size of buffer that it needs. */
kiln_status kiln_layout_complete(kiln_tensor_info *info, size_t *bytes, kiln_error **error);

/* Describes a part of `parent`. Its quantization points into the parent's. */
kiln_status kiln_layout_view(kiln_tensor_info *out, const kiln_tensor_info *parent,
                             const size_t at[KILN_MAX_DIMENSIONS],
                             const size_t shape[KILN_MAX_DIMENSIONS], kiln_error **error);

/* The bytes that the elements themselves take. */
size_t kiln_layout_packed_size(const kiln_tensor_info *info);

/* Whether nothing lies between the first element and the last but elements. */
bool kiln_layout_is_packed(const kiln_tensor_info *info);

/* The bytes from the first element to the start of a row. Rows count through y, z and the rest. */
size_t kiln_layout_row_offset(const kiln_tensor_info *info, size_t row);

#endif
