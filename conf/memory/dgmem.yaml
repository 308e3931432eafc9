# DG-Mem. docs/methods/dgmem.md explains every setting.
name: dgmem
build:
  _target_: musexp.memory.dgmem.build.DualGrainBuilder
  rollouts: 4  # N; ours
  temperature: 0.7  # ours
  roles:
    prompts: standard  # ours
    temperature: 0.2  # ours
    max_tokens: null  # ours
    show_pictures: true  # ours
    max_pixels: null  # ours
    trace_chars: 8000  # ours
  reflection:
    least_rules: 2  # paper
    most_rules: 5  # paper
    groups: all  # ours
    show_gold: false  # ours
  synthesis:
    most_rules: 10  # ours
    batch: 200  # ours
  cue: condition  # ours
  players:  # Apart from `retrieval`, so that a sweep over that reuses the bank.
    category_threshold: 0.40  # paper
    categories: 2  # ours
    rule_threshold: 0.35  # paper
    rules_per_category: 2  # paper
  attribution:
    budget: 16  # B; ours, and exact for four players
    temperature: null  # ours
    share_seeds: false  # true is an extension of ours
    shrink: false  # true is an extension of ours
  initial_utility: 0  # ours
  max_loss: 0.2  # ours
retrieval:
  _target_: musexp.memory.dgmem.retrieval.DualGrainRetriever
  category_threshold: 0.40  # paper
  categories: 2  # ours
  rule_threshold: 0.35  # paper
  rules_per_category: 2  # paper
  alpha: 0.8  # α; paper
  rescale_utility: true  # ours
  exemplars: 1  # ours
  exemplar_threshold: 80%  # ours: the cosine at which this share of training problems found an exemplar
  roles:  # Test problems are summarised as training problems were.
    prompts: ${...build.roles.prompts}
    temperature: ${...build.roles.temperature}
    max_tokens: ${...build.roles.max_tokens}
    show_pictures: ${...build.roles.show_pictures}
    max_pixels: ${...build.roles.max_pixels}
