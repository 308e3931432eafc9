"""Tries what a run will ask of a model, and says what to fix. Nothing is stored or read from the store."""

import tempfile
from collections.abc import Awaitable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from PIL import Image
from pydantic import ValidationError

from musexp.core.chat import Message, Reply, Request, ToolSpec, user
from musexp.core.errors import CallFailed, MusexpError
from musexp.core.picture import Picture
from musexp.core.pool import Pool
from musexp.models.backbone import Backbone, Client
from musexp.models.calls import Form
from musexp.models.embedder import Embed, Embedder
from musexp.store.shelf import Shelf


@dataclass(frozen=True)
class Finding:
    tried: str
    ok: bool
    fix: str = ""
    """What to do about it. Beside `ok`, a doubt that need not stop a run."""


class _Sky(Form):
    colour: Literal["blue", "green"]


async def probe(backbone: Backbone, client: Client, unneeded: Collection[str] = ()) -> list[Finding]:
    """An image, a tool and a schema. A model that cannot take a needed image is not asked the rest."""
    trial = _Trial(backbone, client)

    async def judged(tried: str, attempt: Awaitable[str | None]) -> Finding:
        found = await _finding(tried, attempt)
        return Finding(tried, True, f"No job needs this. {found.fix}") if found.fix and tried in unneeded else found

    image = await judged("image", trial.image())
    if not image.ok:
        return [image]
    return [image, await judged("tool", trial.tool()), await judged("schema", trial.schema())]


async def probe_embedder(embedder: Embedder, pool: Pool) -> list[Finding]:
    """A text, and then an image."""
    with tempfile.TemporaryDirectory() as folder:
        embed = embedder.connect(pool, Shelf(Path(folder)))
        text = await _finding("text", _embed_text(embed))
        return [text, await _finding("image", _embed_pictures(embed))] if text.ok else [text]


class _Shortfall(Exception):
    """The model answered, but not as a run needs."""


async def _finding(tried: str, trial: Awaitable[str | None]) -> Finding:
    try:
        return Finding(tried, True, await trial or "")
    except (_Shortfall, CallFailed, MusexpError) as error:
        return Finding(tried, False, str(error))


@dataclass(frozen=True)
class _Trial:
    backbone: Backbone
    client: Client

    async def image(self) -> str | None:
        reply = await self._ask(Request((user(_square("green"), "What colour is this picture? Answer in one word."),)))
        if not reply.text.strip():
            raise _Shortfall("The reply was empty. Check the server's reasoning parser and chat template.")
        if "green" in reply.text.lower():
            return None
        return f"It described a green picture as {reply.text[:60]!r}. Check that the model receives images."

    async def tool(self) -> str | None:
        tool = ToolSpec("report_colour", "Reports the colour of the sky.", _Sky.model_json_schema())
        request = Request((user("Use the tool to report that the sky is blue."),), tools=(tool,))
        forced = replace(request, tool_choice=tool.name)
        willing = (await self._ask(request)).tool_calls
        calls = willing or (await self._ask(forced)).tool_calls
        if not calls:
            raise _Shortfall(
                "It made no tool call. Serve it with a tool-call parser, add tools to lacks, or use agent=cot."
            )
        # An agent's second turn, which is where signatures and chat templates fail. Its words ask for no call.
        results = [Message("tool", ("Noted.",), tool_call_id=call.id) for call in calls]
        turns = (*request.messages, Message("assistant", (), calls), *results, user(_square("green"), "Say hello."))
        if not (await self._ask(replace(forced, messages=turns))).tool_calls:
            return "It ignored tool_choice, so an agent may skip its memory searches. Add forced_tools to lacks."
        return None if willing else "It called a tool only when forced, so a ReAct agent may never use its tools."

    async def schema(self) -> None:
        # The prompt leaves the form unsaid, so that only a schema that reaches the model can pass.
        reply = await self._ask(Request((user("What colour is a clear sky?"),), schema=_Sky.model_json_schema()))
        try:
            _Sky.model_validate_json(reply.text[reply.text.find("{") : reply.text.rfind("}") + 1])
        except ValidationError:
            raise _Shortfall(
                f"The reply {reply.text[:60]!r} does not fit the JSON schema. "
                "Add schema to lacks, which puts it in the prompt, or use a server that enforces schemas."
            ) from None

    async def _ask(self, request: Request) -> Reply:
        request = replace(request, temperature=self.backbone.temperature, max_tokens=self.backbone.max_tokens)
        reply = await self.client.complete(request, 0)
        if reply.finish != "stop" and not (reply.text or reply.tool_calls):
            remedy = {
                "length": "Raise max_tokens, which includes any thinking.",
                "overflow": "Serve the model with a longer context.",
                "refused": "Check the provider's content filter.",
            }
            raise _Shortfall(f"The reply ended with '{reply.finish}' before any text. {remedy[reply.finish]}")
        return reply


async def _embed_text(embed: Embed) -> None:
    await embed("A green square.")


async def _embed_pictures(embed: Embed) -> None:
    green, red = [await embed("A square.", [_square(colour)]) for colour in ("green", "red")]
    if green @ red > 1 - 1e-5:
        raise _Shortfall("Two different pictures gave the same vector. Use a model that embeds images.")


def _square(colour: str) -> Picture:
    return Picture.from_image(Image.new("RGB", (224, 224), colour))
