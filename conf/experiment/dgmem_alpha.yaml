defaults: [paper/dgmem@_here_, _self_]

description: Accuracy over α, from ranking rules by utility alone (0) to ranking them by similarity alone (1).
across:
  backbones: [backbone=qwen35_27b]
jobs:
  - memory=none
  - memory=dgmem memory.retrieval.alpha=0,0.2,0.4,0.6,0.8,1
