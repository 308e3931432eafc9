# @package _global_
# Logical guidelines alone.
ablation:
  name: no_visual
  applies_to: [vilomem]
memory:
  retrieval:
    visual: 0
