targets: [here, 'nvidia:sm_9*']
programs:
  - source: v1-recording/answer.cl
