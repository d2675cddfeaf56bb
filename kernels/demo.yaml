# The variants of kiln.yaml that the examples use, and a quantized GEMM: a quick build.

options: -cl-kernel-arg-info

x-arguments:
  - &plane {tensor: $T, shape: [512, 256, 1]}
  - &plane4 {tensor: $T, shape: [512, 256, 1], step: [4, 1, 1]}
  - &extent [{uint: 512}, {uint: 256}, {uint: 1}]
  - &binary [*plane4, *plane4, *plane4, *extent]
  - &quantization [{float: 0.25}, {int: 3}]
  - &small {tensor: $T, shape: [256, 128, 1]}
  - &small_extent [{uint: 256}, {uint: 128}, {uint: 1}]
  - &rows {tensor: $T, shape: [512, 64, 1], step: [512, 1, 1]}
  - &row {tensor: $T, shape: [512]}
  - &rows_extent [{uint: 512}, {uint: 64}, {uint: 1}]
  - &matrix {tensor: $T, shape: [128, 128, 1], step: [4, 4, 1]}
  - &matrix_extent [{uint: 128}, {uint: 128}, {uint: 1}, {uint: 128}]
  - &maps {tensor: $T, shape: [32, 32, 8]}
  - &maps4 {tensor: $T, shape: [32, 32, 8], step: [1, 1, 4]}
  - &maps_extent [{uint: 32}, {uint: 32}, {uint: 8}]
  - &sliding
    [{uint: 32}, {uint: 32}, {uint: 3}, {uint: 3}, {uint: 1}, {uint: 1}, {uint: 1}, {uint: 1}]
  - &rgb {tensor: uchar, shape: [3, 256, 128]}
  - &gray {tensor: uchar, shape: [256, 128, 1]}
  - &uchar_bordered [{buffer: uchar, count: 34320}, {uint: 1}, {uint: 4}, {uint: 260},
                     {uint: 260}, {uint: 0}, {uint: 0}, {uint: 522}]
  - &small4 {tensor: $T, shape: [256, 128, 1], step: [4, 1, 1]}
  - &shorts4 {tensor: short, shape: [256, 128, 1], step: [4, 1, 1]}
  - &uchar_stencil [*uchar_bordered, *small4, *small_extent]

programs:
  - source: arithmetic.cl
    kernels: [add, subtract, multiply]
    matrix: {T: [float]}
    launches:
      - {kernel: add, global: [128, 256], local: [16, 4], args: *binary}
      - {kernel: subtract, global: [128, 256], local: [16, 4], args: *binary}
      - {kernel: multiply, global: [128, 256], local: [16, 4], args: *binary}

  - source: cast.cl
    kernels: [cast]
    matrix: {FROM: [short], TO: [uchar]}
    launches:
      - kernel: cast
        global: [128, 256]
        local: [16, 4]
        args: [{tensor: $FROM, shape: [512, 256, 1], step: [4, 1, 1]},
               {tensor: $TO, shape: [512, 256, 1], step: [4, 1, 1]}, *extent]

  - source: softmax.cl
    kernels: [softmax, log_softmax]
    matrix: {T: [float]}
    launches:
      - {kernel: softmax, global: [64, 64], local: [64, 1], args: [*rows, *rows, *rows_extent]}
      - {kernel: log_softmax, global: [64, 64], local: [64, 1], args: [*rows, *rows, *rows_extent]}

  - source: gemm.cl
    kernels: [gemm]
    matrix: {T: [float], TILE: [16]}
    launches:
      - kernel: gemm
        global: [32, 32]
        local: [$TILE, $TILE]
        args: [*matrix, *matrix, *matrix, *matrix_extent]

  - source: gemm_quantized.cl
    kernels: [gemm_quantized]
    matrix: {T: [uchar]}
    launches:
      - kernel: gemm_quantized
        global: [32, 32]
        local: [8, 8]
        args: [*matrix, *matrix, *matrix, *matrix_extent, *quantization, *quantization, {float: 4},
               {int: 0}]

  - source: gemv.cl
    kernels: [gemv]
    matrix: {T: [float]}
    launches:
      - kernel: gemv
        global: [64, 256]
        local: [64, 1]
        args: [*plane, {tensor: $T, shape: [1, 256, 1]}, *extent, *row, {tensor: $T, shape: [256]}]

  - source: convolution.cl
    kernels: [convolution]
    matrix: {T: [float]}
    launches:
      - kernel: convolution
        global: [32, 32, 2]
        local: [16, 4, 1]
        args: [*maps, *maps4, *maps_extent, {tensor: $T, shape: [3, 3, 8, 8]},
               {tensor: $T, shape: [8]}, *sliding, {uint: 8}, {float: 0}, {float: 1000}]

  - source: depthwise.cl
    kernels: [depthwise]
    matrix: {T: [float]}
    launches:
      - kernel: depthwise
        global: [32, 32, 8]
        local: [16, 4, 1]
        args: [*maps, *maps, *maps_extent, {tensor: $T, shape: [3, 3, 8]}, {tensor: $T, shape: [8]},
               *sliding, {float: 0}, {float: 1000}]

  - source: pool.cl
    kernels: [max_pool, average_pool]
    matrix: {T: [float]}
    launches:
      - kernel: max_pool
        global: [32, 32, 8]
        local: [16, 4, 1]
        args: [*maps, *maps, *maps_extent, *sliding]
      - kernel: average_pool
        global: [32, 32, 8]
        local: [16, 4, 1]
        args: [*maps, *maps, *maps_extent, *sliding]

  - source: pad.cl
    kernels: [pad_constant, pad_replicate, pad_reflect]
    matrix: {T: [uchar]}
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

  - source: gray.cl
    kernels: [rgb_to_gray]
    launches:
      - kernel: rgb_to_gray
        global: [256, 128]
        local: [16, 4]
        args: [*rgb, *gray, *small_extent]

  - source: gaussian.cl
    kernels: [gaussian3x3, gaussian5x5]
    matrix: {T: [uchar]}
    launches:
      - {kernel: gaussian3x3, global: [64, 128], local: [16, 4], args: *uchar_stencil}
      - {kernel: gaussian5x5, global: [64, 128], local: [16, 4], args: *uchar_stencil}

  - source: sobel.cl
    kernels: [sobel3x3]
    matrix: {T: [uchar]}
    launches:
      - kernel: sobel3x3
        global: [64, 128]
        local: [16, 4]
        args: [*uchar_bordered, *shorts4, *small_extent, *shorts4]

  - source: magnitude.cl
    kernels: [magnitude]
    matrix: {T: [short]}
    launches:
      - {kernel: magnitude, global: [128, 256], local: [16, 4], args: *binary}
