"""Model calls for both papers' ablation grids in one workspace, against a workspace for each job."""

import contextlib
import io
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from musexp.cli import main
from musexp.config.composer import Composer
from musexp.config.jobs import expand
from tests.support.papers import write_benchmarks
from tests.support.server import ScriptedServer

MUSE = ("depth", "width", "source", "threshold", "hindsight_model", "search", "views")
DGMEM = ("components", "alpha")


def grids(url: str) -> list[list[str]]:
    """Each experiment on one backbone and one benchmark, with every model at the scripted server."""
    muse = ["backbone=qwen3_vl_32b", "benchmark=vstar", "reasoner.api_key_env=null", f"reasoner.base_url={url}"]
    dgmem = ["backbone=qwen35_27b", "benchmark=mmmu", f"judge.base_url={url}"]
    shared = [f"backbone.base_url={url}", f"embedder.base_url={url}", "logger=none"]
    return [
        [f"experiment={paper}_{name}", *own, *shared]
        for paper, names, own in (("muse", MUSE, muse), ("dgmem", DGMEM, dgmem))
        for name in names
    ]


def calls_of(commands: Sequence[Sequence[str]], server: ScriptedServer) -> int:
    server.requests.clear()
    for command in commands:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as status:
            failed = main(command)
        if failed:
            sys.exit(status.getvalue())
    return len(server.requests)


if __name__ == "__main__":
    with ScriptedServer() as server, tempfile.TemporaryDirectory() as scratch:
        data = f"data_dir={write_benchmarks(Path(scratch, 'data'))}"
        commands = [[*grid, data] for grid in grids(server.url)]
        jobs = [job.overrides for command in commands for job in expand(Composer(), command, multirun=False).jobs]
        apart = calls_of([[*job, f"workspace={scratch}/{number}"] for number, job in enumerate(jobs)], server)
        together = [[*command, f"workspace={scratch}/all"] for command in commands]
        shared, repeated = calls_of(together, server), calls_of(together, server)
    print(f"{len(jobs)} jobs, each in its own workspace: {apart} calls")
    print(f"in one workspace: {shared} calls, {apart / shared:.1f} times fewer; repeated: {repeated}")
