# The kernel library, in OpenCL C 1.2. This file lists each program's kernels and variants. The top
# of each source says what its kernels compute, and how to launch them. In their parameters:
#
#     TYPED3(T, name)     a tensor of T, as kiln_op_bind_tensor() binds it as 3 dimensions: a
#                         pointer, a stride and a step for x, y and z, and an offset, in bytes
#     TYPED1, TYPED4      the same as 1 or 4 dimensions
#     EXTENT              uint width, height, depth, as kiln_op_bind_extent() binds them
#     QUANTIZATION(name)  float scale, int zero, where real = scale * (stored - zero)
#     SLIDING             uint input_width, input_height, size_x, size_y, stride_x, stride_y,
#                         pad_x, pad_y
#
# - Channels lie along z. A batch lies along the fourth dimension, with one launch for each slice.
# - The window is the output's unless the source says otherwise. There is one work-item for each of
#   its steps. Round the global size up to the local size: every kernel guards its edges.
# - A kernel that "walks" a tensor finds its own way from the first element. Bind that tensor with a
#   window of its own, kiln_tensor_get_window(), with spans of three zeros in the dimensions that
#   should follow a batch. Run such a kernel over the whole output; for a part, make views.
# - The elementwise, softmax and normalization kernels may work in place.
# - Conversions to an integer round to the nearest, ties to even, and saturate. Sums of half are
#   kept in float. Sums of integers are kept in int, and must fit.
# - A new kernel needs a reference in tests/kernels/, whose main.c tells how to check it.
#
# Shapes are arguments, so a launch here fixes only the local size that gets specialised code, and
# the problem that `kiln bench` and `kiln tune` time.

options: -cl-kernel-arg-info

x-variants:
  - &half {options: -DT=half, requires: [cl_khr_fp16]}
  - &double {options: -DT=double, requires: [cl_khr_fp64]}

x-arguments:
  # Most launches work on a plane of 512 x 256 elements, one or four to a work-item.
  - &plane {tensor: $T, shape: [512, 256, 1]}
  - &plane4 {tensor: $T, shape: [512, 256, 1], step: [4, 1, 1]}
  - &floats4 {tensor: float, shape: [512, 256, 1], step: [4, 1, 1]}
  - &bytes4 {tensor: uchar, shape: [512, 256, 1], step: [4, 1, 1]}
  - &extent [{uint: 512}, {uint: 256}, {uint: 1}]
  - &binary [*plane4, *plane4, *plane4, *extent]
  - &comparison [*plane4, *plane4, *bytes4, *extent]
  - &quantization [{float: 0.25}, {int: 3}]
  # Slower kernels get fewer elements.
  - &small {tensor: $T, shape: [256, 128, 1]}
  - &small_extent [{uint: 256}, {uint: 128}, {uint: 1}]
  - &rows {tensor: $T, shape: [512, 64, 1], step: [512, 1, 1]}
  - &row {tensor: $T, shape: [512]}
  - &rows_extent [{uint: 512}, {uint: 64}, {uint: 1}]
  - &matrix {tensor: $T, shape: [128, 128, 1], step: [4, 4, 1]}
  - &matrix_extent [{uint: 128}, {uint: 128}, {uint: 1}, {uint: 128}]
  - &large_matrix {tensor: $T, shape: [1024, 1024, 1], step: [$STEP_X, $STEP_Y, 1]}
  - &large_matrix_extent [{uint: 1024}, {uint: 1024}, {uint: 1}, {uint: 1024}]
  # Eight channels of 32 x 32, under a filter of 3 x 3 with a stride and a padding of 1.
  - &maps {tensor: $T, shape: [32, 32, 8]}
  - &maps4 {tensor: $T, shape: [32, 32, 8], step: [1, 1, 4]}
  - &maps_extent [{uint: 32}, {uint: 32}, {uint: 8}]
  - &sliding
    [{uint: 32}, {uint: 32}, {uint: 3}, {uint: 3}, {uint: 1}, {uint: 1}, {uint: 1}, {uint: 1}]
  - &channel {tensor: $T, shape: [1]}
  - &rgb {tensor: uchar, shape: [3, 256, 128]}
  - &gray {tensor: uchar, shape: [256, 128, 1]}
  - &yuv {tensor: uchar, shape: [256, 128, 3]}
  # A stencil's input starts inside its buffer: 256 x 128 elements with a border of 2.
  - &float_bordered [{buffer: float, count: 34320}, {uint: 4}, {uint: 16}, {uint: 1040},
                     {uint: 1040}, {uint: 0}, {uint: 0}, {uint: 2088}]
  - &uchar_bordered [{buffer: uchar, count: 34320}, {uint: 1}, {uint: 4}, {uint: 260},
                     {uint: 260}, {uint: 0}, {uint: 0}, {uint: 522}]
  - &small4 {tensor: $T, shape: [256, 128, 1], step: [4, 1, 1]}
  - &shorts4 {tensor: short, shape: [256, 128, 1], step: [4, 1, 1]}
  - &float_stencil [*float_bordered, *small4, *small_extent]
  - &uchar_stencil [*uchar_bordered, *small4, *small_extent]

programs:
  - source: arithmetic.cl
    kernels: [add, subtract, multiply]
    matrix: {T: [float, int, short, uchar]}
    variants: [*half, *double]
    launches:
      - {kernel: add, global: [128, 256], local: [16, 4], args: *binary}
      - {kernel: subtract, global: [128, 256], local: [16, 4], args: *binary}
      - {kernel: multiply, global: [128, 256], local: [16, 4], args: *binary}

  - source: divide.cl
    kernels: [divide]
    matrix: {T: [float]}
    variants: [*half, *double]
    launches:
      - {kernel: divide, global: [128, 256], local: [16, 4], args: *binary}

  - source: extremum.cl
    kernels: [minimum, maximum]
    matrix: {T: [float, int, uchar]}
    launches:
      - {kernel: minimum, global: [128, 256], local: [16, 4], args: *binary}
      - {kernel: maximum, global: [128, 256], local: [16, 4], args: *binary}

  - source: arithmetic_quantized.cl
    kernels: [add_quantized, multiply_quantized]
    matrix: {T: [uchar, char]}
    launches:
      - kernel: add_quantized
        global: [128, 256]
        local: [16, 4]
        args: [*binary, *quantization, *quantization, *quantization]
      - kernel: multiply_quantized
        global: [128, 256]
        local: [16, 4]
        args: [*binary, *quantization, *quantization, *quantization]

  - source: compare.cl
    kernels: [equal, less, less_equal]
    matrix: {T: [float, int, uchar]}
    launches:
      - {kernel: equal, global: [128, 256], local: [16, 4], args: *comparison}
      - {kernel: less, global: [128, 256], local: [16, 4], args: *comparison}
      - {kernel: less_equal, global: [128, 256], local: [16, 4], args: *comparison}

  - source: where.cl
    kernels: [where]
    matrix: {T: [float, int, uchar]}
    launches:
      - {kernel: where, global: [128, 256], local: [16, 4], args: [*bytes4, *binary]}

  - source: activation.cl
    kernels: [activation]
    matrix:
      T: [float]
      FUNCTION: [RELU, CLAMP, LEAKY_RELU, SIGMOID, TANH, SILU, GELU, HARD_SWISH]
    variants:
      - {options: -DT=half -DFUNCTION=RELU, requires: [cl_khr_fp16]}
      - {options: -DT=half -DFUNCTION=GELU, requires: [cl_khr_fp16]}
      - {options: -DT=double -DFUNCTION=SIGMOID, requires: [cl_khr_fp64]}
    launches:
      - kernel: activation
        global: [128, 256]
        local: [16, 4]
        args: [*plane4, *plane4, *extent, {float: 0.5}, {float: 1}]

  - source: activation_quantized.cl
    kernels: [activation_quantized]
    matrix: {T: [uchar, char], FUNCTION: [CLAMP, SIGMOID, HARD_SWISH]}
    launches:
      - kernel: activation_quantized
        global: [128, 256]
        local: [16, 4]
        args: [*plane4, *plane4, *extent, {float: 0.5}, {float: 1}, *quantization, *quantization]

  - source: cast.cl
    kernels: [cast]
    matrix: {FROM: [uchar, short, int], TO: [float]}
    variants:
      - -DFROM=float -DTO=uchar
      - -DFROM=float -DTO=int
      - -DFROM=short -DTO=uchar
      - {options: -DFROM=float -DTO=half, requires: [cl_khr_fp16]}
      - {options: -DFROM=half -DTO=float, requires: [cl_khr_fp16]}
      - {options: -DFROM=float -DTO=double, requires: [cl_khr_fp64]}
      - {options: -DFROM=double -DTO=float, requires: [cl_khr_fp64]}
    launches:
      - kernel: cast
        global: [128, 256]
        local: [16, 4]
        args: [{tensor: $FROM, shape: [512, 256, 1], step: [4, 1, 1]},
               {tensor: $TO, shape: [512, 256, 1], step: [4, 1, 1]}, *extent]

  - source: quantize.cl
    kernels: [quantize, dequantize]
    matrix: {T: [uchar, char]}
    launches:
      - kernel: quantize
        global: [128, 256]
        local: [16, 4]
        args: [*floats4, *plane4, *extent, *quantization]
      - kernel: dequantize
        global: [128, 256]
        local: [16, 4]
        args: [*plane4, *floats4, *extent, *quantization]

  - source: quantize_channels.cl
    kernels: [quantize_channels, dequantize_channels]
    matrix: {T: [uchar, char]}
    launches:
      - kernel: quantize_channels
        global: [128, 256]
        local: [16, 4]
        args: [*floats4, *plane4, *extent, {buffer: float, count: 1}, {buffer: int, count: 1}]
      - kernel: dequantize_channels
        global: [128, 256]
        local: [16, 4]
        args: [*plane4, *floats4, *extent, {buffer: float, count: 1}, {buffer: int, count: 1}]

  - source: reduce.cl
    kernels: [reduce_x, reduce_y]
    matrix:
      T: [float]
      OP: [SUM, MEAN, MIN, MAX]
    variants:
      - -DT=int -DOP=SUM
      - -DT=uchar -DOP=MEAN
      - -DT=uchar -DOP=MAX
      - {options: -DT=half -DOP=MEAN, requires: [cl_khr_fp16]}
      - {options: -DT=double -DOP=SUM, requires: [cl_khr_fp64]}
    launches:
      - kernel: reduce_x
        global: [64, 256]
        local: [64, 1]
        args: [*plane, {tensor: $T, shape: [1, 256, 1]}, *extent]
      - kernel: reduce_y
        global: [512, 4]
        local: [16, 4]
        args: [*plane, {tensor: $T, shape: [512, 1, 1]}, *extent]

  - source: argmax.cl
    kernels: [argmax, argmin]
    matrix: {T: [float, uchar, char]}
    launches:
      - kernel: argmax
        global: [64, 256]
        local: [64, 1]
        args: [*plane, {tensor: int, shape: [1, 256, 1]}, *extent]
      - kernel: argmin
        global: [64, 256]
        local: [64, 1]
        args: [*plane, {tensor: int, shape: [1, 256, 1]}, *extent]

  - source: softmax.cl
    kernels: [softmax, log_softmax]
    matrix: {T: [float]}
    variants: [*half, *double]
    launches:
      - {kernel: softmax, global: [64, 64], local: [64, 1], args: [*rows, *rows, *rows_extent]}
      - {kernel: log_softmax, global: [64, 64], local: [64, 1], args: [*rows, *rows, *rows_extent]}

  - source: softmax_quantized.cl
    kernels: [softmax_quantized]
    matrix: {T: [uchar, char]}
    launches:
      - kernel: softmax_quantized
        global: [64, 64]
        local: [64, 1]
        args: [*rows, *rows, *rows_extent, {float: 0.25}, {float: 0.004}, {int: 0}]

  - source: normalize.cl
    kernels: [layer_norm, rms_norm]
    matrix: {T: [float]}
    variants: [*half, *double]
    launches:
      - kernel: layer_norm
        global: [64, 64]
        local: [64, 1]
        args: [*rows, *rows, *rows_extent, *row, *row, {float: 0.001}]
      - kernel: rms_norm
        global: [64, 64]
        local: [64, 1]
        args: [*rows, *rows, *rows_extent, *row, {float: 0.001}]

  - source: batch_norm.cl
    kernels: [batch_norm]
    matrix: {T: [float]}
    variants: [*half]
    launches:
      - kernel: batch_norm
        global: [128, 256]
        local: [16, 4]
        args: [*plane4, *plane4, *extent, *channel, *channel, *channel, *channel, {float: 0.001}]

  - source: gemm.cl
    kernels: [gemm]
    matrix:
      T: [float, int]
      TILE: [8, 16]
    tune: # the default, larger blocks for GPUs, and wider vectors for CPUs
      - {TILE: 16, STEP_X: 4, STEP_Y: 4, LANES: 4, TERMS: 32}
      - {TILE: 16, STEP_X: 4, STEP_Y: 8, LANES: 4, TERMS: 16}
      - {TILE: 16, STEP_X: 8, STEP_Y: 4, LANES: 4, TERMS: 32}
      - {TILE: 8, STEP_X: 4, STEP_Y: 8, LANES: 4, TERMS: 32}
      - {TILE: 8, STEP_X: 16, STEP_Y: 8, LANES: [8, 16], TERMS: 32}
    variants:
      - options: -DT=float
        launches:
          - kernel: gemm
            global: [1024 / $STEP_X, 1024 / $STEP_Y]
            local: [$TILE, $TILE]
            args: [*large_matrix, *large_matrix, *large_matrix, *large_matrix_extent]
      - {options: -DT=half -DTILE=16, requires: [cl_khr_fp16]}
      - {options: -DT=double -DTILE=8, requires: [cl_khr_fp64]}
    launches:
      - kernel: gemm
        global: [32, 32]
        local: [$TILE, $TILE]
        args: [*matrix, *matrix, *matrix, *matrix_extent]

  - source: gemm_quantized.cl
    kernels: [gemm_quantized]
    matrix: {T: [uchar, char]}
    launches:
      - kernel: gemm_quantized
        global: [32, 32]
        local: [8, 8]
        args: [*matrix, *matrix, *matrix, *matrix_extent, *quantization, *quantization, {float: 4},
               {int: 0}]

  - source: gemv.cl
    kernels: [gemv]
    matrix: {T: [float]}
    variants: [*half, *double]
    launches:
      - kernel: gemv
        global: [64, 256]
        local: [64, 1]
        args: [*plane, {tensor: $T, shape: [1, 256, 1]}, *extent, *row, {tensor: $T, shape: [256]}]

  - source: convolution.cl
    kernels: [convolution]
    matrix: {T: [float]}
    variants: [*half]
    launches:
      - kernel: convolution
        global: [32, 32, 2]
        local: [16, 4, 1]
        args: [*maps, *maps4, *maps_extent, {tensor: $T, shape: [3, 3, 8, 8]},
               {tensor: $T, shape: [8]}, *sliding, {uint: 8}, {float: 0}, {float: 1000}]

  - source: convolution_quantized.cl
    kernels: [convolution_quantized]
    matrix: {T: [uchar, char]}
    launches:
      - kernel: convolution_quantized
        global: [32, 32, 2]
        local: [16, 4, 1]
        args: [*maps, *maps4, *maps_extent, {tensor: char, shape: [3, 3, 8, 8]},
               {tensor: int, shape: [8]}, *sliding, {uint: 8}, {buffer: float, count: 8},
               *quantization, {float: 16}, {int: 0}]

  - source: depthwise.cl
    kernels: [depthwise]
    matrix: {T: [float]}
    variants: [*half]
    launches:
      - kernel: depthwise
        global: [32, 32, 8]
        local: [16, 4, 1]
        args: [*maps, *maps, *maps_extent, {tensor: $T, shape: [3, 3, 8]}, {tensor: $T, shape: [8]},
               *sliding, {float: 0}, {float: 1000}]

  - source: depthwise_quantized.cl
    kernels: [depthwise_quantized]
    matrix: {T: [uchar, char]}
    launches:
      - kernel: depthwise_quantized
        global: [32, 32, 8]
        local: [16, 4, 1]
        args: [*maps, *maps, *maps_extent, {tensor: char, shape: [3, 3, 8]},
               {tensor: int, shape: [8]}, *sliding, {buffer: float, count: 8}, *quantization,
               {float: 2}, {int: 0}]

  - source: pool.cl
    kernels: [max_pool, average_pool]
    matrix: {T: [float, uchar, char]}
    variants: [*half]
    launches:
      - kernel: max_pool
        global: [32, 32, 8]
        local: [16, 4, 1]
        args: [*maps, *maps, *maps_extent, *sliding]
      - kernel: average_pool
        global: [32, 32, 8]
        local: [16, 4, 1]
        args: [*maps, *maps, *maps_extent, *sliding]

  - source: transpose.cl
    kernels: [transpose]
    matrix: {T: [float, short, uchar]}
    launches:
      - kernel: transpose
        global: [512, 256]
        local: [16, 16]
        args: [{tensor: $T, shape: [256, 512, 1]}, *plane, *extent]

  - source: permute.cl
    kernels: [permute]
    matrix: {T: [float, short, uchar]}
    launches:
      - kernel: permute
        global: [16, 64, 32]
        local: [16, 4, 1]
        args: [{tensor: $T, shape: [32, 64, 64]},
               {tensor: $T, shape: [64, 64, 32], step: [4, 1, 1]}, {uint: 64}, {uint: 64},
               {uint: 32}, {uint: 1}, {uint: 2}, {uint: 0}]

  - source: pad.cl
    kernels: [pad_constant, pad_replicate, pad_reflect]
    matrix: {T: [float, uchar]}
    launches:
      - kernel: pad_constant
        global: [256, 128]
        local: [16, 4]
        args: [{tensor: $T, shape: [248, 120, 1]}, *small, *small_extent, {uint: 248}, {uint: 120},
               {uint: 4}, {uint: 4}, {$T: 0}]
      - kernel: pad_replicate
        global: [256, 128]
        local: [16, 4]
        args: [{tensor: $T, shape: [248, 120, 1]}, *small, *small_extent, {uint: 248}, {uint: 120},
               {uint: 4}, {uint: 4}]
      - kernel: pad_reflect
        global: [256, 128]
        local: [16, 4]
        args: [{tensor: $T, shape: [248, 120, 1]}, *small, *small_extent, {uint: 248}, {uint: 120},
               {uint: 4}, {uint: 4}]

  - source: resize.cl
    kernels: [resize_nearest, resize_bilinear]
    matrix: {T: [float, uchar]}
    launches:
      - kernel: resize_nearest
        global: [256, 128]
        local: [16, 4]
        args: [{tensor: $T, shape: [200, 100, 1]}, *small, *small_extent, {uint: 200}, {uint: 100}]
      - kernel: resize_bilinear
        global: [256, 128]
        local: [16, 4]
        args: [{tensor: $T, shape: [200, 100, 1]}, *small, *small_extent, {uint: 200}, {uint: 100}]

  - source: gray.cl
    kernels: [rgb_to_gray]
    launches:
      - kernel: rgb_to_gray
        global: [256, 128]
        local: [16, 4]
        args: [*rgb, *gray, *small_extent]

  - source: yuv.cl
    kernels: [rgb_to_yuv, yuv_to_rgb]
    launches:
      - {kernel: rgb_to_yuv, global: [256, 128], local: [16, 4], args: [*rgb, *yuv, *small_extent]}
      - {kernel: yuv_to_rgb, global: [256, 128], local: [16, 4], args: [*yuv, *rgb, *small_extent]}

  - source: nv12.cl
    kernels: [nv12_to_rgb]
    launches:
      - kernel: nv12_to_rgb
        global: [256, 128]
        local: [16, 4]
        args: [*gray, {tensor: uchar, shape: [2, 128, 64]}, *rgb, *small_extent]

  - source: gaussian.cl
    kernels: [gaussian3x3, gaussian5x5]
    variants:
      - options: -DT=float
        launches:
          - {kernel: gaussian3x3, global: [64, 128], local: [16, 4], args: *float_stencil}
          - {kernel: gaussian5x5, global: [64, 128], local: [16, 4], args: *float_stencil}
      - options: -DT=uchar
        launches:
          - {kernel: gaussian3x3, global: [64, 128], local: [16, 4], args: *uchar_stencil}
          - {kernel: gaussian5x5, global: [64, 128], local: [16, 4], args: *uchar_stencil}

  - source: sobel.cl
    kernels: [sobel3x3]
    variants:
      - options: -DT=float
        launches:
          - {kernel: sobel3x3, global: [64, 128], local: [16, 4], args: [*float_stencil, *small4]}
      - options: -DT=uchar
        launches:
          - kernel: sobel3x3
            global: [64, 128]
            local: [16, 4]
            args: [*uchar_bordered, *shorts4, *small_extent, *shorts4]

  - source: magnitude.cl
    kernels: [magnitude]
    matrix: {T: [float, short]}
    launches:
      - {kernel: magnitude, global: [128, 256], local: [16, 4], args: *binary}
