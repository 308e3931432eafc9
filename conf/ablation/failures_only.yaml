# @package _global_
# Experiences from failed problems alone.
ablation:
  name: failures_only
  applies_to: [muse]
memory:
  build:
    origin: failures
