limits:
  - {spills: 0, local_memory: 48K, code_size: 1M, private_memory: 256}
  - {target: amd, scalar_registers: 96}
  - {target: intel, scratch_memory: 0}
programs:
  - source: k.cl
    kernels: [k]
    limits:
      - {registers: 128}
      - {kernel: k, target: "nvidia:*", registers: 168}
      - {kernel: k, spills: any}
