# Small enough for a laptop's CPU. It shows that a pipeline works, and scores near chance on hard benchmarks.
_target_: musexp.models.local.backbone.LocalBackbone
model: HuggingFaceTB/SmolVLM-500M-Instruct
temperature: 0
max_tokens: 96
context_tokens: 8192
max_images: 8
system_role: false
terse_tools: true
unforced_start: "Answer:"  # It never calls a tool unasked, so under agent=react it answers at once.
processor:  # One 512-pixel tile of 64 tokens for an image; the model's own default is up to 17 tiles.
  do_image_splitting: false
  size: {longest_edge: 512}
max_string_chars: 120
max_list_items: 2
batch_size: 8  # With the caches, keeps a float32 run within 4 GB.
image_cache_mb: 64
prompt_cache_mb: 128
