"""Self-consistency: a majority vote over sampled tries, to spend more tokens without a memory."""

from collections import Counter
from dataclasses import replace

from pydantic import PositiveFloat, PositiveInt

from musexp.agents.base import Brief
from musexp.agents.react import ReAct
from musexp.core.concurrency import gather
from musexp.core.episode import Episode
from musexp.core.problem import Query
from musexp.scoring.extraction import extract, vote_key


class SelfConsistency(ReAct):
    """Each try is a chain of thought or, given tools, a ReAct episode. A tie goes to the earliest try."""

    name: str = "self_consistency"
    votes: PositiveInt = 5
    temperature: PositiveFloat = 0.7

    async def solve(self, query: Query, brief: Brief) -> Episode:
        solve_once, first = super().solve, brief.sample * self.votes
        tries = await gather(
            solve_once(query, replace(brief, sample=first + vote, temperature=self.temperature))
            for vote in range(self.votes)
        )
        ballots = [_ballot(episode, query) for episode in tries]
        majority = Counter(ballot for ballot in ballots if ballot is not None).most_common(1)
        winner = tries.pop(ballots.index(majority[0][0]) if majority else 0)
        return winner.model_copy(update={"others": tuple(tries)})

    def most_steps(self) -> int:
        return self.votes * super().most_steps()


def _ballot(episode: Episode, query: Query) -> str | None:
    answer = extract(episode.answer, query) if episode.finish == "stop" else None
    return None if answer is None else vote_key(answer)
