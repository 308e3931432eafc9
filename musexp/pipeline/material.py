"""The problems of one experiment: what is learned from, and what is tested on."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from musexp.benchmarks.base import Benchmark
from musexp.benchmarks.overlap import drop_overlap
from musexp.benchmarks.split import Split, make_split, sample
from musexp.benchmarks.validation import check_problems
from musexp.config.describe import as_plain
from musexp.config.schema import Config
from musexp.core.errors import ConfigError, DataError
from musexp.core.hashing import fingerprint, shuffled
from musexp.core.problem import Problem
from musexp.pipeline.session import Session

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fold:
    """Test problems, and what their banks are built on, in the order of building."""

    train: Sequence[Problem]
    test: Sequence[Problem]


@dataclass(frozen=True)
class Material:
    split: Split
    test: Sequence[Problem]
    folds: Sequence[Fold]
    """One, unless the run cross-fits."""
    overlap_dropped: int = 0


def gather_material(config: Config, session: Session) -> Material:
    hashes = session.workspace(config.workspace).pixel_hashes
    problems = _load(config.benchmark, config, session)
    split = session.pool.get(
        ["split", as_plain(config.benchmark), as_plain(config.split)],
        lambda: make_split(problems, config.split, config.benchmark.limit, hashes),
    )
    if split.folds:
        return Material(split, split.test, _cross_fitted(split, config))
    test = split.dev if config.split.evaluate == "dev" else split.test
    train, dropped = _transfer(config, session, split) if config.source else (split.train, 0)
    if config.source and not config.trains:
        log.warning("memory=%s builds no bank, so source has no effect on this run.", config.memory.name)
    if config.trains and not train:
        remedy = f"List some in {config.split.file}" if config.split.file else "Raise split.train_fraction"
        raise DataError(f"The split leaves no training problem. {remedy}, or raise benchmark.limit if it is set.")
    return Material(split, test, [Fold(_in_build_order(train, config), test)], dropped)


def name_problems(problems: Sequence[Problem]) -> str:
    """A fingerprint of their content. Hashing pictures is most of the work, and that frees the interpreter."""
    with ThreadPoolExecutor(4) as threads:
        return fingerprint(sorted(threads.map(lambda problem: problem.fingerprint, problems)))


def _cross_fitted(split: Split, config: Config) -> list[Fold]:
    if config.source or config.bank or config.online:
        raise ConfigError(
            "A split with folds builds a frozen bank for each fold, so it takes no source, bank or protocol=online. "
            "To test every problem with those, set split.train_fraction=0 instead."
        )
    return [
        Fold(_in_build_order((each for other in split.folds if other is not fold for each in other), config), fold)
        for fold in split.folds
    ]


def _in_build_order(problems: Iterable[Problem], config: Config) -> list[Problem]:
    return shuffled(problems, config.seed, key=lambda problem: problem.uid)


def _transfer(config: Config, session: Session, split: Split) -> tuple[list[Problem], int]:
    offered = [
        problem
        for source in config.source.values()
        for problem in sample(_load(source, config, session), source.limit, config.split.seed)
    ]
    held_out = [*split.dev, *split.test]
    kept, dropped = drop_overlap(offered, held_out, session.workspace(config.workspace).pixel_hashes)
    if not kept:
        raise DataError(
            f"All {dropped} source problems overlap the test set of {config.benchmark.name}, so nothing is left "
            "to build a bank on. Choose another source."
        )
    if dropped:
        log.warning("%d of %d source problems overlap the test set, and are left out.", dropped, len(offered))
    return kept, dropped


def _load(benchmark: Benchmark, config: Config, session: Session) -> list[Problem]:
    def load() -> list[Problem]:
        problems = benchmark.load(session.workspace(config.workspace).data)
        check_problems(problems)
        return problems

    return session.pool.get(["problems", as_plain(benchmark) | {"limit": None}], load)
