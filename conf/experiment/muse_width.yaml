defaults: [paper/muse@_here_, _self_]

description: Accuracy over the width K of MuSEAgent's search.
jobs:
  - memory=none
  - memory=muse memory.retrieval.width=1,2,3,4,5
report:
  protocol: {memory.retrieval.width: [1, 2, 3, 4, 5]}
