"""The demo's own config with real models, on the fewest problems and the smaller SmolVLM."""

import pytest

from musexp.store.runs import list_runs
from musexp.store.workspace import Workspace


@pytest.mark.real_models
def test_the_demo_compares_two_runs_and_repeats_without_a_call(musexp, tmp_path):
    small = "backbone=smolvlm_256m", "benchmark.size=3", "split.train_fraction=0.34", "memory.build.rollouts=2"
    # What this model learns from one problem is chance, so every reviewed step is kept.
    keep_all = "memory.build.origin=both", "memory.build.threshold=0", "memory.build.max_loss=1"
    command = "experiment=demo", f"workspace={tmp_path / 'demo'}", "logger=none", *small, *keep_all

    def runs():
        status, output = musexp.bare(*command)
        assert status == 0, output
        assert "Next time," in output
        return {run.results.memory: run.results for run in list_runs(Workspace(tmp_path / "demo"))}

    first, second = runs(), runs()
    assert {name: (results.n, results.advised) for name, results in first.items()} == {"none": (2, 0), "muse": (2, 1)}
    assert all(first[name].calls.made > 0 == second[name].calls.made for name in first)
