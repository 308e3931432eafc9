# @package _global_
# Category rules alone.
ablation:
  name: no_exemplars
  applies_to: [dgmem]
memory:
  retrieval:
    exemplars: 0
