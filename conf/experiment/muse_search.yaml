defaults: [paper/muse@_here_, _self_]

description: Deep-and-Wide search against each half of it, and the policy's choice of views against a fixed order.
jobs:
  - memory=none
  - memory=muse ablation=none,wide_only,deep_only,fixed_views
report:
  protocol:
    memory.retrieval.depth: [1, 3]
    memory.retrieval.width: [1, 3]
