# @package _global_
# States are compared by their images alone.
ablation:
  name: view_images
  applies_to: [muse]
memory:
  retrieval:
    views: [images]
