"""What a command would do, worked out from its configs, its data and the workspace. No model is loaded."""

from dataclasses import dataclass, field
from typing import Literal

from musexp.config.jobs import Command
from musexp.pipeline.banks import BankPlan
from musexp.pipeline.job import Blueprint
from musexp.pipeline.material import gather_material
from musexp.pipeline.session import Session
from musexp.store.runs import Run
from musexp.sweep.workload import Assumptions, Work, Workload


@dataclass(frozen=True)
class BankForecast:
    plan: BankPlan
    work: list[Work]
    jobs: list[int] = field(default_factory=list)
    """The numbers of the jobs that need it."""


@dataclass(frozen=True)
class JobForecast:
    number: int
    varied: tuple[str, ...]
    blueprint: Blueprint
    state: str
    """Its run's standing, or `repeat` where an earlier job of the command is the same run."""
    work: list[Work]
    """Without that of its banks."""


@dataclass(frozen=True)
class Forecast:
    jobs: list[JobForecast]
    banks: list[BankForecast]

    @property
    def work(self) -> list[Work]:
        builds = [work for bank in self.banks for work in bank.work]
        return builds + [work for job in self.jobs for work in job.work]


def forecast(command: Command, session: Session, assumed: Assumptions) -> Forecast:
    """A bank or a run that several jobs share is counted once."""
    jobs: list[JobForecast] = []
    banks: dict[str, BankForecast] = {}
    seen: set[str] = set()
    for number, job in enumerate(command.jobs, 1):
        blueprint = Blueprint(job.config, gather_material(job.config, session), session)
        workload, material = Workload(job.config, assumed), blueprint.material
        for plan in blueprint.banks:
            if plan.id not in banks:
                work = [] if plan.exists else workload.to_build(plan.method, plan.problems)
                banks[plan.id] = BankForecast(plan, work)
            banks[plan.id].jobs.append(number)
        state = "repeat" if blueprint.id in seen else standing_of(blueprint)
        work = [] if state in ("complete", "repeat") else workload.to_test(material.test)
        jobs.append(JobForecast(number, job.varied, blueprint, state, work))
        seen.add(blueprint.id)
    return Forecast(jobs, list(banks.values()))


def standing_of(blueprint: Blueprint) -> Literal["new", "incomplete", "complete"]:
    folder = blueprint.workspace.runs / blueprint.id
    return Run.open(folder).results.status if (folder / "results.json").exists() else "new"
