programs:
  - source: a.cl
    kernels: [answer]
    matrix: {N: [100]}
    tune:
      - {GROUP: 4, ERROR: 0}
      - {GROUP: [8, 32], ERROR: [0, 1]}
    tolerance: 1e-6
    launches:
      - {kernel: answer, global: [8192 / $GROUP], local: [$GROUP], args: [{zeros: 2048}]}
