"""Guards that make a `ScriptedServer` reject what a provider is documented or reported to reject."""

import json
import re

import yaml
from aiohttp import web

from musexp.core.chat import Request, user
from tests.support.fixtures import ROOT
from tests.support.server import schema_of, tool_call, tools_of

KEY = "sk-test-0123456789abcdef"
SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
QUICK = {"first_wait": 0.001, "longest_wait": 0.004}
"""The default `retries`, with shorter waits."""
QUICK_RETRIES = [f"{role}.retries.{name}={wait}" for role in ("backbone", "embedder") for name, wait in QUICK.items()]

_COMMON = {"model", "messages", "tools", "tool_choice", "response_format", "temperature", "top_p"}


def shipped(group, name):
    return yaml.safe_load((ROOT / "conf" / group / f"{name}.yaml").read_text())


def request(*messages, **fields):
    """A request as a client gets it, with its sampling settled."""
    return Request(messages or (user("Which?"),), **{"temperature": 0.7, "max_tokens": 100, **fields})


def error(status, message="", headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


def hang_up(http):
    http.transport.abort()
    return web.Response()


def able(body):
    """A script that passes `musexp check`."""
    if tools_of(body):
        return tool_call("report_colour", colour="blue")
    return '```json\n{"colour": "blue"}\n```' if schema_of(body) else "Green."


def openai(http, body):
    if http.headers.get("Authorization") != f"Bearer {KEY}":
        return error(401, f"Incorrect API key provided: {http.headers.get('Authorization')}", code="invalid_api_key")
    allowed = _COMMON | {"seed", "max_completion_tokens", "max_tokens", "presence_penalty"}
    if body["model"].startswith("gpt-5"):
        allowed = allowed - {"max_tokens", "top_p", "presence_penalty"} | {"reasoning_effort"}
        if body.get("temperature", 1) != 1:
            return error(400, "Unsupported value: 'temperature'", code="unsupported_value")
    if unknown := body.keys() - allowed:
        return error(400, f"Unsupported parameter: {min(unknown)}", code="unsupported_parameter")
    if any(call.keys() - {"id", "type", "function"} for calls in _calls(body) for call in calls):
        return error(400, "Unknown parameter in tool_calls", code="unknown_parameter")
    if (schema := schema_of(body)) and (schema.get("type") != "object" or not all(map(_is_strict, _nodes(schema)))):
        return error(400, f"Invalid schema for response_format: {schema}")
    for name, tool in tools_of(body).items():
        arrays = [node for node in _nodes(tool["parameters"]) if node.get("type") == "array"]
        if not re.fullmatch("[A-Za-z0-9_-]{1,64}", name) or not all("items" in array for array in arrays):
            return error(400, f"Invalid schema for function '{name}'")
    return _broken_conversation(body)


def gemini(http, body):
    def invalid(message):
        return web.json_response([{"error": {"code": 400, "message": message}}], status=400)

    if http.headers.get("Authorization") != f"Bearer {KEY}":
        return invalid("API key not valid. Please pass a valid API key.")
    if http.content_length > 20e6:
        return invalid("Request payload size exceeds the limit")
    if unknown := body.keys() - _COMMON - {"max_tokens", "reasoning_effort"}:
        return invalid(f'Invalid JSON payload received. Unknown name "{min(unknown)}"')
    skip = {"google": {"thought_signature": "skip_thought_signature_validator"}}
    if any(calls[0].get("extra_content") not in (SIGNATURE, skip) for calls in _calls(body)):
        return invalid("Function call is missing a thought_signature")
    return _broken_conversation(body)


def vllm(http, body):
    """Stricter than vLLM, which would fill in missing sampling and ignore unknown fields without a word."""
    sampling = {"temperature", "top_p", "top_k", "min_p", "repetition_penalty", "seed"}
    own = sampling | {"max_tokens", "presence_penalty", "chat_template_kwargs"}
    if unknown := body.keys() - _COMMON - own - {"continue_final_message", "add_generation_prompt"}:
        return error(400, f"Unknown field {min(unknown)}")
    if missing := sampling - body.keys():
        return error(400, f"{min(missing)} was left to the generation config")
    if "Qwen3.5" in body["model"] and "enable_thinking" not in body.get("chat_template_kwargs", {}):
        return error(400, "Thinking was left to the chat template")
    if body.get("continue_final_message") and body.get("add_generation_prompt", True):
        return error(400, "Cannot set both continue_final_message and add_generation_prompt")
    try:
        [json.loads(call["function"]["arguments"]) for calls in _calls(body) for call in calls]
    except json.JSONDecodeError as fault:
        return error(400, str(fault))
    return _broken_conversation(body)


def _nodes(schema):
    yield schema
    named = [*schema.get("$defs", {}).values(), *schema.get("properties", {}).values()]
    for inner in [*named, *schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else [])]:
        yield from _nodes(inner)


def _is_strict(node):
    """Whether OpenAI's strict mode takes this part of a schema."""
    if node.keys() & {"allOf", "oneOf", "not", "prefixItems", "uniqueItems", "default"}:
        return False
    if node.get("type") == "object":
        return node.get("additionalProperties") is False and node["properties"].keys() == set(node.get("required", ()))
    return "$ref" not in node or len(node) == 1


def _calls(body):
    return [message["tool_calls"] for message in body["messages"] if "tool_calls" in message]


def _broken_conversation(body):
    unanswered = set()
    for message in body["messages"]:
        if message["role"] != "user" and isinstance(message["content"], list):
            return error(400, "Only a user's message may hold images")
        if message["role"] == "tool":
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            return error(400, "Every tool call must be followed by its reply")
        else:
            unanswered = {call["id"] for call in message.get("tool_calls", ())}
    if body["messages"][-1]["role"] == "assistant" and not body.get("continue_final_message"):
        return error(400, "The last message must not be the assistant's")
    if "tool_choice" in body and not body.get("tools"):
        return error(400, "tool_choice needs tools")
    return None
