"""One lesson for each whole trajectory: the baseline that MuSEAgent (arXiv 2603.27813) is compared with."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, PositiveInt

from musexp.core.advice import Entry
from musexp.core.episode import Attempt
from musexp.core.problem import Problem
from musexp.core.prompts import Prompts, beside
from musexp.memory.bank import Bank
from musexp.memory.base import Estimate
from musexp.memory.lab import Lab
from musexp.memory.origin import Origin, expected_share, of_origin, origin_label
from musexp.memory.precedents import PrecedentBuilder
from musexp.memory.roles import Roles, Text
from musexp.models.calls import Form


class Lesson(Form):
    lesson: Text


class Hindsight(Roles):
    """Sees pictures and steps as MuSEAgent's does, so that the two differ in grain and `show_gold` alone."""

    prompts: Annotated[Prompts, beside(__file__)] = Field(default="trajectory", validate_default=True)
    show_gold: bool = False
    """Show the right answer to a failed problem, as `muse` does."""
    max_pixels: PositiveInt | None = 768 * 768
    trace_chars: PositiveInt | None = None

    async def lesson(self, attempt: Attempt, lab: Lab) -> Entry:
        problem, solved = attempt.problem, attempt.correct
        reply = await self.ask(
            lab,
            Lesson,
            "lesson",
            *await self.show(problem.query, lab),
            task=problem.query.task,
            tools=lab.tools,
            trace=self.trace(attempt),
            solved=solved,
            gold=problem.solution if self.show_gold and not solved else None,
        )
        return Entry(
            kind="lesson",
            text=reply.lesson,
            label=origin_label(solved),
            sources=(problem.uid,),
            data={"solved": solved, "question": problem.query.text},
        )


class TrajectoryBuilder(PrecedentBuilder):
    origin: Origin = "successes"
    hindsight: Hindsight = Hindsight()

    async def learn(self, problems: Sequence[Problem], lab: Lab) -> Bank:
        attempts = await lab.stage("rollouts", lab.attempt, problems)
        chosen = of_origin(self.origin, attempts)
        lessons = await lab.stage("lessons", lambda each: self.hindsight.lesson(each, lab), chosen)
        return await self.file(lessons, problems, lab)

    def estimate(self, steps: float) -> Estimate:
        return Estimate(attempts=1, reasoner_calls=expected_share(self.origin))
