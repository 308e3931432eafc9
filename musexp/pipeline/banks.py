"""Finds, builds and publishes the banks of a run."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import Timeout

from musexp.benchmarks.overlap import marks_of
from musexp.config.schema import Config
from musexp.core.errors import ConfigError, DataError
from musexp.core.hashing import fingerprint
from musexp.core.problem import Problem
from musexp.memory.bank import Bank
from musexp.memory.base import Method
from musexp.memory.lab import Lab
from musexp.pipeline.labs import Labs
from musexp.pipeline.material import Material, name_problems
from musexp.pipeline.session import Session
from musexp.pipeline.versions import library_versions
from musexp.scoring import scorer
from musexp.store.banks import Manifest, SavedBank
from musexp.store.workspace import Workspace

if TYPE_CHECKING:
    from musexp.runners.runner import Runner

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BankPlan:
    """A bank that a run needs, which may not exist yet."""

    method: Method
    id: str
    folder: Path
    recipe: dict[str, Any]
    problems: Sequence[Problem] = ()
    """What it is built on. A bank that the config names is never built, and has none."""

    @property
    def exists(self) -> bool:
        return self.folder.exists()


def plan_banks(config: Config, material: Material, workspace: Workspace) -> list[BankPlan]:
    """For each fold in turn, one for each method."""
    methods = config.memory.methods
    if config.bank:
        named = zip(methods, config.bank, strict=True)
        return [_reuse(method, name, config, material, workspace) for method, name in named]
    folds = material.folds if config.trains else ()
    return [plan_bank(method, fold.train, config, workspace) for fold in folds for method in methods]


def plan_bank(
    method: Method, problems: Sequence[Problem], config: Config, workspace: Workspace, **more: Any
) -> BankPlan:
    recipe = {
        "problems": name_problems(problems),
        "solver": config.backbone.identity(),
        "reasoner": config.roles["reasoner"].identity(),
        "embedder": config.embedder.identity(),
        "agent": config.agent.identity(),
        "scorer": scorer.identity(config.judge),
        "seed": config.seed,
        "build": method.builder.identity(),
        **more,
    }
    bank_id = fingerprint(recipe)[:16]
    return BankPlan(method, bank_id, workspace.banks / bank_id, recipe, problems)


def obtain_bank(
    plan: BankPlan, config: Config, session: Session, labs: Labs, runner: "Runner"
) -> tuple[SavedBank, bool]:
    """The saved bank, and whether this job built it. Of jobs that need it at once, one builds while the rest wait."""
    if plan.exists:
        return SavedBank.open(plan.folder), False
    workspace = session.workspace(config.workspace)
    lease = workspace.lock(f"bank-{plan.id}")
    try:
        held = lease.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another job, which is building bank %s.", plan.id)
        held = lease.acquire(poll_interval=0.5)
    with held:
        if plan.exists:
            return SavedBank.open(plan.folder), False
        for benchmark in config.source.values() or [config.benchmark]:
            session.warn_once(benchmark.training_terms)
        lab = labs.open("build", plan.method.builder.max_loss)
        bank = runner.build(plan.method.builder.learn(plan.problems, lab))
        return publish_bank(plan, bank, lab, labs, workspace), True


def publish_bank(
    plan: BankPlan,
    bank: Bank,
    lab: Lab,
    labs: Labs,
    workspace: Workspace,
    start: Manifest | None = None,
) -> SavedBank:
    """`start` describes the bank that this one grew from."""
    lab.stages.check_losses()
    marks = marks_of(plan.problems, workspace.pixel_hashes)
    sources = {problem.uid: tuple(sorted(each)) for problem, each in zip(plan.problems, marks, strict=True)}
    manifest = Manifest(
        id=plan.id,
        method=plan.method.name,
        learner=type(plan.method.builder).__qualname__,
        recipe=plan.recipe,
        sources=(start.sources if start else {}) | sources,
        notes=dict((bank.with_notes(thresholds=lab.thresholds) if lab.thresholds else bank).notes),
        usage=(*(start.usage if start else ()), *labs.usage(lab)),
        malformed=lab.stages.losses,
        versions=library_versions(),
    )
    return SavedBank.publish(plan.folder, manifest, list(bank))


def load_bank(saved: SavedBank, session: Session) -> Bank:
    """Kept with its indexes for the process's later jobs."""
    key = ["bank", saved.manifest.id, saved.manifest.digests]
    return session.pool.get(key, lambda: Bank(saved.entries(), saved.manifest.notes))


def find_bank(name: str, workspace: Workspace) -> SavedBank:
    for folder in (workspace.banks / name, Path(name).expanduser()):
        if folder.is_dir():
            return SavedBank.open(folder)
    raise ConfigError(f"bank={name} is neither a folder nor the id of a bank in {workspace.banks}.")


def check_fit(saved: SavedBank, method: Method, config: Config) -> None:
    manifest = saved.manifest
    if manifest.learner != type(method.builder).__qualname__:
        raise ConfigError(f"Bank {manifest.id} was built by memory={manifest.method}, which {method.name} cannot read.")
    if fingerprint(manifest.recipe.get("embedder")) != fingerprint(config.embedder.identity()):
        raise ConfigError(
            f"Bank {manifest.id} was built with another embedder, so its vectors cannot be searched with this one. "
            f"Configure that embedder: {manifest.recipe.get('embedder')}"
        )


def _reuse(method: Method, name: str, config: Config, material: Material, workspace: Workspace) -> BankPlan:
    saved = find_bank(name, workspace)
    check_fit(saved, method, config)
    tested = frozenset().union(*marks_of(material.test, workspace.pixel_hashes))
    if leaked := [uid for uid, marks in saved.manifest.sources.items() if not tested.isdisjoint(marks)]:
        raise DataError(
            f"Bank {saved.manifest.id} was built on {len(leaked)} problem(s) that overlap this test set, such as "
            f"{leaked[0]}. Use the split that it was built with, or build a new bank."
        )
    return BankPlan(method, saved.manifest.id, saved.folder, saved.manifest.recipe)
