import json
from importlib.resources import files

import pytest

from musexp.scoring.replies import BENCHMARKS
from tests.support.server import schema_of

ROWS = [{"choices": ["up", "down"], "gold": "B", "response": "Answer: B"}, {"gold": "blue", "response": "Azure."}]


@pytest.fixture
def score(musexp, tmp_path):
    source, out = tmp_path / "replies.jsonl", tmp_path / "scored.jsonl"
    source.write_text("".join(json.dumps(row) + "\n" for row in ROWS))

    def score(*overrides, benchmark="custom"):
        status, output = musexp.bare(
            "score", source, "--benchmark", benchmark, "--out", out, f"workspace={tmp_path / 'workspace'}", *overrides
        )
        return status, output, out.exists() and [json.loads(line)["correct"] for line in out.read_text().splitlines()]

    return score


def test_replies_are_scored_and_summed_up_without_a_workspace(score, tmp_path):
    assert score() == (0, "Accuracy 50.0% of 2 replies: 1 correct, 1 wrong\n", [True, False])
    assert not (tmp_path / "workspace").exists()


def test_a_judge_is_asked_once_about_what_did_not_match(score, server):
    server.script = lambda body: json.dumps({"final_answer": "azure", "verdict": "correct"})
    for _ in range(2):
        assert score(*server.overrides("judge")) == (0, "Accuracy 100.0% of 2 replies: 2 correct\n", [True, True])
    [request] = server.requests
    assert "verdict" in schema_of(request)["properties"]


def test_a_row_without_a_verdict_fails_the_command(score, server):
    server.script = lambda body: "Who can say?"
    status, output, verdicts = score(*server.overrides("judge"))
    assert (status, verdicts) == (1, [True, None])
    assert "1 correct, 1 errored" in output


@pytest.mark.parametrize(
    ("overrides", "name", "cause"),
    [
        (["backbone=gpt_4o"], "custom", "backbone has no effect on scoring"),
        (["judge=gpt_4"], "custom", "Did you mean gpt_4o?"),
        ([], "mathvision", "Unknown benchmark 'mathvision'"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_written(score, overrides, name, cause):
    status, output, verdicts = score(*overrides, benchmark=name)
    assert (status, cause in output, verdicts) == (1, True, False)


def test_every_configured_benchmark_can_be_scored():
    configs = files("musexp.conf").joinpath("benchmark").iterdir()
    assert set(BENCHMARKS) == {config.name.removesuffix(".yaml") for config in configs}
