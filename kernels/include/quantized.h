/* Quantized values: real = scale * (stored - zero). */
#ifndef KILN_QUANTIZED_H
#define KILN_QUANTIZED_H

#include "types.h"

/* The parameters of a tensor that is quantized as a whole. */
#define QUANTIZATION(name) float name##_scale, int name##_zero

#define DEQUANTIZE4(stored, scale, zero) (convert_float4(convert_int4(stored) - (zero)) * (scale))

/* `steps` is real / scale. It is rounded first, so that ties do not depend on the zero point. */
#define QUANTIZE(type, steps, zero) CONVERT(type, rint(steps) + (float)(zero))
#define QUANTIZE4(type, steps, zero) CONVERT4(type, rint(steps) + (float)(zero))

#endif
