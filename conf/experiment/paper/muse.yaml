# What MuSEAgent's experiments share. docs/experiments.md says which values are the paper's.
overrides:
  - agent=react
  - agent.max_steps=20
  - agent.max_pixels=100352
  - tools=offline  # `paper` adds web search, which needs a key and can find a benchmark's answers
  - reasoner=gpt_4o
  - embedder=qwen3_vl_8b_vllm
  - split.train_fraction=0.5
across:
  backbones:
    - backbone=qwen3_vl_32b
  benchmarks:
    - benchmark=vstar
    - benchmark=mme_realworld_lite
    - benchmark=hrbench benchmark.rotations=one
    - benchmark=zoombench benchmark.questions=multiple_choice
report:
  protocol:
    backbone: [Qwen/Qwen3-VL-32B-Instruct, Qwen/Qwen3-VL-235B-A22B-Instruct, Qwen/Qwen3.5-397B-A17B]
    backbone.temperature: 0.7
    backbone.thinking: [true, null]
    agent: react
    agent.max_steps: 20
    agent.max_pixels: 100352
    agent.tools:
      - calculator
      - crop
      - estimate_object_depth
      - estimate_region_depth
      - get_image2images_similarity
      - get_image2texts_similarity
      - get_text2images_similarity
      - localize_objects
      - ocr
      - solve_math_equation
      - visualize_regions
      - web_search
      - zoom_in
    reasoner: gpt-4o
    embedder: Qwen/Qwen3-VL-Embedding-8B
    judge: null
    benchmark: [vstar, mme_realworld_lite, hrbench, zoombench]
    benchmark.resolution: [4k, null]
    benchmark.rotations: [one, null]
    benchmark.questions: [multiple_choice, null]
    benchmark.limit: null
    split.train_fraction: 0.5
    memory.build.rollouts: 1
    memory.build.threshold: 5
    memory.retrieval.depth: 3
    memory.retrieval.width: 3
