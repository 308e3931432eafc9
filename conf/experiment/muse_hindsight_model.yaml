defaults: [paper/muse@_here_, _self_]

description: The same rollouts, reviewed by different models.
jobs:
  - memory=none
  - memory=muse reasoner=gpt_4o,gemini_3_flash,qwen3_vl_32b  # all but the first are ours
report:
  protocol: {reasoner: [gpt-4o, gemini-3-flash-preview, Qwen/Qwen3-VL-32B-Instruct]}
