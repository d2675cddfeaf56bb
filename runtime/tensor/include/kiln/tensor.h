/*
 * libkiln-tensor: tensors, windows and tuned launches for the kernels of a bundle.
 *
 *     kiln_context *context;
 *     kiln_tensor *input, *output;
 *     kiln_op *op;
 *     kiln_tensor_info info = KILN_TENSOR_INFO_INIT(KILN_TYPE_F32, 640, 480);
 *     kiln_context_create(&context, "app.kiln", NULL, NULL);
 *     kiln_tensor_create(&input, context, &info, NULL);
 *     kiln_tensor_create(&output, context, &info, NULL);
 *     kiln_tensor_write(input, pixels, sizeof pixels, NULL);
 *     kiln_op_create(&op, context, "invert", "-DT=float", NULL);
 *     kiln_op_set_type(op, 0, KILN_TYPE_F32, NULL);
 *     kiln_op_set_type(op, 8, KILN_TYPE_F32, NULL);
 *     kiln_op_bind_simple(op, NULL, input, output, 4, NULL, false, NULL);
 *     kiln_op_run(op, NULL, NULL);
 *     kiln_tensor_read(output, pixels, sizeof pixels, NULL);
 *
 * A tensor is an array of up to six dimensions in an OpenCL buffer. An op is a kernel with its
 * arguments bound. A window is the range of elements that one run of an op covers.
 *
 * Link with `pkg-config --cflags --libs kiln-tensor`, or with CMake's Kiln::tensor. The names
 * `kiln-tensor-only` and Kiln::tensor_only leave out the OpenCL loader. It needs OpenCL 1.2, and
 * libkiln rather than the core.
 *
 * Caveats
 * - Dimension 0 is x, the one whose elements are adjacent; then y, z and three more.
 * - A context and all that is made from it are for one thread at a time. Contexts are independent.
 * - OpenCL handles that you give are retained. Handles that you get are borrowed.
 * - Objects keep alive what they use, so release them in any order. Releasing NULL does nothing.
 * - Queues must run in order.
 * - Kiln checks each window against the tensors that follow it. It cannot check your steps and
 *   scalars, or a tensor that the kernel walks by itself: those must be what the kernel expects.
 *
 * On failure `*out` is set to NULL and no object changes. Besides the errors that it lists, a
 * function may return KILN_ERROR_ARGUMENT (a null or invalid argument), KILN_ERROR_MEMORY and
 * KILN_ERROR_OPENCL, and KILN_ERROR_FOREIGN when given an object of another context.
 */
#ifndef KILN_TENSOR_H
#define KILN_TENSOR_H

#include <kiln/kiln.h>
#include <kiln/tuning.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Contexts --------------------------------------------------------------------------------*/

/* An OpenCL context, a device and a queue, with a bundle and a tuner. */
typedef struct kiln_context kiln_context;

/* Start from KILN_CONTEXT_OPTIONS_INIT. Later releases add fields at the end only. */
typedef struct kiln_context_options {
    size_t size;                 /* sizeof(kiln_context_options) */
    cl_context context;          /* to adopt; NULL: the queue's, or a new one */
    cl_device_id device;         /* NULL: the queue's, the context's first, or a GPU, or any */
    cl_command_queue queue;      /* to adopt; NULL: a new one */
    const kiln_options *runtime; /* for kiln_open(), or NULL */
    const void *bundle;          /* a bundle in memory, borrowed, to use in place of a path */
    size_t bundle_size;
    const char *tuning_file; /* read if it exists, and saved to as tuning proceeds; or NULL */
    kiln_tuning_level tuning_level;
    uint32_t profiling; /* 1: kiln_op_get_time() works; an adopted queue must allow profiling */
} kiln_context_options;

#define KILN_CONTEXT_OPTIONS_INIT                                                                \
    {                                                                                            \
        sizeof(kiln_context_options), NULL, NULL, NULL, NULL, NULL, 0, NULL, KILN_TUNING_NONE, 0 \
    }

/*
 * Sets an option from text, as from a command line. Letter case matters only in a path.
 *
 *     tuning-level   none, rapid, normal, exhaustive, or 0 to 3
 *     tuning-file    a path, which is borrowed; "" for none
 *     profiling      on, off, true, false, 1 or 0
 */
kiln_status kiln_context_options_set(kiln_context_options *options, const char *name,
                                     const char *value, kiln_error **error);

/*
 * `bundle_path` is as for kiln_open(). `options` may be NULL; its strings are copied. By default
 * the context makes its own OpenCL context and queue, on the first GPU or else the first device. To
 * use yours, a queue in the options is enough.
 *
 * Errors: those of kiln_open(), for the bundle or the tuning file; KILN_ERROR_NOT_FOUND if there is
 * no device.
 */
kiln_status kiln_context_create(kiln_context **out, const char *bundle_path,
                                const kiln_context_options *options, kiln_error **error);
void kiln_context_release(kiln_context *context);

kiln_status kiln_context_get_cl_context(cl_context *out, kiln_context *context, kiln_error **error);
kiln_status kiln_context_get_device(cl_device_id *out, kiln_context *context, kiln_error **error);
kiln_status kiln_context_get_queue(cl_command_queue *out, kiln_context *context,
                                   kiln_error **error);

/* Borrowed until the context is released or its cl_context is replaced. */
kiln_status kiln_context_get_runtime(kiln_runtime **out, kiln_context *context, kiln_error **error);

/*
 * Moves to another OpenCL context, with a new queue, and opens the bundle again. The device stays
 * if `handle` has it, and is otherwise its first.
 *
 * Errors: KILN_ERROR_IN_USE while any tensor or op lives; those of kiln_open().
 */
kiln_status kiln_context_set_cl_context(kiln_context *context, cl_context handle,
                                        kiln_error **error);

/*
 * Replaces the queue, without waiting: later work starts after what the old queue holds.
 *
 * Errors: KILN_ERROR_FOREIGN for a queue of another context or device.
 */
kiln_status kiln_context_set_queue(kiln_context *context, cl_command_queue queue,
                                   kiln_error **error);

/* ---- Tensors ---------------------------------------------------------------------------------*/

typedef struct kiln_tensor kiln_tensor;

#define KILN_MAX_DIMENSIONS 6

/* A quantized tensor is an integer one with `quantization` set. */
typedef enum kiln_type {
    KILN_TYPE_ANY = 0, /* only for kiln_op_set_type() */
    KILN_TYPE_U8 = 1,
    KILN_TYPE_I8 = 2,
    KILN_TYPE_U16 = 3,
    KILN_TYPE_I16 = 4,
    KILN_TYPE_U32 = 5,
    KILN_TYPE_I32 = 6,
    KILN_TYPE_U64 = 7,
    KILN_TYPE_I64 = 8,
    KILN_TYPE_F16 = 9,
    KILN_TYPE_F32 = 10,
    KILN_TYPE_F64 = 11
} kiln_type;

/* In bytes; 0 if it is not a type. */
size_t kiln_type_size(kiln_type type);

/* Elements around each x-y plane. This struct never grows. */
typedef struct kiln_border {
    size_t left, right, top, bottom;
} kiln_border;

/* real = scale * (stored - offset). This struct never grows. */
typedef struct kiln_quantization {
    size_t count;           /* 0: none; 1: per tensor; else per channel, and equal to shape[axis] */
    size_t axis;            /* the dimension that holds the channels */
    const float *scales;    /* `count` of them, finite and above zero */
    const int32_t *offsets; /* `count` of them, or NULL for zeros */
} kiln_quantization;

/* Start from KILN_TENSOR_INFO_INIT. Later releases add fields at the end only. */
typedef struct kiln_tensor_info {
    size_t size; /* sizeof(kiln_tensor_info) */
    kiln_type type;
    size_t shape[KILN_MAX_DIMENSIONS];   /* trailing zeros stand for ones */
    size_t strides[KILN_MAX_DIMENSIONS]; /* in bytes, never overlapping; 0: as tight as can be */
    size_t offset; /* bytes from the buffer's start to the first element; 0: just the padding */
    kiln_border padding;
    kiln_quantization quantization;
} kiln_tensor_info;

#define KILN_TENSOR_INFO_INIT(type, ...)                                     \
    {                                                                        \
        sizeof(kiln_tensor_info), type, {__VA_ARGS__}, {0}, 0, {0, 0, 0, 0}, \
        {                                                                    \
            0, 0, NULL, NULL                                                 \
        }                                                                    \
    }

/*
 * Allocates a tensor. `info` and its arrays are copied. Padding starts as zero bytes, and the
 * elements as anything.
 *
 * Errors: KILN_ERROR_LIMIT if it is larger than the device allows.
 */
kiln_status kiln_tensor_create(kiln_tensor **out, kiln_context *context,
                               const kiln_tensor_info *info, kiln_error **error);

/* The same over the caller's buffer. Errors: KILN_ERROR_BOUNDS if the buffer is too small. */
kiln_status kiln_tensor_wrap(kiln_tensor **out, kiln_context *context, cl_mem buffer,
                             const kiln_tensor_info *info, kiln_error **error);

/*
 * Makes a sub-tensor: a view of `shape` at the coordinates `at` of `parent`, which may be a view
 * itself. It shares the parent's buffer, strides and quantization, and its padding is all that lies
 * around it in the parent. Trailing zeros in `shape` stand for ones.
 *
 * Errors: KILN_ERROR_BOUNDS if it does not lie inside the parent.
 */
kiln_status kiln_tensor_create_view(kiln_tensor **out, kiln_tensor *parent,
                                    const size_t at[KILN_MAX_DIMENSIONS],
                                    const size_t shape[KILN_MAX_DIMENSIONS], kiln_error **error);

/* Also undoes the maps that were made through this tensor. */
void kiln_tensor_release(kiln_tensor *tensor);

/* Has every default filled in, and lives as long as the tensor. NULL for NULL. */
const kiln_tensor_info *kiln_tensor_get_info(const kiln_tensor *tensor);

/* Borrowed. NULL unless the tensor is a view. */
kiln_tensor *kiln_tensor_get_parent(const kiln_tensor *tensor);

kiln_status kiln_tensor_get_buffer(cl_mem *out, kiln_tensor *tensor, kiln_error **error);

/*
 * The quantization as read-only buffers of float and of int, which start at this tensor's first
 * channel. Either pointer may be NULL.
 */
kiln_status kiln_tensor_get_quantization(cl_mem *scales, cl_mem *offsets, kiln_tensor *tensor,
                                         kiln_error **error);

/*
 * Gives the address of the first element, for reading and writing. Walk it with the strides. A NULL
 * queue is the context's. Without `blocking`, finish that queue before using the address. A map on
 * another queue starts after the work in the context's, and later runs start after the unmap.
 *
 * Maps are counted: the buffer is unmapped when every map of every view of it has been undone. An
 * op does not run while one of its buffers is mapped, even through a parent or a sub-buffer.
 */
kiln_status kiln_tensor_map(void **out, kiln_tensor *tensor, cl_command_queue queue, bool blocking,
                            kiln_error **error);
kiln_status kiln_tensor_unmap(kiln_tensor *tensor, cl_command_queue queue, bool blocking,
                              kiln_error **error);

/* Copy all the elements from or to a packed array of exactly `size` bytes, and wait. */
kiln_status kiln_tensor_write(kiln_tensor *tensor, const void *data, size_t size,
                              kiln_error **error);
kiln_status kiln_tensor_read(kiln_tensor *tensor, void *data, size_t size, kiln_error **error);

/*
 * Enqueue a copy of all the elements, in their order, to or from the whole of an image, and do not
 * wait. Nothing is converted: a pixel of four floats is four elements along x.
 *
 * Errors: KILN_ERROR_BOUNDS if the sizes differ, or a row of the image would cross the tensor's
 * padding; KILN_ERROR_IN_USE if the tensor is mapped.
 */
kiln_status kiln_tensor_copy_to_image(kiln_tensor *tensor, cl_mem image, kiln_error **error);
kiln_status kiln_tensor_copy_from_image(kiln_tensor *tensor, cl_mem image, kiln_error **error);

/* ---- Windows ---------------------------------------------------------------------------------*/

/* The elements from `start` up to but not including `end`, `step` of them to a work-item. */
typedef struct kiln_span {
    size_t start, end, step;
} kiln_span;

/* Valid when start <= end and step >= 1 in each dimension. These two structs never grow. */
typedef struct kiln_window {
    kiln_span spans[KILN_MAX_DIMENSIONS];
} kiln_window;

/* The whole of a tensor, with steps of 1. For NULL, a window that is not valid. */
kiln_window kiln_tensor_get_window(const kiln_tensor *tensor);

/* ---- Ops: kernels with their arguments -------------------------------------------------------*/

/*
 * Bind the arguments once, then run over any window. Each kiln_op_bind_*() sets the arguments from
 * `*index` on, and moves `*index` past them. Binding at the same index again replaces them. Every
 * argument must be bound through the op.
 */
typedef struct kiln_op kiln_op;

/* The arguments and errors are those of kiln_create_kernel(). */
kiln_status kiln_op_create(kiln_op **out, kiln_context *context, const char *kernel_name,
                           const char *variant_options, kiln_error **error);

/* The same for the caller's kernel, which is tuned only if its program is from the runtime. */
kiln_status kiln_op_wrap(kiln_op **out, kiln_context *context, cl_kernel kernel,
                         kiln_error **error);
void kiln_op_release(kiln_op *op);

/* How a kernel deals with a window that is not a whole number of steps. */
typedef enum kiln_convention {
    KILN_CONVENTION_EXTENT = 0,  /* it takes the extent; without one, such a window is refused */
    KILN_CONVENTION_PADDED = 1,  /* it does not: the last step runs on into the tensors' padding */
    KILN_CONVENTION_LEFTOVER = 2 /* it was compiled for the short step, and stays in the window */
} kiln_convention;

/*
 * Call it before binding. The last two are the conventions of Arm Compute Library. Under them a
 * window is rounded up to whole steps, a simple kernel takes no extent, and where every tensor is
 * bound as fewer than three dimensions, each step in the others is a launch.
 *
 * With KILN_CONVENTION_PADDED, ten floats in steps of four need `padding.right` of 2. Too little is
 * refused, and the message says how much is needed. A parent's elements do not count as padding
 * here, so a view must be a whole number of steps wide, or end where its parent does.
 *
 * With KILN_CONVENTION_LEFTOVER, an option such as -DVEC_SIZE_LEFTOVER=2 must suit the window.
 */
kiln_status kiln_op_set_convention(kiln_op *op, kiln_convention convention, kiln_error **error);

/*
 * Says that the tensor whose buffer is argument `index` must have just this type, or with
 * KILN_TYPE_ANY that it may have any. Call it before you bind the tensor. Without it, the first of
 * these rules that applies decides what an argument takes:
 *
 * - A pointer to half, float or double takes just that type.
 * - A pointer to an integer of 16 bits or more takes any type of that size.
 * - A pointer to a typedef named element_float, element_short and so on counts as one to that type.
 *   With element_uchar or element_char it takes any type of one byte.
 * - If the variant's launches in the manifest pass a `tensor` of one type there, it takes any type
 *   of that size.
 * - Anything else, such as a plain `global uchar *` or another typedef, takes no tensor.
 *
 * Most drivers tell a pointer's type only under -cl-kernel-arg-info, so put that in the manifest's
 * options. A pointer to a vector counts as one to its elements, and a run is refused if whole
 * vectors would leave a row. Call this if the kernel guards that edge itself, or if it packs
 * several elements into one word, as RGBA bytes into a uint.
 */
kiln_status kiln_op_set_type(kiln_op *op, cl_uint index, kiln_type type, kiln_error **error);

/*
 * Binds a tensor as 1 to 5 dimensions, which takes 2 * dimensions + 2 arguments:
 *
 *     global uchar *buffer, uint stride_x, uint step_x, uint stride_y, ..., uint offset
 *
 * All are in bytes. A step is the stride times the window's step, and `offset` leads to the element
 * at the window's start, in all six dimensions. So a work-item's first element is at
 *
 *     buffer + offset + get_global_id(0) * step_x + get_global_id(1) * step_y + ...
 *
 * With a NULL `window` the tensor follows the window of each run, slice by slice. Give it a window
 * of its own where the kernel walks it differently, as with weights: kiln_tensor_get_window() binds
 * all of it, at rest. A span of three zeros in that window still follows the run.
 *
 * Broadcasting: where the tensor has size 1 and the span ends past 1, its stride and step are 0.
 * A kernel that loads vectors tests for stride_x == 0. Any other span must lie inside the tensor.
 *
 * Errors: KILN_ERROR_ARGUMENT if the kernel's element type is another, or is not known;
 * KILN_ERROR_BOUNDS if `window` leaves the tensor.
 */
kiln_status kiln_op_bind_tensor(kiln_op *op, cl_uint *index, kiln_tensor *tensor,
                                cl_uint dimensions, const kiln_window *window, kiln_error **error);

/*
 * Binds the whole of a tensor as 2 to 5 dimensions with their sizes, for a kernel that finds its
 * own place in it. That takes 2 * dimensions + 1 arguments, of which the sizes are in elements:
 *
 *     global uchar *buffer, uint stride_y, uint stride_z, ..., uint size_x, ..., uint offset
 *
 * Errors: as above; KILN_ERROR_BOUNDS if the tensor has more dimensions; KILN_ERROR_LIMIT.
 */
kiln_status kiln_op_bind_shaped(kiln_op *op, cl_uint *index, kiln_tensor *tensor,
                                cl_uint dimensions, kiln_error **error);

/* Binds a scalar, vector or struct, which is copied; or, if `value` is NULL, local memory. */
kiln_status kiln_op_bind_value(kiln_op *op, cl_uint *index, const void *value, size_t size,
                               kiln_error **error);

/* Binds a bare buffer, or NULL. Never pass one to kiln_op_bind_value(): the tuner must see it. */
kiln_status kiln_op_bind_buffer(kiln_op *op, cl_uint *index, cl_mem buffer, kiln_error **error);

/* An op is tuned only if its images are CL_MEM_READ_ONLY: a timed run could change any other. */
kiln_status kiln_op_bind_image(kiln_op *op, cl_uint *index, cl_mem image, kiln_error **error);
kiln_status kiln_op_bind_sampler(kiln_op *op, cl_uint *index, cl_sampler sampler,
                                 kiln_error **error);

/*
 * Binds `uint width, uint height, uint depth`: end - start of each run's window in x, y and z, in
 * elements. The kernel thereby promises to guard its own edges. With steps of 4, 1 and 1:
 *
 *     uint x = get_global_id(0) * 4;
 *     if (x >= width || get_global_id(1) >= height || get_global_id(2) >= depth)
 *         return;
 *     uint count = min(4u, width - x);    // the elements that this work-item may write
 *
 * In return a window need not be a whole number of steps, and the global size is rounded up to the
 * local size. So one local size, and the code that a bundle holds for it, serves every image size.
 */
kiln_status kiln_op_bind_extent(kiln_op *op, cl_uint *index, kiln_error **error);

/*
 * Configures a simple kernel, whose first 19 arguments are
 *
 *     the input as 3 dimensions (8), the output as 3 dimensions (8), width, height, depth (3)
 *
 * and sets `*index`, unless NULL, to 19 for its own scalars. The tensors have one shape. A
 * work-item writes up to `elements` elements along x, and reads `border` (NULL: none) around them.
 *
 * With `border_undefined` the op's window shrinks by the border, and the output's rim is left as it
 * was. Otherwise the border is read from the input's padding, or for a view from its parent.
 *
 * Under the other conventions there is no extent, so it sets 16 arguments, and the op's window is
 * rounded up to whole steps. With KILN_CONVENTION_PADDED both tensors need padding for that.
 *
 * Errors: those of kiln_op_bind_tensor(); KILN_ERROR_BOUNDS if the shapes differ, or the border or
 * the last step is wider than the padding.
 */
kiln_status kiln_op_bind_simple(kiln_op *op, cl_uint *index, kiln_tensor *input,
                                kiln_tensor *output, size_t elements, const kiln_border *border,
                                bool border_undefined, kiln_error **error);

/* The largest window of a simple kernel, to cut sub-windows from. */
kiln_status kiln_op_get_window(kiln_window *window, kiln_op *op, kiln_error **error);

/*
 * The local size of an op with an extent, unless it is given another. Declare a launch with `local:
 * [16, 4]` in the manifest, and the bundle holds PoCL's specialised code for it. A global size of
 * 65535 or more in a dimension needs a declared launch that is as large.
 */
#define KILN_LOCAL_X 16
#define KILN_LOCAL_Y 4

/*
 * Sets the local size to use when there is no tuned one; three zeros leave it to the driver. At
 * first it is the kernel's reqd_work_group_size, or else 16 x 4 x 1 with an extent (less if the
 * device needs it) and the driver's choice without.
 */
kiln_status kiln_op_set_local_size(kiln_op *op, const size_t local[3], kiln_error **error);

/*
 * Enqueues the kernel over `window`, and does not wait. There is one work-item for each step in x,
 * y and z, with no global offset, and one launch for each step in the dimensions above: a 3D slice.
 * An empty window launches nothing. A simple kernel takes any part of its window that has the same
 * steps, or NULL for all of it.
 *
 * Above KILN_TUNING_NONE, the first run of a global size tunes it, on copies of the buffers, and
 * that does wait. A kernel that can tell its work-group is never tuned: see <kiln/tuning.h>.
 *
 * Errors: KILN_ERROR_WINDOW if the window is not valid or, with no extent, is not a whole number of
 * steps and work-groups; KILN_ERROR_BOUNDS if it leaves a tensor; KILN_ERROR_LIMIT if an offset,
 * stride or step does not fit in a uint; KILN_ERROR_IN_USE if a tensor is mapped; KILN_ERROR_IO if
 * the tuning file cannot be saved. After any of these, nothing has been enqueued.
 */
kiln_status kiln_op_run(kiln_op *op, const kiln_window *window, kiln_error **error);

/*
 * The same, after the events in `waits`. Unless it is NULL, `*done` gets an event, which the caller
 * releases, that completes when every slice has: for an empty window too. A run does not wait in
 * order to tune: while one of `waits` is pending, it takes the untuned local size.
 */
kiln_status kiln_op_enqueue(kiln_op *op, const kiln_window *window, cl_uint wait_count,
                            const cl_event *waits, cl_event *done, kiln_error **error);

/* Waits for the op's last run, and gives its time on the device. Needs the `profiling` option. */
kiln_status kiln_op_get_time(uint64_t *nanoseconds, kiln_op *op, kiln_error **error);

#ifdef __cplusplus
}
#endif

#endif
