import json

import pytest

from musexp.core.chat import Message, Reply, Request, ToolCall, ToolSpec, user
from musexp.models.emulation import call_schema, read_tool_call, tools_as_text

ARGUMENTS = {
    "side": {"type": "string", "enum": ["left", "right"], "description": "Where to look."},
    "label": {"type": "string", "title": "Label"},
    "factor": {"type": "number", "maximum": 4},
}
ZOOM = ToolSpec("zoom", "Zooms.", {"type": "object", "properties": ARGUMENTS, "required": ["side", "label"]})
WAIT = ToolSpec("wait", "Waits.", {"type": "object"})


def offer(choice):
    return Request((user("Why?"),), tools=(ZOOM, WAIT), tool_choice=choice)


def test_each_argument_gets_a_line_with_all_its_rules():
    plain = tools_as_text(offer("auto"))
    assert plain.messages[0].text.splitlines()[:-1] == [
        "Why?",
        "Tools:",
        "zoom: Zooms.",
        "- side (left | right) Where to look.",
        "- label (string)",
        '- factor ({"type": "number", "maximum": 4}, optional)',
        "wait: Waits.",
    ]
    assert (plain.tools, plain.schema) == ((), None)


@pytest.mark.parametrize(("choice", "tools"), [("required", (ZOOM, WAIT)), ("wait", (WAIT,))])
def test_a_forced_call_has_a_schema(choice, tools):
    assert tools_as_text(offer(choice)).schema == call_schema(tools)


def test_only_a_forced_call_is_terse():
    assert tools_as_text(offer("zoom"), terse=True).messages[0].text == "Why?\nzoom: Zooms."
    assert tools_as_text(offer("auto"), terse=True) == tools_as_text(offer("auto"))


def test_earlier_calls_and_results_become_alternating_turns():
    call = ToolCall(id="1", name="wait", arguments="{}")
    turns = user("Why?"), Message("assistant", (), (call,)), Message("tool", ("Done.",), tool_call_id="1"), user("So?")
    plain = tools_as_text(Request(turns, tools=(WAIT,), tool_choice="none"))
    assert [(message.role, message.text) for message in plain.messages] == [
        ("user", "Why?"),
        ("assistant", '{"tool": "wait", "arguments": {}}'),
        ("user", "Done.\nSo?"),
    ]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_call_is_read_from_a_reply_that_may_make_one(indent):
    reply = Reply(text="Hm. " + json.dumps({"tool": "zoom", "arguments": {"side": "left"}}, indent=indent))
    read = read_tool_call(reply, offer("auto"))
    assert (read.text, read.tool_calls[0].name, read.tool_calls[0].arguments) == ("Hm.", "zoom", '{"side": "left"}')
    assert read_tool_call(reply, offer("none")) == reply


def test_an_unfinished_call_stays_text():
    reply = Reply(text='{"tool": "zoom", "argu', finish="length")
    assert read_tool_call(reply, offer("auto")) == reply
