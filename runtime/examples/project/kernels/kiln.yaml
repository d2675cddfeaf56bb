programs:
  - source: saxpy.cl
    kernels: [saxpy]
    matrix:
      T: [float, int]
    launches:
      - {kernel: saxpy, global: [1024], local: [64]}
