# A backbone of DG-Mem, through Google's OpenAI-compatible layer. It is a preview, and may have been withdrawn.
_target_: musexp.models.endpoint.backbone.EndpointBackbone
model: gemini-3-flash-preview
base_url: https://generativelanguage.googleapis.com/v1beta/openai
api_key_env: GEMINI_API_KEY
boxes: thousand_yx
lacks: [seed]
temperature: 1.0  # Google warns of loops below this
reasoning_effort: high  # the model's own default; the paper does not say
max_tokens: 32768  # includes thinking
max_images: 3600
max_request_mb: 20  # the lower of Google's two published limits
synthetic_call_extra:
  extra_content: {google: {thought_signature: skip_thought_signature_validator}}
price: {input: 0.50, output: 3.00}  # dollars for a million tokens, July 2026 list price
