# A small library whose kernels give the same answers on real drivers and on the fake one:
# `sum` gives 110 + N, and `probe` 17.
include: [include]
options: -DBASE=100
programs:
  - source: sum.cl
    kernels: [sum]
    matrix:
      N: [1, 2]
    launches:
      - {kernel: sum, global: [1], local: [1]}
  - source: probe.cl
