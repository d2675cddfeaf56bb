# Every key of the first manifest format.
include: [include]
options: -cl-mad-enable
x-shared:
  - &out {buffer: $T, count: 64}
programs:
  - source: scale.cl
    options: -DALPHA=1
    kernels: [scale]
    matrix: {T: [float, int], TILE: [8]}
    variants:
      - -DT=short -DTILE=4
      - options: -DT=double -DTILE=8
        requires: [cl_khr_fp64]
        optional: true
    launches:
      - {kernel: scale, global: [64], local: [$TILE], args: [*out, {int: 3}]}
  - source: every.cl
    variants:
      - launches:
          - kernel: every
            global: [8, 8]
            offset: [1, 0]
            args: [{tensor: uchar, shape: [128], step: [2]}, {zeros: 16}, {local: 32}, null,
                   {bytes: 0000803f}]
