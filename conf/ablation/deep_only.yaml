# @package _global_
# One experience from each round of search.
ablation:
  name: deep_only
  applies_to: [muse]
memory:
  retrieval:
    width: 1
