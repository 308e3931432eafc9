# @package _global_
# Experiences from solved and failed problems alike, which is the default of memory=muse.
ablation:
  name: both
  applies_to: [muse]
memory:
  build:
    origin: both
