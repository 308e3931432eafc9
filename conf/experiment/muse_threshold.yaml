defaults: [paper/muse@_here_, _self_]

description: Accuracy over δ, the least hindsight score of a step that is kept.
jobs:
  - memory=none
  - memory=muse memory.build.threshold=0,3,5,7,9  # values are ours
report:
  protocol: {memory.build.threshold: [0, 3, 5, 7, 9]}
