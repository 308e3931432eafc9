"""`musexp build` and `musexp fetch`."""

import huggingface_hub
import pytest

from musexp.store.sweeps import list_sweeps
from tests.support.server import text_of

SWEEP = ["-m", "agent=cot", "memory=muse", "memory.build.threshold=0,9", "memory.retrieval.width=1,2"]


def test_build_makes_each_bank_with_one_job_and_tests_nothing(musexp):
    built = musexp("build", *SWEEP)
    folders = list(built.workspace.banks.iterdir())
    assert len(folders) == len(list_sweeps(built.workspace)[0].jobs) == 2
    assert all(f"muse: {folder}" in built.output for folder in folders)
    assert not built.workspace.runs.exists()
    assert musexp("build", *SWEEP).requests == []

    tested = musexp(*SWEEP)
    assert not any(usage.made for run in tested.runs for usage in run.results.usage if usage.phase == "build")
    questions = [each.question for each in tested.runs[0].predictions]
    assert not any(question in text_of(request) for question in questions for request in built.requests)


def test_a_build_that_stops_says_why_and_stops_the_other_jobs(musexp):
    stopped = musexp("build", *SWEEP, "budget.calls=1", fails=True)
    assert "budget.calls=1 is spent" in stopped.output
    assert stopped.output.count("muse: not built") == 2
    assert [job.status for job in list_sweeps(stopped.workspace)[0].jobs] == ["failed", "waiting"]


def test_build_refuses_jobs_without_a_bank(musexp):
    assert "No job needs a bank" in musexp("build", "memory=none", fails=True).output


@pytest.fixture
def downloads(monkeypatch):
    asked = []

    def download(model, revision, **_):
        if model == "no/such":
            raise FileNotFoundError("It is not on the Hub.")
        asked.append((model, revision))
        return "cached"

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    return asked


def test_fetch_downloads_each_local_model_in_use_once_and_calls_none(musexp, server, downloads):
    models = ["backbone=local", "backbone.model=a/solver", "backbone.revision=v2", "embedder=qwen3_vl_2b"]
    fetched = musexp("fetch", "-m", *models, *server.overrides("reasoner"), "memory=none,muse,dgmem")
    assert downloads == [("a/solver", "v2"), ("Qwen/Qwen3-VL-Embedding-2B", None)]
    assert "custom: ready" in fetched.output
    assert fetched.requests == []


def test_fetch_finds_the_models_behind_tools_and_skips_an_unused_embedder(musexp, downloads):
    musexp("fetch", "tools=offline", "embedder=qwen3_vl_2b", "tools.localize_objects.detector.model=a/detector")
    assert ("a/detector", None) in downloads
    assert not any("Qwen" in model for model, _ in downloads)


def test_fetch_leaves_a_folder_alone_and_names_a_model_that_it_cannot_get(musexp, downloads, tmp_path):
    assert f"{tmp_path}: a folder" in musexp("fetch", "backbone=local", f"backbone.model={tmp_path}").output
    failed = musexp("fetch", "backbone=local", "backbone.model=no/such", fails=True)
    assert "Cannot fetch the model 'no/such': It is not on the Hub." in failed.output
    assert downloads == []
