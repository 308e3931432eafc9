# MuSEAgent's embedder, run in this process. Its weights take about 16 GB of a GPU.
_target_: musexp.models.embedders.local.LocalEmbedder
model: Qwen/Qwen3-VL-Embedding-8B
# These three are the defaults of the model's reference code.
instruction: Represent the user's input.
max_tokens: 8192
max_pixels: 1843200
