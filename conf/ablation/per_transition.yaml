# @package _global_
# One hindsight call for each step, as the paper describes it.
ablation:
  name: per_transition
  applies_to: [muse]
memory:
  build:
    hindsight:
      scope: transition
