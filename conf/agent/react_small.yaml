# For models under a billion parameters, which never call a tool unasked: one forced call, then the answer.
defaults:
  - react

prompts: terse
max_steps: 2
force_first_tool: true
force_last_answer: true
