programs:
- source: answer.cl
  variants:
  - options: -DN=4
    optional: true
    launches:
    - kernel: answer
      global: [8]
      local: [4]
      args: [{zeros: 4}]
    - kernel: answer
      global: [6]
      local: [2]
      offset: [5]
      args: [{zeros: 4}]
