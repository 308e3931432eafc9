"""V* Bench (Wu and Xie, 2024): small details in large photographs."""

from pathlib import Path
from typing import TYPE_CHECKING

from musexp.benchmarks.options import gold_by_letter, split_options
from musexp.benchmarks.published import Published, answer
from musexp.core.problem import Problem, Query

if TYPE_CHECKING:
    from musexp.benchmarks.tables import Row

QUESTIONS = "test_questions.jsonl"


class VStar(Published):
    """Reads only the shuffled questions. The JSON beside each image puts the gold first, and locates the target."""

    name: str = "vstar"
    hub_id: str = "craigwu/vstar_bench"

    def rows(self, cache: Path) -> list["Row"]:
        from musexp.benchmarks.tables import hub_folder, read_local

        folder = self.path
        if folder is None:
            rows = self.read(None, "test", cache)
            if not any(row.is_text("image") for row in rows):
                return rows
            folder = hub_folder(self.hub_id, self.revision)
        return read_local(folder / QUESTIONS if (folder / QUESTIONS).is_file() else folder, None, "test", cache)

    def problem(self, row: "Row") -> Problem:
        question, choices = split_options(row.text("text"))
        picture = row.picture_file("image") if row.is_text("image") else row.picture("image")
        category = row.text("category")
        return Problem(
            query=Query(
                id=row.text("question_id"), question=question, choices=choices, pictures=(picture,), task=category
            ),
            gold=gold_by_letter(choices, answer(row, "label")),
            benchmark=self.name,
            categories={"category": (category,)},
        )
