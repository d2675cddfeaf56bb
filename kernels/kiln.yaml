# The kernel library. docs/kernels.md lists the kernels and their arguments.
#
# Shapes are arguments, so a launch here fixes only the local size that gets specialised code, and
# the problem that `kiln bench` and `kiln tune` time.

x-variants:
  - &half {options: -DT=half, requires: [cl_khr_fp16]}
  - &double {options: -DT=double, requires: [cl_khr_fp64]}

# Most launches work on one plane of 512 x 256 elements.
x-arguments:
  - &plane {tensor: $T, shape: [512, 256, 1]}
  - &plane4 {tensor: $T, shape: [512, 256, 1], step: [4, 1, 1]}
  - &extent [{uint: 512}, {uint: 256}, {uint: 1}]
  - &binary [*plane4, *plane4, *plane4, {uint: 512}, {uint: 256}, {uint: 1}]
  - &rows {tensor: $T, shape: [512, 64, 1], step: [512, 1, 1]}
  - &rows_extent [{uint: 512}, {uint: 64}, {uint: 1}]
  - &matrix {tensor: $T, shape: [128, 128, 1], step: [4, 4, 1]}
  - &matrix_extent [{uint: 128}, {uint: 128}, {uint: 1}, {uint: 128}]

programs:
  - source: arithmetic.cl
    kernels: [add, subtract, multiply]
    matrix: {T: [float, int, short, uchar]}
    variants: [*half, *double]
    launches:
      - {kernel: add, global: [128, 256], local: [16, 4], args: *binary}
      - {kernel: subtract, global: [128, 256], local: [16, 4], args: *binary}
      - {kernel: multiply, global: [128, 256], local: [16, 4], args: *binary}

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

  - source: softmax.cl
    kernels: [softmax, log_softmax]
    matrix: {T: [float]}
    variants: [*half, *double]
    launches:
      - {kernel: softmax, global: [64, 64], local: [64, 1], args: [*rows, *rows, *rows_extent]}
      - {kernel: log_softmax, global: [64, 64], local: [64, 1], args: [*rows, *rows, *rows_extent]}

  - source: gemm.cl
    kernels: [gemm]
    matrix:
      T: [float, int]
      TILE: [8, 16]
    variants:
      - {options: -DT=half -DTILE=16, requires: [cl_khr_fp16]}
      - {options: -DT=double -DTILE=8, requires: [cl_khr_fp64]}
    launches:
      - kernel: gemm
        global: [32, 32]
        local: [$TILE, $TILE]
        args: [*matrix, *matrix, *matrix, *matrix_extent]

  - source: transpose.cl
    kernels: [transpose]
    matrix: {T: [float, short, uchar]}
    launches:
      - kernel: transpose
        global: [512, 256]
        local: [16, 16]
        args: [{tensor: $T, shape: [256, 512, 1]}, *plane, *extent]
