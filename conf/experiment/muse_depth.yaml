defaults: [paper/muse@_here_, _self_]

description: Accuracy over the depth L of MuSEAgent's search.
jobs:
  - memory=none
  - memory=muse memory.retrieval.depth=1,2,3,4,5
report:
  protocol: {memory.retrieval.depth: [1, 2, 3, 4, 5]}
