# @package _global_
# States are compared by their observations alone.
ablation:
  name: view_observations
  applies_to: [muse]
memory:
  retrieval:
    views: [observations]
