"""How typed overrides meet an experiment's own, and the script that runs a paper's experiments."""

import shutil
import subprocess

import pytest

from musexp.config.composer import Composer
from musexp.config.jobs import Experiment
from musexp.core.errors import ConfigError
from tests.support.fixtures import ROOT

EXPERIMENT = Experiment(
    across={"benchmarks": ["benchmark=vstar", "benchmark=hrbench benchmark.rotations=one"]},
    jobs=["memory=none", "memory=muse memory.retrieval.depth=1,2"],
)
NONE, SHALLOW, DEEP = "memory=none", "memory=muse memory.retrieval.depth=1", "memory=muse memory.retrieval.depth=2"


@pytest.mark.parametrize(
    ("typed", "jobs"),
    [
        ("benchmark=hrbench memory=none", [f"benchmark=hrbench benchmark.rotations=one {NONE}"]),
        ("benchmark=tags", [f"benchmark=tags {job}" for job in (NONE, SHALLOW, DEEP)]),
        ("benchmark=vstar memory=dgmem", ["benchmark=vstar memory=dgmem"]),
        ("benchmark=vstar memory.retrieval.depth=2", [f"benchmark=vstar {NONE}", f"benchmark=vstar {DEEP}"]),
        (
            "benchmark=vstar control=random",
            [f"benchmark=vstar {NONE}", *(f"benchmark=vstar {job} control=random" for job in (SHALLOW, DEEP))],
        ),
    ],
)
def test_a_listed_choice_selects_jobs_and_any_other_changes_them(typed, jobs):
    assert set(map(frozenset, EXPERIMENT.with_choices(typed.split()))) == {frozenset(job.split()) for job in jobs}


def test_data_dir_serves_public_benchmarks_without_a_path_and_names_a_missing_copy(tmp_path):
    folder, composer = tmp_path / "my data (2026)", Composer()
    (folder / "vstar").mkdir(parents=True)
    config = composer.config([f"data_dir={folder}", "benchmark=tags", "source=vstar"])
    assert (config.benchmark.path, config.source["vstar"].path) == (None, folder / "vstar")
    own = composer.config([f"data_dir={folder}", "benchmark=mmmu", f"benchmark.path={tmp_path}"])
    assert own.benchmark.path == tmp_path
    with pytest.raises(ConfigError, match="holds no copy of mmmu"):
        composer.config([f"data_dir={folder}", "benchmark=mmmu"])


def reproduce(folder, *arguments, status=0):
    """Runs the script beside a stand-in for `scripts/run`, which prints its arguments and fails one experiment."""
    shutil.copytree(ROOT / "conf" / "experiment", folder / "conf" / "experiment")
    (folder / "scripts").mkdir()
    stand_in = folder / "scripts" / "run"
    stand_in.write_text(f'#!/bin/sh\nIFS="|"; echo "$*"\n[ "$2" != experiment=dgmem_components ] || exit {status}')
    stand_in.chmod(0o755)
    script = shutil.copy(ROOT / "scripts" / "reproduce", folder / "scripts")
    return subprocess.run([script, *arguments], capture_output=True, text=True)


def test_reproduce_runs_and_reports_each_experiment_and_names_those_that_failed(tmp_path):
    done = reproduce(tmp_path, "dgmem", "workspace=my runs", "seed=0,1", status=1)
    assert done.stdout.splitlines() == [
        line
        for name in ("dgmem_alpha", "dgmem_components", "dgmem_main")
        for line in (
            f"-m|experiment={name}|workspace=my runs|seed=0,1",
            f"report|my runs|--experiment|{name}|--out|my runs/reports/{name}",
        )
    ]
    assert (done.returncode, done.stderr.partition(".")[0]) == (1, "Not finished: dgmem_components")


@pytest.mark.parametrize(("paper", "status", "commands"), [("dgmem", 130, 3), ("dgmen", 2, 0)])
def test_reproduce_stops_at_an_interruption_or_an_unknown_paper(tmp_path, paper, status, commands):
    done = reproduce(tmp_path, paper, status=130)
    assert (done.returncode, len(done.stdout.splitlines())) == (status, commands)
