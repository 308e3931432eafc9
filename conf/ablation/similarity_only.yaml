# @package _global_
# Rules ranked without their utilities.
ablation:
  name: similarity_only
  applies_to: [dgmem]
memory:
  retrieval:
    alpha: 1
