from types import SimpleNamespace

import pytest

from musexp.core.chat import Reply, Request, ToolSpec, user
from musexp.models.local.backbone import LocalBackbone, LocalClient

ZOOM = ToolSpec("zoom", "Zooms.", {"type": "object", "properties": {}})


@pytest.mark.parametrize(
    ("tools", "choice", "offered", "text"),
    [((ZOOM,), "auto", False, "Answer: B"), ((ZOOM,), "required", True, " B"), ((), "auto", False, " B")],
)
async def test_only_an_optional_call_gives_way_to_the_start_of_an_answer(tools, choice, offered, text):
    seen = []

    async def submit(call):
        seen.append(call[0])
        return Reply(text=" B")

    backbone = LocalBackbone(model="tiny", unforced_start="Answer:")
    client = LocalClient(backbone, SimpleNamespace(calls=SimpleNamespace(submit=submit)))
    reply = await client.complete(Request((user("Which?"),), tools, choice), seed=0)
    assert ("Zooms." in seen[0].messages[-1].text, reply.text) == (offered, text)
    assert seen[0].prefill + " B" == text
