# @package _global_
# Visual guidelines alone.
ablation:
  name: no_logical
  applies_to: [vilomem]
memory:
  retrieval:
    logical: 0
