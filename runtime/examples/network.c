/*
 * A small convolutional network: network BUNDLE WIDTH HEIGHT
 *
 * Runs convolution, max pooling, depthwise convolution, global average pooling, a fully connected
 * layer and softmax on random weights, and compares the result with the same layers in plain C.
 * BUNDLE is built from kernels/ or kernels/demo.yaml.
 */
#include "tensor_example.h"

#include <math.h>

enum {
    COLOURS = 3,
    FEATURES = 6,
    CLASSES = 10
};

static const char *const FLOAT = "-DT=float";

/* A tensor on the device, and what plain C makes of it. */
struct pair {
    kiln_tensor *tensor;
    float *host;
    size_t x, y, z, count;
};

static struct pair new_pair(size_t x, size_t y, size_t z, size_t w)
{
    size_t count = x * y * z * w;
    return (struct pair){
        new_tensor(KILN_TYPE_F32, x, y, z, w), allocate(count, sizeof(float)), x, y, z, count};
}

static struct pair random_pair(size_t x, size_t y, size_t z, size_t w)
{
    static uint32_t state = 1;
    struct pair pair = new_pair(x, y, z, w);
    for (size_t i = 0; i < pair.count; i++) {
        state = state * 1664525 + 1013904223;
        pair.host[i] = (float)(state >> 8) / (1 << 24) - 0.5F;
    }
    check(kiln_tensor_write(pair.tensor, pair.host, pair.count * sizeof(float), &error));
    return pair;
}

static void release(struct pair pair)
{
    kiln_tensor_release(pair.tensor);
    free(pair.host);
}

/* Zero outside the plane. A coordinate of -1 has wrapped around, so it is outside too. */
static float element(struct pair pair, size_t x, size_t y, size_t z)
{
    return x < pair.x && y < pair.y ? pair.host[(z * pair.y + y) * pair.x + x] : 0;
}

/* Gives the elements one dimension, without a copy: a second tensor over the same buffer. */
static struct pair flatten(struct pair pair)
{
    cl_mem buffer;
    struct pair flat = {NULL, pair.host, pair.count, 1, 1, pair.count};
    kiln_tensor_info info = KILN_TENSOR_INFO_INIT(KILN_TYPE_F32, pair.count);
    check(kiln_tensor_get_buffer(&buffer, pair.tensor, &error));
    check(kiln_tensor_wrap(&flat.tensor, context, buffer, &info, &error));
    kiln_tensor_release(pair.tensor);
    return flat;
}

static void bind_sliding(struct call *call, struct pair in, size_t size_x, size_t size_y,
                         size_t stride, size_t pad)
{
    const size_t values[] = {in.x, in.y, size_x, size_y, stride, stride, pad, pad};
    for (size_t i = 0; i < 8; i++)
        bind_uint(call, values[i]);
}

/* ---- Layers. Each enqueues its kernel, does the same in plain C, and releases its input. -----*/

/* 3 x 3 filters, then ReLU. A depthwise filter sees its own channel only. */
static struct pair convolve(struct pair in, bool depthwise)
{
    const float limits[] = {0, INFINITY};
    size_t channels = depthwise ? 1 : in.z;
    struct pair weights =
        depthwise ? random_pair(3, 3, FEATURES, 1) : random_pair(3, 3, in.z, FEATURES);
    struct pair bias = random_pair(FEATURES, 1, 1, 1), out = new_pair(in.x, in.y, FEATURES, 1);

    struct call call = new_call(depthwise ? "depthwise" : "convolution", FLOAT);
    bind_at_rest(&call, in.tensor, 3);
    bind_output(&call, out.tensor);
    bind_at_rest(&call, weights.tensor, depthwise ? 3 : 4);
    bind_at_rest(&call, bias.tensor, 1);
    bind_sliding(&call, in, 3, 3, 1, 1);
    if (!depthwise)
        bind_uint(&call, channels);
    for (size_t i = 0; i < 2; i++)
        check(kiln_op_bind_value(call.op, &call.index, &limits[i], sizeof(float), &error));
    run(&call, out.tensor, 1, depthwise ? 1 : 4);

    for (size_t i = 0; i < out.count; i++) {
        size_t x = i % out.x, y = i / out.x % out.y, z = i / out.x / out.y;
        float sum = bias.host[z];
        for (size_t tap = 0; tap < 9 * channels; tap++)
            sum += weights.host[9 * channels * z + tap] *
                   element(in, x + tap % 3 - 1, y + tap / 3 % 3 - 1, depthwise ? z : tap / 9);
        out.host[i] = fmaxf(sum, 0);
    }
    release(in);
    release(weights);
    release(bias);
    return out;
}

/* The maximum of each 2 x 2 block, or the average of each whole plane. */
static struct pair pool(struct pair in, bool average)
{
    size_t size_x = average ? in.x : 2, size_y = average ? in.y : 2;
    struct pair out = new_pair(in.x / size_x, in.y / size_y, in.z, 1);

    struct call call = new_call(average ? "average_pool" : "max_pool", FLOAT);
    bind_at_rest(&call, in.tensor, 3);
    bind_output(&call, out.tensor);
    bind_sliding(&call, in, size_x, size_y, 2, 0);
    run(&call, out.tensor, 1, 1);

    for (size_t i = 0; i < out.count; i++) {
        size_t x = i % out.x * 2, y = i / out.x % out.y * 2, z = i / out.x / out.y;
        double sum = 0, peak = -INFINITY;
        for (size_t tap = 0; tap < size_x * size_y; tap++) {
            float value = element(in, x + tap % size_x, y + tap / size_x, z);
            sum += value;
            peak = fmax(peak, value);
        }
        out.host[i] = (float)(average ? sum / (double)(size_x * size_y) : peak);
    }
    release(in);
    return out;
}

static struct pair connect_fully(struct pair in)
{
    struct pair matrix = random_pair(in.x, CLASSES, 1, 1), bias = random_pair(CLASSES, 1, 1, 1);
    struct pair out = new_pair(1, CLASSES, 1, 1);

    struct call call = new_call("gemv", FLOAT);
    bind_following(&call, matrix.tensor);
    bind_output(&call, out.tensor);
    bind_at_rest(&call, in.tensor, 1);
    bind_at_rest(&call, bias.tensor, 1);
    run(&call, matrix.tensor, in.x, 1); /* one step, and so one work-group, for each row */

    for (size_t y = 0; y < CLASSES; y++) {
        out.host[y] = bias.host[y];
        for (size_t x = 0; x < in.x; x++)
            out.host[y] += element(matrix, x, y, 0) * in.host[x];
    }
    release(in);
    release(matrix);
    release(bias);
    return out;
}

static void softmax_in_place(struct pair scores)
{
    struct call call = new_call("softmax", FLOAT);
    bind_following(&call, scores.tensor);
    bind_output(&call, scores.tensor);
    run(&call, scores.tensor, scores.x, 1);

    float sum = 0;
    for (size_t x = 0; x < scores.x; x++)
        sum += expf(scores.host[x]);
    for (size_t x = 0; x < scores.x; x++)
        scores.host[x] = expf(scores.host[x]) / sum;
}

int main(int argc, char **argv)
{
    size_t width, height;
    start(&width, &height, argc, argv);
    struct pair layer = random_pair(width, height, COLOURS, 1);
    layer = pool(convolve(layer, false), false);
    layer = pool(convolve(layer, true), true);
    layer = flatten(connect_fully(flatten(layer)));
    softmax_in_place(layer);

    float odds[CLASSES];
    size_t best = 0, wrong = 0;
    check(kiln_tensor_read(layer.tensor, odds, sizeof odds, &error));
    for (size_t i = 0; i < CLASSES; i++) {
        best = odds[i] > odds[best] ? i : best;
        wrong += !(fabsf(odds[i] - layer.host[i]) < 1e-5F);
    }
    printf("%zu x %zu: class %zu at %.4f, %zu wrong\n", width, height, best, odds[best], wrong);
    release(layer);
    finish();
    return wrong != 0;
}
