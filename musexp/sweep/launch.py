"""Hands a command's jobs to a Hydra launcher, and keeps the record of how each ends."""

import atexit
import logging
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from musexp.config.checking import check_config
from musexp.config.composer import Composer, make_importable
from musexp.config.describe import as_plain
from musexp.config.jobs import Command
from musexp.config.overrides import quoted
from musexp.config.schema import BudgetLimits
from musexp.core.errors import MusexpError, SweepStopped
from musexp.experiment import run_experiment
from musexp.pipeline.session import Session
from musexp.runners.console import show_log
from musexp.store.files import replace_file
from musexp.store.runs import Run
from musexp.store.sweeps import Job, Plan, Sweep
from musexp.sweep.budget import SharedBudget

log = logging.getLogger(__name__)


def run_sweep(composer: Composer, command: Command, session: Session, typed: str = "") -> Sweep:
    """Runs every job. One that fails does not stop the rest, unless they would fail in the same way."""
    first = command.jobs[0]
    workspace = session.workspace(first.config.workspace)
    folder = workspace.sweeps / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{time.time_ns() % 10**9:09d}"
    hydra_overrides = [f"hydra.sweep.dir={quoted(folder)}", *command.hydra_overrides]
    master = composer.compose([*composer.spell_out(first.overrides), *hydra_overrides], RunMode.MULTIRUN)
    jobs = tuple(Job(overrides=job.overrides, varied=job.varied) for job in command.jobs)
    plan = Plan(command=typed, experiment=command.experiment, report=as_plain(command.report), jobs=jobs)
    sweep = Sweep.create(folder, plan)

    in_process = master.hydra.runtime.choices["hydra/launcher"] == "basic"
    task = _Task(folder, composer.folders, (lambda: session) if in_process else _worker_session)
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=HydraContext(composer.loader, Callbacks(master)), task_function=task, config=master
    )
    launcher.launch([composer.spell_out(job.overrides) for job in command.jobs], initial_job_idx=0)
    if len(jobs) > 1 and first.config.logger and (runs := runs_of(sweep)):
        first.config.logger.summarise(session.pool, workspace, sweep, runs)
    return sweep


def runs_of(sweep: Sweep) -> list[Run]:
    ids = dict.fromkeys(job.run for job in sweep.jobs if job.run)
    return [Run.open(sweep.folder.parents[1] / "runs" / run_id) for run_id in ids]


@dataclass(frozen=True)
class _Task:
    """What a launcher calls for each job, perhaps in another process or on another machine."""

    sweep_folder: Path
    config_folders: tuple[Path, ...]
    session: Callable[[], Session]

    def __call__(self, composed: DictConfig) -> None:
        sweep, number = Sweep.open(self.sweep_folder), HydraConfig.get().job.num
        stop = self.sweep_folder / "stopped"
        if stop.exists():
            return
        name = " ".join(sweep.plan.jobs[number].varied)
        if name:
            log.info("Job %d of %d: %s", number + 1, len(sweep.plan.jobs), name)
        make_importable(self.config_folders)
        try:
            config = check_config(composed)
            budget = (
                None if config.budget == BudgetLimits() else SharedBudget(config.budget, self.sweep_folder / "spend")
            )
            ending = run_experiment(config, self.session(), budget, name, sweep.id)
        except MusexpError as failure:
            sweep.record(number, status="failed", error=str(failure))
            return
        except Exception as crash:
            # Hydra goes on to the next job, but keeps only the first traceback.
            _record_crash(sweep, number, crash)
            raise
        results = ending.run.results
        error = str(ending.failure) if ending.failure else results.error
        sweep.record(number, status="incomplete" if error else "complete", run=results.id, error=error)
        if isinstance(ending.failure, SweepStopped):
            replace_file(stop, str(ending.failure).encode())


def _record_crash(sweep: Sweep, number: int, error: BaseException) -> None:
    path = sweep.folder / str(number) / "traceback.txt"
    replace_file(path, "".join(traceback.format_exception(error)).encode())
    sweep.record(number, status="failed", error=f"{type(error).__name__}: {error} (traceback in {path})")


@cache
def _worker_session() -> Session:
    """One for each of a launcher's processes, so that its later jobs find their models loaded."""
    show_log()
    session = Session()
    atexit.register(session.close)
    return session
