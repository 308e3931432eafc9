"""What a launcher calls for each job, perhaps in another process or on another machine."""

import atexit
import logging
import traceback
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from musexp.config.checking import check_config
from musexp.config.composer import make_importable
from musexp.config.schema import Config
from musexp.core.errors import MusexpError, SweepStopped
from musexp.experiment import Ending, run_experiment
from musexp.pipeline.job import Blueprint, Job
from musexp.pipeline.material import gather_material
from musexp.pipeline.session import Session
from musexp.runners.console import show_log
from musexp.store.files import replace_file
from musexp.store.sweeps import Sweep
from musexp.sweep import gpus
from musexp.sweep.budget import budget_of

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Task:
    sweep_folder: Path
    config_folders: tuple[Path, ...]
    build_only: bool
    session: Session | None
    """None where jobs run in other processes."""
    gpu_shares: tuple[str, ...]
    """If there are any, each of the launcher's processes takes one."""

    def __call__(self, composed: DictConfig) -> None:
        """Records how the job ended, and raises nothing: Hydra would keep only the first job's traceback."""
        sweep, number = Sweep.open(self.sweep_folder), HydraConfig.get().job.num
        stop = self.sweep_folder / "stopped"
        if stop.exists():
            return
        if self.gpu_shares:
            gpus.claim(self.gpu_shares, self.sweep_folder / "gpus")
        session = self.session or _worker_session()
        name = " ".join(sweep.plan.jobs[number].varied)
        if name:
            log.info("Job %d of %d: %s", number + 1, len(sweep.plan.jobs), name)
        make_importable(self.config_folders)
        failure: MusexpError | None
        try:
            ending = self._work(check_config(composed), session, name)
        except MusexpError as refusal:
            failure = refusal
            sweep.record(number, status="failed", error=str(failure))
        except Exception as crash:
            log.exception("Job %d crashed: %r", number + 1, crash)
            _record_crash(sweep, number, crash)
            return
        else:
            failure = ending.failure if ending else None
            _record_ending(sweep, number, ending)
        if isinstance(failure, SweepStopped):
            replace_file(stop, str(failure).encode())

    def _work(self, config: Config, session: Session, name: str) -> Ending | None:
        """A job that only builds has no run to end."""
        spend = self.sweep_folder / "spend"
        if config.devices > 1:
            from musexp.sweep.shards import work_ahead

            work_ahead(_blueprint(config, session), spend, test=not self.build_only)
        budget = budget_of(config.budget, spend)
        if not self.build_only:
            return run_experiment(config, session, budget, name, self.sweep_folder.name)

        from musexp.runners.runner import Runner

        Job(_blueprint(config, session), Runner(session.loop, config.workspace, ()), budget).build()
        return None


def _blueprint(config: Config, session: Session) -> Blueprint:
    return Blueprint(config, gather_material(config, session), session)


def _record_ending(sweep: Sweep, number: int, ending: Ending | None) -> None:
    if ending is None:
        sweep.record(number, status="complete")
    else:
        error = str(ending.failure) if ending.failure else ending.run.results.error
        sweep.record(number, status="incomplete" if error else "complete", run=ending.run.results.id, error=error)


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
