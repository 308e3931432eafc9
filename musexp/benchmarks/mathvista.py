"""MathVista (Lu et al., 2024): mathematical reasoning over figures."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from musexp.benchmarks.options import gold_by_text
from musexp.benchmarks.published import Published, answer
from musexp.core.problem import Gold, Problem, Query

if TYPE_CHECKING:
    from musexp.benchmarks.tables import Row


class MathVista(Published):
    name: str = "mathvista"
    hub_id: str = "AI4Math/MathVista"
    train_fraction: float = Field(0.75, ge=0, lt=1)

    training_terms: ClassVar[str] = (
        "MathVista's authors allow it as a test set and forbid using it as a training set. "
        "To leave it for testing, set split.train_fraction=0 and learn from another benchmark with source=NAME."
    )

    def rows(self, cache: Path) -> list["Row"]:
        return self.read(None, "testmini", cache)

    def problem(self, row: "Row") -> Problem:
        about = row["metadata"]
        choices = tuple(choice.strip() for choice in row["choices"] or ())
        gold = gold_by_text(choices, answer(row, "answer")) if choices else _free_form(row)
        query = Query(
            id=row.text("pid"),
            question=row.text("question"),
            choices=choices,
            pictures=(row.picture("decoded_image"),),
            task=about["task"],
            hint=_hint(gold, row.text("unit")),
        )
        # The authors' releases give one grade two names.
        grade = "daily life" if about["grade"] == "not applicable" else about["grade"]
        categories = {"task": (about["task"],), "skill": tuple(about["skills"]), "grade": (grade,)}
        return Problem(query=query, gold=gold, benchmark=self.name, categories=categories)


def _free_form(row: "Row") -> Gold:
    answers, kind = (answer(row, "answer"),), row["answer_type"]
    if kind == "float":
        if not row.has_value("precision"):
            raise ValueError("a float answer needs a `precision`")
        return Gold(answers, kind, int(row["precision"]))
    return Gold(answers, kind if kind in ("integer", "list") else "open")


def _hint(gold: Gold, unit: str) -> str:
    places = "1 decimal place" if gold.precision == 1 else f"{gold.precision} decimal places"
    forms = {"integer": "an integer", "float": f"a number with {places}", "list": "a list in square brackets"}
    form = f"The answer is {forms[gold.kind]}." if gold.kind in forms else ""
    return f"{form} Unit: {unit}.".strip() if unit else form
