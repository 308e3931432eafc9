import asyncio
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as LoopbackServer
from pydantic import ValidationError

from musexp.core.errors import CallFailed, ModelUnavailable
from musexp.tools.web import WebSearch
from tests.support.scenes import use

KEY = "made-up-key"
HITS = [{"title": f"Title {n}", "link": f"page-{n}", "snippet": f"Snippet {n}", "position": n} for n in range(1, 6)]


@pytest.fixture
async def serper(monkeypatch):
    """Gives the queued replies, and then results."""
    mock = SimpleNamespace(queries=[], queued=[], delay=0)

    async def search(request):
        mock.queries.append((await request.json())["q"])
        await asyncio.sleep(mock.delay)
        if request.headers["X-API-KEY"] != KEY:
            return web.json_response({"message": f"Unauthorized: {request.headers['X-API-KEY']}"}, status=403)
        return web.Response(**mock.queued.pop(0)) if mock.queued else web.json_response({"organic": HITS})

    app = web.Application()
    app.router.add_post("/search", search)
    monkeypatch.setenv("MOCK_SERPER_KEY", KEY)
    async with LoopbackServer(app, host="127.0.0.1") as server:
        mock.tool = WebSearch(
            base_url=str(server.make_url("/")), api_key_env="MOCK_SERPER_KEY", attempts=2, first_wait=0
        )
        yield mock


async def test_results_are_listed_and_a_replay_needs_no_key(serper, desk, monkeypatch):
    seen = await use(serper.tool, desk, query="tallest tower", top_k=2)
    assert seen.text == "1. Title 1\npage-1\nSnippet 1\n\n2. Title 2\npage-2\nSnippet 2"
    monkeypatch.delenv("MOCK_SERPER_KEY")
    assert (await use(serper.tool, desk, query="tallest tower")).text.count("Title") == 3
    assert serper.queries == ["tallest tower"]


async def test_no_result_is_an_observation(serper, desk):
    serper.queued = [{"text": '{"organic": []}'}]
    assert "Found nothing" in (await use(serper.tool, desk, query="q")).text


@pytest.mark.parametrize("arguments", [{"query": " "}, {"query": "q", "top_k": 6}, {"query": "q" * 1000}])
async def test_bad_arguments_send_nothing(serper, desk, arguments):
    assert (await use(serper.tool, desk, **arguments)).text.startswith("Error: ")
    assert not serper.queries


@pytest.mark.parametrize("key", ["", "wrong-secret", "wrong secret"])
async def test_a_missing_or_bad_key_stops_the_run_without_being_shown(serper, desk, monkeypatch, key):
    monkeypatch.setenv("MOCK_SERPER_KEY", key)
    with pytest.raises(ModelUnavailable, match="MOCK_SERPER_KEY") as raised:
        await use(serper.tool, desk, query="q")
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("reply", "cause"), [({"status": 400, "text": "Not enough credits"}, "no credits"), ({"status": 404}, "base_url")]
)
async def test_a_lasting_fault_stops_the_run(serper, desk, reply, cause):
    serper.queued = [reply]
    with pytest.raises(ModelUnavailable, match=cause):
        await use(serper.tool, desk, query="q")


@pytest.mark.parametrize("reply", [{"status": 429}, {"status": 503}, {"text": "<html>"}, {"text": "{}"}])
async def test_a_passing_fault_is_retried_and_never_stored(serper, desk, reply):
    serper.queued = [reply] * 3
    with pytest.raises(CallFailed):
        await use(serper.tool, desk, query="q")
    assert "Title 1" in (await use(serper.tool, desk, query="q")).text
    assert len(serper.queries) == 4


async def test_a_slow_server_fails_the_call(serper, desk):
    serper.delay = 0.3
    with pytest.raises(CallFailed, match="Timeout"):
        await use(serper.tool.model_copy(update={"timeout": 0.05}), desk, query="q")


async def test_the_address_and_the_key_are_no_part_of_the_identity(serper):
    assert serper.tool.identity() == WebSearch().identity()


def test_a_key_given_in_place_of_its_variable_is_refused_unseen():
    with pytest.raises(ValidationError, match="environment variable") as raised:
        WebSearch(api_key_env="my-secret")
    assert "my-secret" not in str(raised.value)
