# @package _global_
# Exemplars alone.
ablation:
  name: exemplars_only
  applies_to: [dgmem]
memory:
  retrieval:
    categories: 0
