workspace: workspace
seed: 0
concurrency: 16
devices: 1
backbone:
  _target_: musexp.models.endpoint.backbone.EndpointBackbone
  model: scripted
  base_url:
  - http://localhost:8000/v1
  api_key_env: null
  timeout: 600.0
  wait_for_server: 0.0
  retries:
    attempts: 10
    timeouts: 4
    first_wait: 0.25
    longest_wait: 8.0
    patience: 180.0
  weights: null
  temperature: 0.7
  max_tokens: 4096
  boxes: unit
  max_images: null
  context_tokens: null
  price: null
  top_p: 1.0
  top_k: null
  presence_penalty: null
  thinking: null
  reasoning_effort: null
  extra_body: null
  lacks: []
  token_parameter: max_tokens
  continues_messages: false
  synthetic_call_extra: null
  max_request_mb: null
  shutdown: null
reasoner: null
judge: null
embedder:
  _target_: musexp.models.embedders.endpoint.EndpointEmbedder
  model: scripted
  base_url:
  - http://localhost:8000/v1
  api_key_env: null
  timeout: 600.0
  wait_for_server: 0.0
  retries:
    attempts: 10
    timeouts: 4
    first_wait: 0.25
    longest_wait: 8.0
    patience: 180.0
  weights: null
  instruction: null
  max_pixels: null
  max_characters: 24000
  batch_size: 64
  max_requests: 32
data_dir: null
benchmark:
  _target_: musexp.benchmarks.custom.benchmark.Custom
  name: custom
  path: problems/problems.jsonl
  limit: null
  train_fraction: 0.5
  image_root: null
  columns: {}
  answer_is: null
  question_in_image: false
  subset: null
  encoding: utf-8-sig
  sheet: null
  decimal_comma: null
split:
  train_fraction: 0.5
  dev_fraction: 0.0
  folds: null
  seed: 0
  file: null
  evaluate: test
source: {}
bank: []
agent:
  _target_: musexp.agents.react.ReAct
  name: react
  max_pixels: null
  prompts: standard
  advice_position: before
  tools:
    crop:
      _target_: musexp.tools.zoom.Crop
    zoom_in:
      _target_: musexp.tools.zoom.ZoomIn
      max_pixels: 8294400
    calculator:
      _target_: musexp.tools.calculator.Calculator
  max_steps: 20
  force_first_tool: false
  force_last_answer: false
memory:
  name: muse
  build:
    _target_: musexp.memory.muse.build.MuseBuilder
    max_loss: 0.2
    rollouts: 1
    temperature: null
    explore: false
    origin: both
    hindsight:
      prompts: standard
      temperature: 0.2
      max_tokens: null
      show_pictures: true
      max_pixels: 589824
      trace_chars: null
      scope: trajectory
      plain_text: false
      review_answer: true
    threshold: 5
    scrub_gold: false
    views:
    - question
    - task
    - images
    - observations
    - question+task
    - question+images
    - question+observations
    - task+images
    - task+observations
    - images+observations
    - question+task+images
    - question+task+observations
    - question+images+observations
    - task+images+observations
    - question+task+images+observations
    attribution: null
  retrieval:
    _target_: musexp.memory.muse.search.DeepAndWideSearch
    depth: 3
    width: 3
    floor: 0.1
    views:
    - question
    - task
    - images
    - observations
    - question+task
    - question+images
    - question+observations
    - task+images
    - task+observations
    - images+observations
    - question+task+images
    - question+task+observations
    - question+images+observations
    - task+images+observations
    - question+task+images+observations
    order: policy
    skip_shown: false
    same_step: false
    alpha: 1.0
    shortlist: 3
  retry: null
  parts: {}
control: null
ablation: null
protocol:
  name: frozen
  window: null
  start: null
  learning: null
budget:
  calls: null
  usd: null
logger: null
preview_size: 16
