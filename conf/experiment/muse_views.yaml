defaults: [paper/muse@_here_, _self_]

description: All fifteen viewpoints against each single one.
jobs:
  - memory=none
  - memory=muse ablation=none,view_question,view_task,view_images,view_observations
