# @package _global_
# Views in a fixed order and to full depth, in place of the policy's choice.
ablation:
  name: fixed_views
  applies_to: [muse]
memory:
  retrieval:
    order: fixed
