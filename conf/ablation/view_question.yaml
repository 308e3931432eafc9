# @package _global_
# States are compared by their question alone.
ablation:
  name: view_question
  applies_to: [muse]
memory:
  retrieval:
    views: [question]
