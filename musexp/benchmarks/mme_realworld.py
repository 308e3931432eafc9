"""MME-RealWorld (Zhang et al., 2025) and its Lite edition: high-resolution scenes from five domains."""

import re
import string
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from musexp.benchmarks.options import gold_by_text
from musexp.benchmarks.published import Published, answer
from musexp.core.problem import Gold, Problem, Query
from musexp.core.settings import INCIDENTAL

if TYPE_CHECKING:
    from musexp.benchmarks.tables import Row

_LABELLED = re.compile(r"\s*(?:\(([A-Z])\))?(.*)", re.DOTALL)


class MMERealWorld(Published):
    name: str = "mme_realworld"
    hub_id: str = "yifanzhang114/MME-RealWorld-Lmms-eval"
    image_root: Annotated[Path | None, INCIDENTAL] = None
    """Where the image paths in the authors' JSON start, if not beside it."""

    def load(self, cache: Path) -> list[Problem]:
        return list(_with_own_ids(super().load(cache)))

    def rows(self, cache: Path) -> list["Row"]:
        return self.read(None, "train", cache)

    def problem(self, row: "Row") -> Problem:
        if "Question_id" in row:  # The authors' JSON, beside its images.
            name, question, options, letter = "Question_id", "Text", "Answer choices", "Ground truth"
            picture = row.picture_file("Image", self.image_root and self.image_root.expanduser())
            subtask, skill = f"{row.text('Task')}/{row.text('Subtask')}", row.text("Category")
        else:
            name, question, options, letter = "index", "question", "multi-choice options", "answer"
            picture, subtask, skill = row.picture("bytes"), row.text("category"), row.text("l2-category")
        choices, gold = _unlabelled(row[options] or [], answer(row, letter))
        return Problem(
            query=Query(
                id=row.text(name), question=row.text(question), choices=choices, pictures=(picture,), task=subtask
            ),
            gold=gold,
            benchmark=self.name,
            categories={
                "subtask": (subtask,),
                "task": (subtask.partition("/")[0],),
                "category": (f"{subtask}/{skill.lower()}",),
            },
        )

    def averages(self, accuracies: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
        """Avg-C weighs a task's domains equally, where the task's own accuracy weighs its questions."""
        by_task = defaultdict(list)
        for subtask, accuracy in accuracies.get("subtask", {}).items():
            by_task[subtask.partition("/")[0]].append(accuracy)
        return {f"{task} Avg-C": fmean(domains) for task, domains in sorted(by_task.items())}


def _unlabelled(options: list[str], letter: str) -> tuple[tuple[str, ...], Gold]:
    """The options' texts and the gold, which goes by printed label and not by position, as some rows repeat a label."""
    labelled = [
        (match[1] or position, match[2].strip())
        for position, option in zip(string.ascii_uppercase, options, strict=False)
        if (match := _LABELLED.match(option))
    ]
    right = [text for label, text in labelled if label == letter]
    if not right:
        raise ValueError(f"the answer {letter!r} is not the label of one of its options")
    choices = tuple(text for _, text in labelled)
    return choices, gold_by_text(choices, *right)


def _with_own_ids(problems: list[Problem]) -> Iterator[Problem]:
    """Published scores count every row, so those that repeat an id are kept, and numbered in order of content."""
    by_id = defaultdict(list)
    for problem in problems:
        by_id[problem.id].append(problem)
    for name, namesakes in by_id.items():
        if len(namesakes) == 1:
            yield from namesakes
            continue
        for number, problem in enumerate(sorted(namesakes, key=lambda problem: problem.fingerprint), 1):
            yield replace(problem, query=replace(problem.query, id=f"{name}#{number}"))
