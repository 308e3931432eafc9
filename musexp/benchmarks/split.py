"""Divides a benchmark into train, dev and test: seeded, stratified, and with nothing shared across sides."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from musexp.benchmarks.overlap import find_groups
from musexp.core.errors import DataError
from musexp.core.hashing import derive_rng, shuffled
from musexp.core.problem import Problem
from musexp.core.settings import INCIDENTAL, Settings
from musexp.store.shelf import Shelf

log = logging.getLogger(__name__)

Sides = dict[str, list[Problem]]

IDS_SHOWN = 5
TOLERATED_DRIFT = 0.1
"""How far whole groups may push a side's share from the one asked for, before a warning."""


class SplitSettings(Settings):
    train_fraction: float = Field(ge=0, lt=1)
    """0 tests on everything."""
    dev_fraction: float = Field(0, ge=0, lt=1)
    seed: int = 0
    file: Annotated[Path | None, INCIDENTAL] = None
    """A saved `split.json`, which takes the place of the fractions."""
    evaluate: Literal["test", "dev"] = "test"

    @field_validator("file")
    @classmethod
    def _exists(cls, file: Path | None) -> Path | None:
        if file is not None and not (file := file.expanduser()).is_file():
            raise ValueError(f"{file} is not a file. Give the split.json of a run")
        return file

    @model_validator(mode="after")
    def _leaves_something_to_evaluate(self) -> Self:
        if self.train_fraction + self.dev_fraction >= 1:
            raise ValueError("train_fraction and dev_fraction leave nothing to test. Keep their sum below 1")
        if self.evaluate == "dev" and not (self.dev_fraction or self.file):
            raise ValueError("evaluate=dev needs a dev_fraction above 0")
        return self


@dataclass(frozen=True)
class Split:
    train: tuple[Problem, ...]
    dev: tuple[Problem, ...]
    test: tuple[Problem, ...]
    groups: Mapping[str, str]
    """The group of each problem, by id. Problems of one group share an image or a question."""

    def as_json(self) -> dict[str, list[str]]:
        sides = {"train": self.train, "dev": self.dev, "test": self.test}
        return {name: [problem.id for problem in side] for name, side in sides.items()}


class _SavedSplit(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    train: list[str]
    dev: list[str] = []
    test: list[str]


def make_split(problems: Sequence[Problem], settings: SplitSettings, limit: int | None, pixel_hashes: Shelf) -> Split:
    if repeated := _repeated(problem.id for problem in problems):
        raise DataError(f"Problems need ids of their own to be split, but these repeat: {_some(repeated)}.")
    sides = _read(settings.file, problems, pixel_hashes) if settings.file else _draw(problems, settings, pixel_hashes)
    if not sides[settings.evaluate]:
        remedy = (
            f"List some in {settings.file}."
            if settings.file
            else "Problems that share an image or a question stay together. Change the split's fractions or its seed."
        )
        raise DataError(f"The {settings.evaluate} side has none of the {len(problems)} problems. {remedy}")
    if limit is not None:
        sides = _limited(sides, limit, settings)
    return Split(**{name: tuple(_in_order(side)) for name, side in sides.items()}, groups=_groups(sides, pixel_hashes))


def sample(problems: Sequence[Problem], limit: int | None, seed: int) -> list[Problem]:
    """A stratified sample, which is part of every larger one with this seed."""
    spread = _spread([[problem] for problem in problems], ("sample", seed))
    return _in_order(problem for (problem,) in spread[:limit])


def _draw(problems: Sequence[Problem], settings: SplitSettings, pixel_hashes: Shelf) -> Sides:
    """Cuts one seeded order of groups in two places, so that moving one cut leaves the far side as it was."""
    train_end, dev_end = settings.train_fraction, settings.train_fraction + settings.dev_fraction
    if not dev_end:
        return {"train": [], "dev": [], "test": list(problems)}
    group_of = find_groups(problems, pixel_hashes)
    groups = defaultdict(list)
    for problem in sorted(problems, key=lambda problem: problem.id):
        groups[group_of[problem.id]].append(problem)
    sides: Sides = {"train": [], "dev": [], "test": []}
    placed = 0
    for group in _spread(list(groups.values()), ("split", settings.seed)):
        middle = (placed + len(group) / 2) / len(problems)
        sides["train" if middle < train_end else "dev" if middle < dev_end else "test"] += group
        placed += len(group)
    if abs(len(sides["train"]) - train_end * len(problems)) > max(1, TOLERATED_DRIFT * len(problems)):
        log.warning(
            "%d of %d problems are for training, though train_fraction is %g: up to %d share an image or a question.",
            *(len(sides["train"]), len(problems), train_end, max(map(len, groups.values()))),
        )
    return sides


def _spread(groups: Sequence[list[Problem]], seed: object) -> list[list[Problem]]:
    """A seeded order in which every stretch holds the strata in proportion."""
    strata = defaultdict(list)
    for group in shuffled(groups, seed, key=lambda group: group[0].id):
        strata[Counter(map(_stratum, group)).most_common(1)[0][0]].append(group)
    places = []
    for stratum, members in strata.items():
        # The offset gives a stratum that is too small to divide a fair chance of each side.
        offset, total, before = derive_rng(seed, stratum).random(), sum(map(len, members)), 0
        for group in members:
            places.append(((before + offset * len(group)) / total, group))
            before += len(group)
    return [group for _, group in sorted(places, key=lambda place: place[0])]


def _stratum(problem: Problem) -> tuple[str, ...]:
    return next(iter(problem.categories.values()), ())


def _limited(sides: Sides, limit: int, settings: SplitSettings) -> Sides:
    """Each side gets one problem before any gets a second, beginning with the side that is evaluated."""
    turns = sorted(
        (Fraction(taken, len(side)), name != settings.evaluate, name != "train", name)
        for name, side in sides.items()
        for taken in range(len(side))
    )
    quota = Counter(name for *_, name in turns[:limit])
    return {name: sample(side, quota[name], settings.seed) for name, side in sides.items()}


def _read(file: Path, problems: Sequence[Problem], pixel_hashes: Shelf) -> Sides:
    try:
        saved = _SavedSplit.model_validate_json(file.read_text(encoding="utf-8-sig")).model_dump()
    except (UnicodeDecodeError, ValidationError) as error:
        raise DataError(f"{file} is not a split: UTF-8 JSON with lists of ids under `train` and `test`.") from error
    by_id = {problem.id: problem for problem in problems}
    listed = [name for side in saved.values() for name in side]
    if unknown := [name for name in listed if name not in by_id]:
        raise DataError(f"{file} lists ids that this benchmark lacks: {_some(unknown)}. Is it another's split?")
    if repeated := _repeated(listed):
        raise DataError(f"{file} lists some ids more than once: {_some(repeated)}. Keep each on one side.")
    sides = {side: [by_id[name] for name in names] for side, names in saved.items()}
    groups = _groups(sides, pixel_hashes)
    divided = set(_repeated(group for names in saved.values() for group in {groups[name] for name in names}))
    if leaking := sorted((name for name in listed if groups[name] in divided), key=groups.__getitem__):
        raise DataError(
            f"{file} leaks: these problems share an image or a question across its sides: {_some(leaking)}. "
            "Move those that belong together to one side."
        )
    return sides


def _groups(sides: Sides, pixel_hashes: Shelf) -> dict[str, str]:
    """Nothing can leak where there is only one side, so then no image is decoded."""
    filled = [side for side in sides.values() if side]
    return find_groups([problem for side in filled for problem in side], pixel_hashes if len(filled) > 1 else None)


def _in_order(problems: Iterable[Problem]) -> list[Problem]:
    """Mixed by id alone, so that a saved split comes back in the order in which it was made."""
    return shuffled(problems, "order", key=lambda problem: problem.id)


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:IDS_SHOWN]) + (f" and {len(names) - IDS_SHOWN} more" if len(names) > IDS_SHOWN else "")
