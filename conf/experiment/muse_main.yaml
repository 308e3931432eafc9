defaults: [paper/muse@_here_, _self_]

description: MuSEAgent against chain of thought, ReAct, Reflexion and ExpeL, on three backbones and four benchmarks.
across:
  backbones:
    - backbone=qwen3_vl_32b
    - backbone=qwen3_vl_235b
    - backbone=qwen35_397b
jobs:
  - memory=none agent=cot agent.max_pixels=100352
  - memory=none,trajectory_reflexion,trajectory_expel,muse
report:
  baseline: {memory: none, agent: react}
  protocol:
    agent: [react, cot]
    agent.max_steps: [20, null]
  published: {paper: MuSEAgent, table: main results}
