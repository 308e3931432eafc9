"""Keys stay out of files and messages, and names stay out of paths."""

import re

import pytest

from tests.support.disk import contents
from tests.support.providers import KEY, QUICK_RETRIES, error, openai
from tests.support.server import text_of

PLAIN_KEY = "7f3b9c1d5e8a2046f1b7"
"""Has no provider's prefix, so only its place or its variable gives it away."""
KEYED = ("backbone.api_key_env=MY_KEY", "embedder.api_key_env=MY_KEY")


def files_with(secret, folder):
    return [name for name, data in contents(folder).items() if secret.encode() in data]


def test_a_wrong_key_ends_a_sweep_within_30_seconds_and_is_not_shown(musexp, server, spawn, monkeypatch):
    monkeypatch.setenv("MY_KEY", PLAIN_KEY)
    asked = []
    server.guard = lambda http, body: asked.append(body) or openai(http, body)
    with spawn("-m", "memory=none,muse", "concurrency=2", *KEYED) as command:
        assert command.status(within=30) == 1
    output = command.output
    assert "rejected the API key (HTTP 401). Check the key in MY_KEY." in output
    assert "Traceback" not in output
    assert PLAIN_KEY not in output
    assert not files_with(PLAIN_KEY, musexp.folder)
    assert len(asked) <= 2


def test_a_key_in_use_reaches_no_file_though_the_server_repeats_it(musexp, server, monkeypatch, root):
    monkeypatch.setenv("MY_KEY", KEY)
    question = musexp("agent=cot", workspace="other").run.predictions[0].question.splitlines()[0]

    def guard(http, body):
        assert http.headers["Authorization"] == f"Bearer {KEY}"
        return error(500, f"Failed for {KEY}") if "messages" in body and question in text_of(body) else None

    server.guard = guard
    done = musexp("memory=trajectory", "logger=wandb", *KEYED, *QUICK_RETRIES, fails=True)
    assert "Failed for [key]" in done.output
    assert "To resume" in done.output
    assert KEY not in done.output
    assert list(root.rglob("*.wandb"))
    assert not files_with(KEY, root)


@pytest.mark.parametrize(
    "typed",
    [
        ["backbone.base_url=http://me:{key}@{host}/v1"],
        ["-m", "backbone.base_url='http://{host}/v1?key={key}','http://{host}/v1'"],
        ["-m", "seed=0,1", "backbone.api_key={key}"],
        ["backbone.api_key_env={key}"],
        ["backbone.extra_body={{api-key:{key}}}"],
        ["+hydra.job.env_set.MY_KEY={key}"],
        ["+hydra.launcher.setup=['export HF_TOKEN={key}']"],
        ["--api-key={key}"],
        ["sk-proj-{key}"],
    ],
    ids=lambda typed: typed[-1],
)
def test_a_key_in_a_command_is_refused_without_being_repeated(musexp, server, root, typed):
    host = server.url.split("/")[2]
    status, output = musexp.bare(*musexp.arguments(*(text.format(key=PLAIN_KEY, host=host) for text in typed)))
    assert status == 1
    assert "api_key_env" in output
    assert PLAIN_KEY not in output
    assert not root.exists() and not server.requests


@pytest.mark.parametrize(
    ("variable", "typed"),
    [
        ("OPENAI_API_KEY", "backbone.base_url={url}/{key}"),
        ("OPENAI_API_KEY", "backbone.extra_body.user=${{oc.env:OPENAI_API_KEY}}"),
        ("MY_KEY", "backbone.base_url={url}/${{oc.env:MY_KEY}}"),
        ("MY_KEY", "embedder.model=${{oc.env:MY_KEY}}"),
    ],
)
def test_an_exported_key_is_known_wherever_it_is_put(musexp, server, monkeypatch, root, variable, typed):
    monkeypatch.setenv(variable, PLAIN_KEY)
    refused = musexp(typed.format(key=PLAIN_KEY, url=server.url), *KEYED, fails=True)
    assert "seems to hold a key" in refused.output
    assert PLAIN_KEY not in refused.output
    assert not root.exists()


def test_what_only_mentions_a_key_is_run(musexp, monkeypatch, root):
    monkeypatch.setenv("OPENAI_API_KEY", "scripted")
    monkeypatch.setenv("MY_KEY", PLAIN_KEY)
    passed_on = "+hydra.job.env_set.JOB_KEY=${oc.env:MY_KEY}"
    musexp("agent=cot", "backbone.api_key_env=JOB_KEY", "backbone.weights=sk-tuned-on-charts-2026-12", passed_on)
    assert not files_with(PLAIN_KEY, root)


def test_problem_ids_and_model_names_never_become_paths(musexp, root):
    ids = ["../up", "a/b", "..", "C:\\x", "CON", "x" * 300, "两 个", "$(id)"]
    musexp.use_problems(
        [{"id": name, "question": f"Which is {n}?", "choices": ["a", "b"], "answer": "A"} for n, name in enumerate(ids)]
    )
    before = contents(musexp.folder).keys()
    done = musexp("memory=muse", "backbone.model=../../org/name:v1", "embedder.model=../e", "benchmark.name=../b")
    assert (done.results.backbone, done.results.benchmark) == ("../../org/name:v1", "../b")
    sources = {uid.removeprefix("../b/") for uid in done.bank.manifest.sources}
    assert sources | {each.id for each in done.run.predictions} == set(ids)

    plain = re.compile(r"workspace/(banks|calls|data|locks|runs|sweeps|vectors)(/\.?[a-z0-9][a-z0-9.-]{0,40})+")
    assert not [name for name in contents(musexp.folder).keys() - before if not plain.fullmatch(name)]
