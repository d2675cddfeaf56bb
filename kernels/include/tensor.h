/* The argument convention, and access to the elements of a tensor. kiln.yaml explains it. */
#ifndef KILN_TENSOR_ARGUMENTS_H
#define KILN_TENSOR_ARGUMENTS_H

#include "types.h"

/*
 * The parameters of a tensor of 1 to 4 dimensions. Strides, steps and the offset are in bytes. The
 * pointer has the elements' type so that libkiln-tensor can refuse a tensor of another.
 */
#define AXIS(name, axis) uint name##_stride_##axis, uint name##_step_##axis
#define TYPED1(type, name) global ELEMENT(type) *name##_buffer, AXIS(name, x), uint name##_offset
#define TYPED2(type, name) \
    global ELEMENT(type) *name##_buffer, AXIS(name, x), AXIS(name, y), uint name##_offset
#define TYPED3(type, name)                                                            \
    global ELEMENT(type) *name##_buffer, AXIS(name, x), AXIS(name, y), AXIS(name, z), \
        uint name##_offset
#define TYPED4(type, name)                                                            \
    global ELEMENT(type) *name##_buffer, AXIS(name, x), AXIS(name, y), AXIS(name, z), \
        AXIS(name, w), uint name##_offset

/* The window's size in elements. The global size may be rounded up past it. */
#define EXTENT uint width, uint height, uint depth

/* Whether this work-item lies past the window, when each takes `step_x` elements of a row. */
#define OUTSIDE(step_x)                                                    \
    (get_global_id(0) * (step_x) >= width || get_global_id(1) >= height || \
     get_global_id(2) >= depth)

/*
 * For a function that must be inlined. Arrays stay in registers only if the loops over them unroll,
 * which takes constant arguments. And Mesa's llvmpipe crashes on a barrier in a function it calls.
 */
#define EXPANDED static inline __attribute__((always_inline))

/* How many of this work-item's four elements along an axis lie before `end`. */
static inline uint up_to_4(uint axis, uint end)
{
    return min(4u, end - (uint)get_global_id(axis) * 4);
}

/* A place in a tensor, from which its neighbours can be reached. */
typedef struct {
    global uchar *at;
    size_t stride_x, stride_y, stride_z;
} view;

static inline view make_view(global uchar *at, uint stride_x, uint stride_y, uint stride_z)
{
    view result = {at, stride_x, stride_y, stride_z};
    return result;
}

#define START(name) ((global uchar *)name##_buffer + name##_offset)
#define VIEW(name, bytes) \
    make_view(START(name) + (bytes), name##_stride_x, name##_stride_y, name##_stride_z)
#define STEPS(name, axis, index) (get_global_id(index) * name##_step_##axis)

/* A view at the window's start, or at that of this work-item's plane, row or elements. */
#define ORIGIN(name) VIEW(name, 0)
#define PLANE(name) VIEW(name, STEPS(name, z, 2))
#define ROW(name) VIEW(name, STEPS(name, y, 1) + STEPS(name, z, 2))
#define ITEM(name) VIEW(name, STEPS(name, x, 0) + STEPS(name, y, 1) + STEPS(name, z, 2))

/* The coordinates may be negative. */
static inline view moved(view from, ptrdiff_t x, ptrdiff_t y, ptrdiff_t z)
{
    from.at += (ptrdiff_t)(x * from.stride_x + y * from.stride_y + z * from.stride_z);
    return from;
}

/* One element, to read or to assign: of a view, and of a TYPED1. */
#define AT(type, from, x, y, z) (*(global type *)moved(from, x, y, z).at)
#define AT1(type, name, x) (*(global type *)(START(name) + (size_t)(x)*name##_stride_x))

/*
 * Loads and stores of `count` (1 to 4) elements that are `stride` bytes apart. They touch no other
 * byte. A load repeats its last element in the spare lanes, and a stride of 0 broadcasts.
 */
#define DEFINE_ACCESS(type)                                                                     \
    static inline type##4 gather_##type(const global uchar *at, size_t stride, uint count)      \
    {                                                                                           \
        if (count == 4 && stride == sizeof(type))                                               \
            return vload4(0, (const global type *)at);                                          \
        return (type##4)(*(const global type *)at,                                              \
                         *(const global type *)(at + min(1u, count - 1) * stride),              \
                         *(const global type *)(at + min(2u, count - 1) * stride),              \
                         *(const global type *)(at + (count - 1) * stride));                    \
    }                                                                                           \
    static inline void scatter_##type(global uchar *at, size_t stride, uint count, type##4 all) \
    {                                                                                           \
        if (count == 4 && stride == sizeof(type)) {                                             \
            vstore4(all, 0, (global type *)at);                                                 \
            return;                                                                             \
        }                                                                                       \
        *(global type *)at = all.s0;                                                            \
        if (count > 1)                                                                          \
            *(global type *)(at + stride) = all.s1;                                             \
        if (count > 2)                                                                          \
            *(global type *)(at + 2 * stride) = all.s2;                                         \
        if (count > 3)                                                                          \
            *(global type *)(at + 3 * stride) = all.s3;                                         \
    }

DEFINE_ACCESS(char)
DEFINE_ACCESS(uchar)
DEFINE_ACCESS(short)
DEFINE_ACCESS(ushort)
DEFINE_ACCESS(int)
DEFINE_ACCESS(float)
#ifdef cl_khr_fp16
DEFINE_ACCESS(half)
#endif
#ifdef cl_khr_fp64
DEFINE_ACCESS(double)
#endif

#define GATHER(type) PASTE(gather_, type)
#define SCATTER(type) PASTE(scatter_, type)

/* The same along x, at a view. */
#define LOAD4(type, from, count) GATHER(type)((from).at, (from).stride_x, count)
#define STORE4(type, to, count, all) SCATTER(type)((to).at, (to).stride_x, count, all)

#endif
