# @package _global_
# Experiences from solved problems alone.
ablation:
  name: successes_only
  applies_to: [muse]
memory:
  build:
    origin: successes
