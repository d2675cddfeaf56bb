programs:
  - name: app
    link:
      - main.cl
      - link: [{source: scale.cl, options: -DFACTOR=3}]
        link_options: -enable-link-options
    kernels: [probe]
    variants: [{options: -DN=2, optional: true}]
  - source: scale.cl
    compile_only: true
    variants: [{options: -DFACTOR=4, optional: true}]
  - source: answer.spv
    constants: {3: {int: 12}}
  - source: feature.cl
    variants: [{options: "", may_fail: true}]
