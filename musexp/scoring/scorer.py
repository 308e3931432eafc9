"""The cascade that decides whether a reply is right."""

from musexp.core.episode import Verdict
from musexp.core.problem import Problem
from musexp.models.calls import Model
from musexp.scoring.extraction import extract

VERSION = 1


class Scorer:
    def __init__(self, judge: Model | None = None) -> None:
        self._judge = judge

    async def score(self, problem: Problem, reply: str) -> Verdict:
        extracted = extract(reply, problem.query)
        if extracted is None:
            return Verdict(outcome="unparsed")
        correct = extracted in problem.gold.answers
        return Verdict(outcome="correct" if correct else "wrong", extracted=extracted, stage="match")
