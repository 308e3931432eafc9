defaults: [paper/muse@_here_, _self_]

description: Every pair of depth and width on V* Bench, from one bank.
across:
  benchmarks: [benchmark=vstar]
jobs:
  - memory=none
  - memory=muse memory.retrieval.depth=1,2,3,4,5 memory.retrieval.width=1,2,3,4,5
report:
  protocol:
    memory.retrieval.depth: [1, 2, 3, 4, 5]
    memory.retrieval.width: [1, 2, 3, 4, 5]
