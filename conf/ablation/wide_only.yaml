# @package _global_
# One round of search at each state.
ablation:
  name: wide_only
  applies_to: [muse]
memory:
  retrieval:
    depth: 1
