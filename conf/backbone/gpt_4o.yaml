# MuSEAgent's hindsight model. It is about to be retired.
_target_: musexp.models.endpoint.backbone.EndpointBackbone
model: gpt-4o
base_url: https://api.openai.com/v1
api_key_env: OPENAI_API_KEY
shutdown: "2027-01-14"  # reported by one source
boxes: unit  # it has no convention of its own
token_parameter: max_completion_tokens
price: {input: 2.50, output: 10.00}  # dollars for a million tokens, 2026 list price
