"""Shapley values of a cooperative game, from no more coalitions than a budget allows.

Which coalitions are played does not depend on their payoffs, so they can all be played at once.
"""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

Coalition = frozenset[int]
"""Players are numbered from 0."""


class Joining(NamedTuple):
    """Players join a coalition, and share the weighted change in its payoff."""

    before: Coalition
    after: Coalition
    weight: float


@dataclass(frozen=True)
class Design:
    """The coalitions to play, and how their payoffs become values."""

    players: int
    joinings: tuple[Joining, ...]

    @property
    def coalitions(self) -> list[Coalition]:
        """Each once."""
        return list(dict.fromkeys(coalition for before, after, _ in self.joinings for coalition in (before, after)))

    def values(self, payoffs: Mapping[Coalition, float]) -> list[float]:
        """One for each player. They add up to the payoff of all players less that of none."""
        values = [0.0] * self.players
        for before, after, weight in self.joinings:
            for player in (joiners := after - before):
                values[player] += weight * (payoffs[after] - payoffs[before]) / len(joiners)
        return values


def design(players: int, budget: int, rng: random.Random) -> Design:
    """Exact if the budget covers every coalition, and otherwise sampled."""
    if budget < 2:
        raise ValueError("A budget must cover the empty and the full coalition.")
    return _exact(players) if budget >= 2**players else _sampled(players, budget, rng)


def _exact(players: int) -> Design:
    joinings = [
        Joining(before, before | {player}, 1 / (players * math.comb(players - 1, size)))
        for size in range(players)
        for before in map(frozenset, combinations(range(players), size))
        for player in range(players)
        if player not in before
    ]
    return Design(players, tuple(joinings))


def _sampled(players: int, budget: int, rng: random.Random) -> Design:
    """Players join in random orders for as long as the budget lasts, a coalition met again being free.

    When to stop does not depend on which player is which, so the estimate is unbiased. That needs a
    budget above the number of players; with less they join in groups, which share their credit.
    """
    groups = min(players, budget - 1)
    sizes = [players * group // groups for group in range(groups + 1)]
    chains: list[list[Coalition]] = []
    played: set[Coalition] = set()
    while len(played) < budget:
        order = rng.sample(range(players), players)
        chain = [frozenset(order[:size]) for size in sizes]
        played.update(chain)
        if len(played) <= budget:
            chains.append(chain)
    return Design(players, tuple(Joining(*step, 1 / len(chains)) for chain in chains for step in pairwise(chain)))
