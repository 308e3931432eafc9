# @package _global_
# States are compared by their task alone.
ablation:
  name: view_task
  applies_to: [muse]
memory:
  retrieval:
    views: [task]
