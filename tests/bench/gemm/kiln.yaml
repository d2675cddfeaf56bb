# A few heavy variants: the tiled GEMM of kernels/, with its launch.
x-arguments:
  - &matrix {tensor: $T, shape: [128, 128, 1], step: [4, 4, 1]}

programs:
  - source: ../../../kernels/gemm.cl
    matrix:
      T: [float, int]
      TILE: [8, 16]
    launches:
      - kernel: gemm
        global: [32, 32]
        local: [$TILE, $TILE]
        args: [*matrix, *matrix, *matrix, {uint: 128}, {uint: 128}, {uint: 1}, {uint: 128}]
