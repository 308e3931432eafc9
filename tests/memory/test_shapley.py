import random
from itertools import permutations
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from musexp.memory.shapley import design


def values(payoff, players, budget=None, seed=0):
    game = design(players, budget or max(2, 2**players), random.Random(seed))
    return game.values({coalition: payoff(coalition) for coalition in game.coalitions})


def random_game(seed):
    return lambda coalition: random.Random(f"{seed}/{sorted(coalition)}").random()


seeds, sizes = st.integers(0, 10**6), st.integers(2, 6)


@pytest.mark.parametrize(
    ("payoff", "expected"),
    [
        pytest.param(lambda s: 0 in s and len(s) > 1, [2 / 3, 1 / 6, 1 / 6], id="one left glove and two right"),
        pytest.param(lambda s: max(([6, 12, 42][i] for i in s), default=0), [2, 5, 35], id="a shared runway"),
        pytest.param(lambda s: sum([4, 3, 2, 1][i] for i in s) >= 6, [5 / 12, 1 / 4, 1 / 4, 1 / 12], id="a vote"),
        pytest.param(lambda s: 0 not in s, [-1], id="one spoiler"),
        pytest.param(lambda s: 1, [], id="nobody"),
    ],
)
def test_worked_games(payoff, expected):
    assert values(payoff, len(expected)) == pytest.approx(expected)


@given(seeds, st.integers(1, 4))
def test_an_exact_value_is_the_mean_gain_over_every_order(seed, players):
    payoff = random_game(seed)
    expected = [
        fmean(
            payoff(order[: order.index(player) + 1]) - payoff(order[: order.index(player)])
            for order in permutations(range(players))
        )
        for player in range(players)
    ]
    assert values(payoff, players) == pytest.approx(expected)


@given(seeds, sizes, st.integers(2, 70))
def test_values_add_up_to_the_gain_of_all_players_at_any_budget(seed, players, budget):
    payoff = random_game(seed)
    assert sum(values(payoff, players, budget, seed)) == pytest.approx(payoff(range(players)) - payoff([]))


@given(seeds, sizes)
def test_interchangeable_players_get_the_same(seed, players):
    payoff = random_game(seed)
    first, second, *_ = values(lambda coalition: payoff([max(player, 1) for player in coalition]), players)
    assert first == pytest.approx(second)


@given(seeds, sizes, st.integers(1, 60))
def test_a_null_player_gets_nothing_whether_exact_or_sampled(seed, players, spare):
    payoff = random_game(seed)
    assert values(lambda coalition: payoff(coalition - {0}), players, players + spare, seed)[0] == 0


@given(seeds, st.integers(1, 12), st.integers(2, 70))
def test_coalitions_are_distinct_within_budget_and_include_none_and_all(seed, players, budget):
    coalitions = design(players, budget, random.Random(seed)).coalitions
    assert len(set(coalitions)) == len(coalitions) <= budget
    assert {frozenset(), frozenset(range(players))} <= set(coalitions)
    assert (len(coalitions) == 2**players) == (budget >= 2**players)


def test_sampled_values_approach_the_exact_ones_as_the_budget_grows():
    payoff = random_game(0)
    exact = values(payoff, 7)

    def error(budget):
        estimates = [values(payoff, 7, budget, seed) for seed in range(15)]
        return fmean(abs(got - wanted) for each in estimates for got, wanted in zip(each, exact, strict=True))

    assert error(8) > 1.5 * error(32) > 4 * error(120)


def test_sampled_values_are_right_on_average():
    def gloves(coalition):
        return 0 in coalition and len(coalition) > 1

    estimates = [values(gloves, 4, 9, seed) for seed in range(1000)]
    assert [fmean(each) for each in zip(*estimates, strict=True)] == pytest.approx([3 / 4, *[1 / 12] * 3], abs=0.03)


def test_the_smallest_budget_splits_the_gain_evenly_and_a_smaller_is_refused():
    assert values(lambda coalition: 0 in coalition, 4, budget=2) == [0.25] * 4
    with pytest.raises(ValueError, match="empty and the full"):
        design(4, 1, random.Random(0))
