"""Tool calls for a model that has none: tools become text, and a call becomes a JSON reply."""

import json
from dataclasses import replace

from musexp.core.chat import Content, JsonSchema, Message, Reply, Request, ToolCall, ToolSpec
from musexp.core.hashing import fingerprint


def callable_tools(request: Request) -> tuple[ToolSpec, ...]:
    if request.tool_choice == "none":
        return ()
    return tuple(tool for tool in request.tools if request.tool_choice in ("auto", "required", tool.name))


def call_schema(tools: tuple[ToolSpec, ...]) -> JsonSchema:
    calls = [
        {
            "type": "object",
            "properties": {"tool": {"type": "string", "enum": [tool.name]}, "arguments": tool.parameters},
            "required": ["tool", "arguments"],
            "additionalProperties": False,
        }
        for tool in tools
    ]
    return calls[0] if len(calls) == 1 else {"anyOf": calls}


def tools_as_text(request: Request) -> Request:
    """The request in plain turns that alternate. Where a call is forced, `schema` describes it."""
    tools = callable_tools(request)
    forced = bool(tools) and request.tool_choice != "auto"
    messages = [_plain(message) for message in request.messages]
    if tools:
        messages.append(Message("user", (_instructions(tools, forced),)))
    return replace(
        request,
        messages=_merge_turns(messages),
        tools=(),
        tool_choice="auto",
        schema=call_schema(tools) if forced else request.schema,
    )


def read_tool_call(reply: Reply, request: Request) -> Reply:
    """The reply to `tools_as_text(request)`, with its JSON as a tool call if it holds one."""
    start = reply.text.find('{"tool"')
    if start < 0 or not callable_tools(request):
        return reply
    try:
        call, _ = json.JSONDecoder().raw_decode(reply.text, start)
    except json.JSONDecodeError:
        return reply
    made = ToolCall(
        id=f"call_{fingerprint(len(request.messages), reply.text)[:12]}",
        name=str(call["tool"]),
        arguments=json.dumps(call.get("arguments", {})),
    )
    return reply.model_copy(update={"text": reply.text[:start].strip(), "tool_calls": (made,)})


def _instructions(tools: tuple[ToolSpec, ...], forced: bool) -> str:
    listing = [f"{tool.name}: {tool.description} Arguments: {json.dumps(tool.parameters)}" for tool in tools]
    lead = "Call a tool now" if forced else "Give your answer or, to call a tool"
    return "\n".join(["Tools:", *listing, f'{lead}: reply with {{"tool": NAME, "arguments": {{...}}}}.'])


def _plain(message: Message) -> Message:
    calls = [f'{{"tool": {json.dumps(call.name)}, "arguments": {call.arguments}}}' for call in message.tool_calls]
    content: tuple[Content, ...] = tuple(part for part in (*message.content, *calls) if part)
    return Message("user" if message.role == "tool" else message.role, content)


def _merge_turns(messages: list[Message]) -> tuple[Message, ...]:
    merged: list[Message] = []
    for message in messages:
        if merged and merged[-1].role == message.role:
            merged[-1] = Message(message.role, merged[-1].content + message.content)
        else:
            merged.append(message)
    return tuple(merged)
