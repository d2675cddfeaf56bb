# A dozen variants of the library, for a quick build. kiln.yaml has them all.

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
    matrix: {T: [float, uchar]}
    launches:
      - {kernel: add, global: [128, 256], local: [16, 4], args: *binary}
      - {kernel: subtract, global: [128, 256], local: [16, 4], args: *binary}
      - {kernel: multiply, global: [128, 256], local: [16, 4], args: *binary}

  - source: gemm.cl
    kernels: [gemm]
    matrix:
      T: [float]
      TILE: [8, 16]
    launches:
      - kernel: gemm
        global: [32, 32]
        local: [$TILE, $TILE]
        args: [*matrix, *matrix, *matrix, *matrix_extent]
