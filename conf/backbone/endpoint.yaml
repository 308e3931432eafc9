# Any OpenAI-compatible server. docs/endpoints.md lists what else a provider may need declared.
_target_: musexp.models.endpoint.backbone.EndpointBackbone
base_url: ???  # such as http://localhost:8000/v1, or a list of servers that hold the same model
model: ???
api_key_env: null  # the environment variable that holds the key, if the server needs one
