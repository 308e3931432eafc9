# A backbone of DG-Mem. It is retired, and kept for its stored calls and as a pattern for OpenAI's reasoning models.
_target_: musexp.models.endpoint.backbone.EndpointBackbone
model: gpt-5-nano
base_url: https://api.openai.com/v1
api_key_env: OPENAI_API_KEY
shutdown: "2026-12-11"
boxes: unit  # it has no convention of its own
lacks: [sampling]
temperature: 1.0  # the only one that it has
reasoning_effort: medium  # the paper does not say
token_parameter: max_completion_tokens
max_tokens: 32768  # includes reasoning
price: {input: 0.05, output: 0.40}  # dollars for a million tokens, 2026 list price
