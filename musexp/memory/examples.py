"""Solved training problems, shown as they are. No reasoner takes part, so this is what distilling has to beat."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from musexp.core.advice import Entry
from musexp.core.problem import PLACEHOLDER, Problem
from musexp.core.prompts import Prompts, beside
from musexp.core.settings import Settings
from musexp.memory.bank import Bank
from musexp.memory.base import Estimate
from musexp.memory.lab import Lab
from musexp.memory.precedents import PrecedentBuilder
from musexp.memory.roles import abridged

EXAMPLE = "example"


class Layout(Settings):
    prompts: Annotated[Prompts, beside(__file__)] = Field(default="examples", validate_default=True)
    chars: PositiveInt = 2000
    """The most of a question, and of a solution, that is kept."""

    def example(self, problem: Problem, solution: str) -> Entry:
        question = abridged(problem.query.text, self.chars)
        text = self.prompts.render("example", question=question, solution=abridged(solution, self.chars))
        # A solver would take a numbered picture for one of its own.
        return Entry(kind=EXAMPLE, text=PLACEHOLDER.sub(self.prompts.render("picture"), text), sources=(problem.uid,))


class ExampleBuilder(PrecedentBuilder):
    solutions: Literal["own", "gold"] = "own"
    """`own` keeps the agent's successes with their traces; `gold` keeps every problem with its bare answer."""
    layout: Layout = Layout()

    async def learn(self, problems: Sequence[Problem], lab: Lab) -> Bank:
        if self.solutions == "gold":
            solved = [(problem, problem.solution) for problem in problems]
        else:
            attempts = await lab.stage("rollouts", lab.attempt, problems)
            solved = [(each.problem, each.episode.transcript) for each in attempts if each.correct]
        return await self.file([self.layout.example(*each) for each in solved], problems, lab)

    def estimate(self, steps: float) -> Estimate:
        return Estimate(attempts=1 if self.solutions == "own" else 0)
