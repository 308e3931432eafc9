# MuSEAgent for models under a billion parameters, with agent=react_small and tools=regions. All values are ours.
defaults:
  - muse

build:
  rollouts: 4
  explore: true
  origin: successes
  scrub_gold: true
  hindsight:
    scope: transition
    plain_text: true
    review_answer: false
    show_pictures: false
    prompts: terse
    temperature: 0
    max_tokens: 32
retrieval:
  depth: 1
  width: 1
  order: fixed
  views: [question]
  same_step: true
