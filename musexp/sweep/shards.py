"""`devices=N`: processes share a job's model calls, and the store gathers them.

Each process takes every Nth item of each stage, and stores its calls. None of them writes a bank or a record. The job
then runs as it always does and finds its calls stored, so no problem can be dropped or counted twice.
"""

import asyncio
import logging
import multiprocessing
import os
import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from hydra.core.utils import env_override
from lightning_fabric import Fabric
from lightning_fabric.plugins.environments.lightning import LightningEnvironment, find_free_network_port
from lightning_fabric.strategies import DDPStrategy
from torch.distributed import all_gather_object

from musexp.config.checking import validate
from musexp.config.describe import as_plain
from musexp.config.schema import Config
from musexp.core.errors import BudgetSpent, MusexpError
from musexp.core.usage import Usage
from musexp.memory.bank import Bank
from musexp.memory.stages import Stages
from musexp.models.calls import Budget
from musexp.pipeline.banks import BankPlan, load_bank
from musexp.pipeline.evaluation import Evaluation
from musexp.pipeline.job import Blueprint
from musexp.pipeline.labs import Labs
from musexp.pipeline.material import gather_material
from musexp.pipeline.session import Session
from musexp.runners.console import show_log
from musexp.runners.signals import interruptible
from musexp.store.banks import SavedBank
from musexp.sweep import gpus
from musexp.sweep.forecast import standing_of

T = TypeVar("T")
R = TypeVar("R")

log = logging.getLogger(__name__)
logging.getLogger("lightning_fabric").setLevel(logging.WARNING)

_LOOPBACK = 1
_LONGEST_WAIT = timedelta(days=30)
"""Of one process for the others, whose share of a stage may take hours longer. One that dies ends them all at once."""


def work_ahead(blueprint: Blueprint, open_budget: Callable[[], Budget | None], test: bool) -> list[Usage]:
    """Stores the calls of the job's missing banks and, with `test`, of its test pass. Returns what the devices used."""
    config = blueprint.config
    if test and config.online:
        log.warning("An online run learns in order, so its test pass is not shared among devices.")
    missing = frozenset(plan.id for plan in blueprint.banks if not plan.exists)
    test = test and not config.online and standing_of(blueprint) != "complete"
    if not (missing or test):
        return []
    order = _Order(as_plain(config), gpus.divide(gpus.visible_gpus(), config.devices), open_budget, missing, test)
    # Fabric only starts and joins the processes, so it is kept off the GPUs, and off Slurm's ranks.
    strategy = DDPStrategy(start_method="spawn", timeout=_LONGEST_WAIT, cluster_environment=LightningEnvironment())
    on_this_machine = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(find_free_network_port()),
        "NODE_RANK": "0",
        "GLOO_SOCKET_IFNAME": socket.if_indextoname(_LOOPBACK),
    }
    if multiprocessing.get_start_method(allow_none=True) == "loky":
        # A joblib worker would hand this method down to processes that do not know it.
        multiprocessing.set_start_method("spawn", force=True)
    with env_override(on_this_machine):
        # Bound here, as Fabric takes its own arguments apart in search of tensors.
        fabric = Fabric(accelerator="cpu", devices=config.devices, strategy=strategy)
        failure, usage = fabric.launch(partial(_serve, order))
    # The job meets a spent budget at its own first new call, and then records what was finished.
    if failure and not isinstance(failure, BudgetSpent):
        raise failure
    return usage


@dataclass(frozen=True)
class _Order:
    config: dict[str, Any]
    gpus: tuple[str, ...]
    open_budget: Callable[[], Budget | None]
    missing_banks: frozenset[str]
    test: bool


@dataclass
class _Team:
    rank: int
    size: int
    failure: MusexpError | None = None
    usage: Sequence[Usage] = ()
    """This process's own."""

    def share(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.rank :: self.size]

    def meet(self, failure: MusexpError | None = None) -> MusexpError | None:
        """Waits for the others, and returns what any of them has failed with. After a failure, none meets again."""
        if self.failure is None:
            reports: list[MusexpError | None] = [None] * self.size
            all_gather_object(reports, failure)
            self.failure = next(filter(None, reports), None)
        return self.failure

    def all_usage(self) -> list[Usage]:
        reports: list[Sequence[Usage]] = [()] * self.size
        all_gather_object(reports, self.usage)
        return [usage for report in reports for usage in report]

    async def wait(self) -> None:
        if failure := await asyncio.to_thread(self.meet):
            raise failure


class _SharedStages(Stages):
    """Does its share of a stage and, once the others have too, replays the whole of it for the method to go on."""

    def __init__(self, own: Stages, max_loss: float, team: _Team) -> None:
        super().__init__(own.width, max_loss=max_loss)
        self._own, self._team, self._sharing = own, team, False

    async def run(
        self, name: str, work: Callable[[T], Awaitable[R]], items: Sequence[T], in_order: bool = False
    ) -> list[R]:
        if self._sharing:  # The others do not reach a stage within one item of this share.
            return await super().run(name, work, items, in_order)
        self._sharing = True
        if in_order and self._team.rank == 0:  # Such work has effects, so it runs once in each process.
            results = await super().run(name, work, items, in_order)
            await self._team.wait()
        else:
            await self._own.run(name, work, [] if in_order else self._team.share(items))
            await self._team.wait()
            results = await super().run(name, work, items, in_order)
        self._sharing = False
        return results


def _serve(order: _Order, fabric: Fabric) -> tuple[MusexpError | None, list[Usage]]:
    team = _Team(fabric.global_rank, fabric.world_size)
    gpus.use_only(order.gpus[team.rank])
    show_log()
    try:
        # The command says how to resume, and nothing on disk depends on a tidy exit.
        with interruptible(lambda number: os._exit(128 + number)), Session() as session:
            _do_share(order, team, session)
    except MusexpError as failure:
        return team.meet(failure), team.all_usage()
    return team.meet(), team.all_usage()


def _do_share(order: _Order, team: _Team, session: Session) -> None:
    config = validate(Config, order.config)
    blueprint = Blueprint(config, gather_material(config, session), session)
    budget = order.open_budget()
    if team.rank == 0:  # One process shows the progress of its share, as several would garble a terminal.
        from musexp.runners.runner import Runner

        runner = Runner(session.loop, blueprint.workspace.root, ())
        labs, drive = Labs(config, session, budget, runner.observe), runner.build
    else:
        labs, drive = Labs(config, session, budget), session.loop.run
    try:
        drive(_build_and_test(blueprint, order, team, labs))
    finally:
        team.usage = labs.usage()
    log.info("Device %d of %d made %d calls.", team.rank + 1, team.size, sum(usage.made for usage in team.usage))


async def _build_and_test(blueprint: Blueprint, order: _Order, team: _Team, labs: Labs) -> None:
    async def obtain(plan: BankPlan) -> Bank:
        if plan.id not in order.missing_banks:
            return load_bank(SavedBank.open(plan.folder), blueprint.session)
        lab, builder = labs.open("build"), plan.method.builder
        shared = replace(lab, stages=_SharedStages(lab.stages, builder.max_loss, team))
        # Another job that needs this bank waits, and then finds its calls stored.
        with blueprint.workspace.lock(f"bank-{plan.id}") if team.rank == 0 else nullcontext():
            await team.wait()
            return await builder.learn(plan.problems, shared)

    banks = iter([await obtain(plan) for plan in blueprint.banks])
    if order.test:
        config, material = blueprint.config, blueprint.material
        folds = [(team.share(fold.test), [next(banks) for _ in config.memory.methods]) for fold in material.folds]
        mine = [problem for problems, _ in folds for problem in problems]
        lab, previews = labs.open("test"), blueprint.workspace.previews
        await Evaluation(config, mine, material.split.groups, lab, previews).frozen(folds)
