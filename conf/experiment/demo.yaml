description: MuSEAgent against no memory on the generated `tags` task, with SmolVLM-500M on a CPU.
overrides:
  - benchmark=tags
  - benchmark.seed=\${seed}  # decoding is greedy, so a seed would otherwise change nothing
  - backbone=smolvlm_500m
  - agent=react_small
  - tools=regions
jobs:
  - memory=none
  - memory=muse_small
