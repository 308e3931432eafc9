import json
import re

import pytest

from tests.support import tiny
from tests.support.command import CommandLine


@pytest.fixture
def musexp(tmp_path, server, capfd, monkeypatch):
    """Hears the processes that the command starts, and keeps them on the CPU."""
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    command_line = CommandLine(tmp_path, server, capfd)
    command_line.use_problems(14)
    return command_line


def made_by_devices(finished):
    return [int(calls) for _, calls in sorted(re.findall(r"Device (\d) of 2 made (\d+) calls", finished.output))]


def test_two_processes_share_an_odd_number_of_problems_on_a_local_model(musexp, tmp_path):
    for part in tiny.idefics3():
        part.save_pretrained(tmp_path / "tiny")
    backbone = ["backbone=local", f"backbone.model={tmp_path / 'tiny'}", "backbone.max_tokens=6"]
    typed = [*backbone, "backbone.batch_size=1", "agent=cot", "agent.prompts=terse"]
    shared, alone = musexp(*typed, "devices=2"), musexp(*typed, workspace="alone")

    assert made_by_devices(shared) == [4, 3]
    assert (shared.results.n, shared.results.calls.made, shared.results.calls.cached) == (7, 7, 0)
    assert shared.results.id == alone.results.id
    assert shared.run.predictions == alone.run.predictions
    assert len({each.episode.answer for each in shared.run.predictions}) == 7
    assert made_by_devices(musexp(*typed, "devices=2")) == []


def test_a_build_is_shared_too_and_resumes_after_a_spent_budget(musexp):
    """DG-Mem has stages that need all of an earlier one, and one that runs in order. A launcher's worker resumes."""
    typed = ["memory=dgmem", "agent=cot", "memory.build.attribution.budget=4"]
    alone = musexp(*typed, workspace="alone")
    stopped = musexp(*typed, "devices=2", "budget.calls=20", fails=True)
    assert "budget.calls=20 is spent" in stopped.output
    assert (len(stopped.requests), stopped.results.status) == (20, "incomplete")

    shared = musexp(*typed, "devices=2", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    assert min(made_by_devices(shared)) > 0
    assert shared.results.calls.made == len(shared.requests)
    assert sorted(map(json.dumps, stopped.requests + shared.requests)) == sorted(map(json.dumps, alone.requests))
    assert shared.bank.manifest.digests == alone.bank.manifest.digests
    assert shared.run.predictions == alone.run.predictions


def test_more_devices_than_gpus_are_refused(musexp, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert "2 processes cannot each have one of 1 GPU(s)" in musexp("devices=2", fails=True).output
