"""MMMU (Yue et al., 2024) and MMMU-Pro, whose questions all come from it under the same ids."""

import ast
import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from musexp.benchmarks.options import gold_by_letter
from musexp.benchmarks.published import Published, answer
from musexp.core.problem import PLACEHOLDER, Gold, Problem, Query

if TYPE_CHECKING:
    from musexp.benchmarks.tables import Row

DISCIPLINES = {
    "Art and Design": "Art Art_Theory Design Music",
    "Business": "Accounting Economics Finance Manage Marketing",
    "Science": "Biology Chemistry Geography Math Physics",
    "Health and Medicine": (
        "Basic_Medical_Science Clinical_Medicine Diagnostics_and_Laboratory_Medicine Pharmacy Public_Health"
    ),
    "Humanities and Social Science": "History Literature Psychology Sociology",
    "Tech and Engineering": (
        "Agriculture Architecture_and_Engineering Computer_Science Electronics Energy_and_Power Materials "
        "Mechanical_Engineering"
    ),
}
PRO_CONFIGS = {"standard_4": "standard (4 options)", "standard_10": "standard (10 options)", "vision": "vision"}
IMAGE_COLUMNS = 7

_DISCIPLINE_OF = {subject: name for name, subjects in DISCIPLINES.items() for subject in subjects.split()}


class MMMU(Published):
    name: str = "mmmu"
    hub_id: str = "MMMU/MMMU"
    split: Literal["dev", "validation", "test"] = "validation"
    train_fraction: float = Field(0.75, ge=0, lt=1)

    def rows(self, cache: Path) -> list["Row"]:
        from musexp.benchmarks.tables import hub_configs, local_configs

        subjects = hub_configs(self.hub_id, self.revision) if self.path is None else local_configs(self.path)
        return [row for subject in subjects for row in self.read(subject, self.split, cache)]

    def problem(self, row: "Row") -> Problem:
        return _problem(self.name, row, _interleaved(row))


class MMMUPro(Published):
    name: str = "mmmu_pro"
    hub_id: str = "MMMU/MMMU_Pro"
    variant: Literal["standard_4", "standard_10", "vision"] = "standard_10"
    train_fraction: float = Field(0.75, ge=0, lt=1)

    def rows(self, cache: Path) -> list["Row"]:
        return self.read(PRO_CONFIGS[self.variant], "test", cache)

    def problem(self, row: "Row") -> Problem:
        return _problem(self.name, row, _screenshot(row) if self.variant == "vision" else _interleaved(row))


def _interleaved(row: "Row") -> Query:
    """Placeholders are renumbered to close any gap in the image columns."""
    numbers = [number for number in range(1, IMAGE_COLUMNS + 1) if row.has_value(f"image_{number}")]

    def renumbered(mention: re.Match[str]) -> str:
        number = int(mention[1])
        return f"<image {numbers.index(number) + 1}>" if number in numbers else "[missing image]"

    return Query(
        id=row.text("id"),
        question=PLACEHOLDER.sub(renumbered, row.text("question")),
        choices=tuple(PLACEHOLDER.sub(renumbered, option) for option in _options(row)),
        pictures=tuple(row.picture(f"image_{number}") for number in numbers),
        task=_subject(row),
    )


def _screenshot(row: "Row") -> Query:
    return Query(
        id=row.text("id"),
        question="Solve the multiple-choice question that is shown in the image.",
        choices=_options(row),
        choices_in_picture=True,
        pictures=(row.picture("image"),),
        task=_subject(row),
    )


def _problem(benchmark: str, row: "Row", query: Query) -> Problem:
    gold = answer(row, "answer")
    categories = {"subject": (query.task,), "discipline": (_DISCIPLINE_OF[query.task],)}
    if row.has_value("topic_difficulty"):
        categories["difficulty"] = (row.text("topic_difficulty"),)
    return Problem(
        query=query,
        # Options are compared as written, before missing images make two of them look alike.
        gold=gold_by_letter(_options(row), gold) if query.choices else Gold(_alternatives(gold)),
        benchmark=benchmark,
        categories=categories,
        kin=(f"mmmu/{query.id}",),
    )


def _subject(row: "Row") -> str:
    """Ids look like `validation_Art_Theory_12`."""
    subject = row.text("id").partition("_")[2].rpartition("_")[0]
    if subject not in _DISCIPLINE_OF:
        raise ValueError(f"the id {row.text('id')!r} names no subject of MMMU")
    return subject


def _options(row: "Row") -> tuple[str, ...]:
    options = _list_literal(row.text("options"))
    if options is None:
        raise ValueError("`options` is not a Python list")
    if len(options) == 1 and isinstance(options[0], list):  # MMMU-Pro has a row with a nested list.
        options = options[0]
    return tuple(str(option).strip() for option in options)


def _alternatives(gold: str) -> tuple[str, ...]:
    """A list of strings holds alternatives, whereas one of numbers is itself the answer."""
    items = _list_literal(gold) or []
    return tuple(map(str, items)) if any(isinstance(item, str) for item in items) else (gold,)


def _list_literal(text: str) -> list[object] | None:
    try:
        value = ast.literal_eval(text) if text.startswith("[") else None
    except (SyntaxError, ValueError):
        return None
    return value if isinstance(value, list) else None
