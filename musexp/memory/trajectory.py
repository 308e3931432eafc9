"""One lesson for each whole trajectory: the baseline that MuSEAgent (arXiv 2603.27813) is compared with."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from musexp.core.advice import Entry
from musexp.core.episode import Attempt
from musexp.core.problem import Problem
from musexp.core.prompts import Prompts, beside
from musexp.memory.bank import Bank
from musexp.memory.base import Estimate
from musexp.memory.lab import Lab
from musexp.memory.precedents import PrecedentBuilder
from musexp.memory.roles import SeeingRoles, Text, abridged
from musexp.models.calls import Form


class Lesson(Form):
    lesson: Text


class Hindsight(SeeingRoles):
    prompts: Annotated[Prompts, beside(__file__)] = Field("trajectory", validate_default=True)
    show_gold: bool = False
    """Show the right answer to a failed problem, as `muse` does."""
    trace_chars: PositiveInt = 8000

    async def lesson(self, attempt: Attempt, lab: Lab) -> Entry:
        problem, solved = attempt.problem, attempt.correct
        reply = await self.ask(
            lab,
            Lesson,
            "lesson",
            *await self.show(problem.query, lab),
            task=problem.query.task,
            tools=lab.tools,
            trace=abridged(attempt.episode.transcript, self.trace_chars),
            solved=solved,
            gold=problem.solution if self.show_gold and not solved else None,
        )
        return Entry(
            kind="lesson",
            text=reply.lesson,
            label="from a success" if solved else "from a failure",
            sources=(problem.uid,),
            data={"solved": solved, "question": problem.query.text},
        )


class TrajectoryBuilder(PrecedentBuilder):
    origin: Literal["both", "successes", "failures"] = "successes"
    hindsight: Hindsight = Hindsight()

    async def learn(self, problems: Sequence[Problem], lab: Lab) -> Bank:
        attempts = await lab.stage("rollouts", lab.attempt, problems)
        chosen = [each for each in attempts if self.origin in ("both", "successes" if each.correct else "failures")]
        lessons = await lab.stage("lessons", lambda each: self.hindsight.lesson(each, lab), chosen)
        return await self.file(lessons, problems, lab)

    def estimate(self, steps: float) -> Estimate:
        """If half of the problems are solved."""
        return Estimate(attempts=1, reasoner_calls=1 if self.origin == "both" else 0.5)
