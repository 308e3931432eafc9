"""Lets a training problem search the bank as a test problem would.

A split keeps problems that share a picture or a question on one side, so a test problem never meets
their entries. Were a training problem to meet them, its matches would be nearer than any at test time.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from musexp.core.advice import Entry
from musexp.core.problem import Problem

Keep = Callable[[Entry], bool]


def everyone(entry: Entry) -> bool:
    return True


def strangers_to(problems: Sequence[Problem]) -> dict[str, Keep]:
    """For each uid, a filter for the entries with a source that is neither that problem nor one of its kin."""
    bearers: defaultdict[str, set[str]] = defaultdict(set)
    for problem in problems:
        for mark in _marks(problem):
            bearers[mark].add(problem.uid)

    def strangers(problem: Problem) -> Keep:
        circles = [bearers[mark] for mark in _marks(problem)]
        return lambda entry: any(all(uid not in circle for circle in circles) for uid in entry.sources)

    return {problem.uid: strangers(problem) for problem in problems}


def _marks(problem: Problem) -> list[str]:
    return [problem.query.fingerprint, *(picture.digest for picture in problem.query.pictures), *problem.kin]
