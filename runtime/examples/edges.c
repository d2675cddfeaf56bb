/*
 * An image pipeline: edges BUNDLE WIDTH HEIGHT
 *
 * Finds the edges in a drawn picture (gray, pad, blur, Sobel, magnitude, cast), and compares every
 * pixel with the same steps in plain C. BUNDLE is built from kernels/ or kernels/demo.yaml.
 */
#include "tensor_example.h"

#include <math.h>

/* The blur reads 2 pixels around each, and the gradient 1 more. */
enum {
    MARGIN = 3
};

static size_t width, height;

/* An orange disc on blue stripes. */
static uint8_t *draw(void)
{
    static const uint8_t colours[][3] = {{20, 40, 120}, {30, 60, 150}, {250, 160, 40}};
    uint8_t *rgb = allocate(width * height, 3);
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            double distance =
                hypot((double)x / (double)width - 0.6, (double)y / (double)height - 0.4);
            const uint8_t *colour = colours[distance < 0.3 ? 2 : (x + 2 * y) / 11 % 2];
            for (size_t c = 0; c < 3; c++)
                rgb[(y * width + x) * 3 + c] = colour[c];
        }
    return rgb;
}

/* ---- On the device. Each step releases its input: enqueued work keeps the buffer alive. ------*/

static kiln_tensor *to_gray(kiln_tensor *rgb)
{
    kiln_tensor *gray = new_tensor(KILN_TYPE_U8, width, height, 1, 1);
    struct call call = new_call("rgb_to_gray", NULL);
    bind_at_rest(&call, rgb, 3);
    bind_output(&call, gray);
    run(&call, gray, 1, 1);
    kiln_tensor_release(rgb);
    return gray;
}

static kiln_tensor *new_padded(void)
{
    return new_tensor(KILN_TYPE_U8, width + 2 * MARGIN, height + 2 * MARGIN, 1, 1);
}

static kiln_tensor *pad(kiln_tensor *gray)
{
    kiln_tensor *padded = new_padded();
    struct call call = new_call("pad_replicate", "-DT=uchar");
    bind_at_rest(&call, gray, 3);
    bind_output(&call, padded);
    bind_uint(&call, width);
    bind_uint(&call, height);
    bind_uint(&call, MARGIN);
    bind_uint(&call, MARGIN);
    run(&call, padded, 1, 1);
    kiln_tensor_release(gray);
    return padded;
}

/* The border is undefined, so the outer 2 pixels stay unset. Returns a view of the picture. */
static kiln_tensor *blur(kiln_tensor *padded)
{
    const kiln_border border = {2, 2, 2, 2};
    const size_t corner[KILN_MAX_DIMENSIONS] = {MARGIN, MARGIN};
    const size_t shape[KILN_MAX_DIMENSIONS] = {width, height};
    kiln_tensor *blurred = new_padded(), *view;
    kiln_op *op;
    check(kiln_op_create(&op, context, "gaussian5x5", "-DT=uchar", &error));
    check(kiln_op_bind_simple(op, NULL, padded, blurred, 4, &border, true, &error));
    check(kiln_op_run(op, NULL, &error));
    check(kiln_tensor_create_view(&view, blurred, corner, shape, &error));
    kiln_op_release(op);
    kiln_tensor_release(padded);
    kiln_tensor_release(blurred);
    return view;
}

/* Here the border is defined: it is read from the view's parent. */
static kiln_tensor *gradient_length(kiln_tensor *view)
{
    const kiln_border border = {1, 1, 1, 1};
    kiln_tensor *dx = new_tensor(KILN_TYPE_I16, width, height, 1, 1);
    kiln_tensor *dy = new_tensor(KILN_TYPE_I16, width, height, 1, 1);
    struct call call = new_call("sobel3x3", "-DT=uchar");
    check(kiln_op_bind_simple(call.op, &call.index, view, dx, 4, &border, false, &error));
    bind_following(&call, dy);
    run(&call, dx, 4, 1);

    call = new_call("magnitude", "-DT=short");
    bind_following(&call, dx);
    bind_following(&call, dy);
    bind_output(&call, dx); /* in place */
    run(&call, dx, 4, 1);
    kiln_tensor_release(view);
    kiln_tensor_release(dy);
    return dx;
}

static kiln_tensor *to_bytes(kiln_tensor *shorts)
{
    kiln_tensor *bytes = new_tensor(KILN_TYPE_U8, width, height, 1, 1);
    struct call call = new_call("cast", "-DFROM=short -DTO=uchar");
    check(kiln_op_bind_simple(call.op, NULL, shorts, bytes, 4, NULL, false, &error));
    run(&call, bytes, 4, 1);
    kiln_tensor_release(shorts);
    return bytes;
}

/* ---- In plain C ------------------------------------------------------------------------------*/

static size_t inside(long place, size_t size)
{
    return place < 0 ? 0 : (size_t)place < size ? (size_t)place : size - 1;
}

static int blurred_at(const uint8_t *rgb, long x, long y)
{
    static const int weights[] = {1, 4, 6, 4, 1};
    int sum = 0;
    for (long j = 0; j < 5; j++)
        for (long i = 0; i < 5; i++) {
            const uint8_t *p =
                rgb + 3 * (inside(y + j - 2, height) * width + inside(x + i - 2, width));
            sum += weights[i] * weights[j] * ((299 * p[0] + 587 * p[1] + 114 * p[2] + 500) / 1000);
        }
    return (sum + 128) / 256;
}

static long edge_at(const uint8_t *rgb, long x, long y)
{
    int dx = 0, dy = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++) {
            int value = blurred_at(rgb, x + i, y + j);
            dx += i * (2 - abs(j)) * value;
            dy += j * (2 - abs(i)) * value;
        }
    return lround(fmin(hypot(dx, dy), 255));
}

int main(int argc, char **argv)
{
    start(&width, &height, argc, argv);
    uint8_t *rgb = draw(), *edges = allocate(width, height);
    kiln_tensor *tensor = new_tensor(KILN_TYPE_U8, 3, width, height, 1);
    check(kiln_tensor_write(tensor, rgb, 3 * width * height, &error));
    tensor = to_bytes(gradient_length(blur(pad(to_gray(tensor)))));
    check(kiln_tensor_read(tensor, edges, width * height, &error));
    kiln_tensor_release(tensor);

    size_t strong = 0, wrong = 0;
    for (size_t i = 0; i < width * height; i++) {
        strong += edges[i] > 127;
        wrong += edges[i] != edge_at(rgb, (long)(i % width), (long)(i / width));
    }
    printf("%zu x %zu: %zu pixels on strong edges, %zu wrong\n", width, height, strong, wrong);
    free(rgb);
    free(edges);
    finish();
    return wrong != 0;
}
