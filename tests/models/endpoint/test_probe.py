import pytest
from aiohttp import web

from musexp.models.embedders.endpoint import EndpointEmbedder
from musexp.models.endpoint.backbone import EndpointBackbone
from musexp.models.probe import Finding, probe, probe_embedder
from tests.support.providers import able, error
from tests.support.server import forced_tool, images_of, tools_of


@pytest.fixture
def findings(server, pool):
    async def run(script):
        server.script = script
        backbone = EndpointBackbone(model="scripted", base_url=server.url)
        return await probe(backbone, backbone.connect(pool))

    return run


async def test_an_able_model_passes_in_four_calls(server, findings):
    assert await findings(able) == [Finding("image", True), Finding("tool", True), Finding("schema", True)]
    assert [len(images_of(body)) for body in server.requests] == [1, 0, 1, 0]


async def test_a_server_that_rejects_the_turn_after_a_tool_fails(findings):
    def script(body):
        return error(400, "Missing a thought_signature") if len(body["messages"]) > 1 else able(body)

    _, tool, _ = await findings(script)
    assert not tool.ok
    assert "thought_signature" in tool.fix


@pytest.mark.parametrize(
    ("calls", "words"),
    [(lambda body: len(body["messages"]) == 1, "forced_tools"), (forced_tool, "only when forced")],
)
async def test_a_tool_call_that_is_never_forced_or_never_free_is_a_doubt(findings, calls, words):
    _, tool, _ = await findings(lambda body: "Hello." if tools_of(body) and not calls(body) else able(body))
    assert tool.ok
    assert words in tool.fix


async def test_a_server_that_ignores_tools_and_schemas_gets_remedies(findings):
    image, tool, schema = await findings(lambda _: "Blue.")
    assert (image.ok, tool.ok, schema.ok) == (True, False, False)
    assert "receives images" in image.fix
    assert "add tools to lacks" in tool.fix
    assert "Add schema to lacks" in schema.fix


async def test_a_rejected_tool_does_not_hide_the_schema(findings):
    _, tool, schema = await findings(
        lambda body: error(400, "set --tool-call-parser") if tools_of(body) else able(body)
    )
    assert (tool.ok, schema.ok) == (False, True)
    assert "--tool-call-parser" in tool.fix


@pytest.mark.parametrize(
    ("script", "words"),
    [(lambda _: error(401), "api_key_env"), (lambda _: {"content": None, "finish_reason": "length"}, "max_tokens")],
)
async def test_a_model_that_cannot_answer_is_asked_once(server, findings, script, words):
    (finding,) = await findings(script)
    assert not finding.ok
    assert words in finding.fix
    assert len(server.requests) == 1


async def test_an_embedder_is_really_called_each_time_and_must_see_pictures(server, pool):
    embedder = EndpointEmbedder(model="scripted", base_url=server.url)
    assert await probe_embedder(embedder, pool) == [Finding("text", True), Finding("image", True)]

    server.guard = lambda *_: web.json_response({"data": [{"embedding": [1.0] * 256}]})
    text, image = await probe_embedder(embedder, pool)
    assert (text.ok, image.ok) == (True, False)
    assert "same vector" in image.fix
