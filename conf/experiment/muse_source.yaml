defaults: [paper/muse@_here_, _self_]

description: Experiences from successes, from failures, and from both.
jobs:
  - memory=none
  - memory=muse ablation=none,successes_only,failures_only
report:
  published: {paper: MuSEAgent, table: "ablation: experience source"}
