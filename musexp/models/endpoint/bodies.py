"""Requests in the spelling of the OpenAI API. Pictures are read and encoded, so call these off the event loop."""

import base64
import io
from typing import Any

from pydantic_core import from_json, to_json

from musexp.core.chat import Content, Message, Request, ToolCall
from musexp.models.endpoint.backbone import EndpointBackbone

Json = dict[str, Any]

_JPEG_QUALITY = 90


def chat_body(backbone: EndpointBackbone, request: Request, seed: int, *, recompress: bool = False) -> bytes:
    messages = [_message(message, backbone, recompress) for message in request.messages]
    body: Json = {"model": backbone.model, "messages": messages, **_decoding(backbone, request, seed)}
    if request.tools:
        body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        named = {"type": "function", "function": {"name": request.tool_choice}}
        body["tool_choice"] = request.tool_choice if request.tool_choice in ("auto", "none", "required") else named
    if request.schema:
        form = {"name": "reply", "schema": request.schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": form}
    if request.prefill:
        messages.append({"role": "assistant", "content": request.prefill})
        body |= {"continue_final_message": True, "add_generation_prompt": False}
    body |= backbone.extra_body or {}
    if backbone.thinking is not None:
        body["chat_template_kwargs"] = {**body.get("chat_template_kwargs", {}), "enable_thinking": backbone.thinking}
    return to_json(body)


def content_part(part: Content, recompress: bool = False) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    media_type, data = part.encode()
    if recompress:
        jpeg = io.BytesIO()
        part.open().save(jpeg, "JPEG", quality=_JPEG_QUALITY)
        if jpeg.tell() < len(data):
            media_type, data = "image/jpeg", jpeg.getvalue()
    return {"type": "image_url", "image_url": {"url": f"data:{media_type};base64,{base64.b64encode(data).decode()}"}}


def _decoding(backbone: EndpointBackbone, request: Request, seed: int) -> Json:
    fields: Json = {backbone.token_parameter: request.max_tokens, "reasoning_effort": backbone.reasoning_effort}
    if "sampling" not in backbone.lacks:
        fields |= {
            "temperature": request.temperature,
            "top_p": backbone.top_p,
            "top_k": backbone.top_k,
            "presence_penalty": backbone.presence_penalty,
        }
    if "seed" not in backbone.lacks:
        fields["seed"] = seed
    return {name: value for name, value in fields.items() if value is not None}


def _message(message: Message, backbone: EndpointBackbone, recompress: bool) -> Json:
    content = [content_part(part, recompress) for part in message.content] if message.pictures else message.text
    spelt: Json = {"role": message.role, "content": content}
    if message.role == "tool":
        spelt["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        calls = [_tool_call(call) for call in message.tool_calls]
        # Of parallel calls, only the first is signed.
        if not message.tool_calls[0].extra:
            calls[0] |= backbone.synthetic_call_extra or {}
        spelt |= {"content": content or None, "tool_calls": calls}
    return spelt


def _tool_call(call: ToolCall) -> Json:
    # Servers parse earlier calls to render them, and reject the whole request if one is malformed.
    arguments = call.arguments if _is_json_object(call.arguments) else "{}"
    return {**call.extra, "id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(from_json(text), dict)
    except ValueError:
        return False
