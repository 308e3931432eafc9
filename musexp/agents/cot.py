"""Chain of thought: one reasoned reply, without tools."""

from musexp.agents.base import Agent, Brief
from musexp.agents.dialogue import Dialogue
from musexp.core.episode import Episode
from musexp.core.problem import Query


class ChainOfThought(Agent):
    name: str = "cot"

    async def solve(self, query: Query, brief: Brief) -> Episode:
        dialogue = await Dialogue.begin(self, query, brief)
        # Searches of a memory take turns, and are no steps.
        while not dialogue.steps:
            await dialogue.take_turn()
        return dialogue.episode

    def most_steps(self) -> int:
        return 1
