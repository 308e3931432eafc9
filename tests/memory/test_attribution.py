import random
from statistics import fmean
from types import SimpleNamespace

import pytest

from musexp.core.advice import Entry
from musexp.memory.attribution import Attribution, Credit, averaged, shrunk
from musexp.memory.bank import Bank
from musexp.memory.stages import Stages


class Trials:
    """A lab in which `solves(problem number, texts of the advice, sample)` decides each attempt."""

    def __init__(self, solves):
        self.solves, self.stage, self.seed, self.made = solves, Stages(4).run, 0, []

    async def attempt(self, problem, *, advice, sample, temperature):
        self.made.append((problem.uid, tuple(each.text for each in advice), sample))
        return SimpleNamespace(correct=self.solves(*self.made[-1]))


async def measure(lab, games, first_sample=0, idle=(), **settings):
    """The entries by text, after each game's texts have played for one problem."""
    entries = {text: Entry(kind="tip", text=text, sources=("x",)) for game in [*games, idle] for text in game}

    async def players(problem):
        return [entries[text].as_advice() for text in games[problem.uid]]

    problems = [SimpleNamespace(uid=number) for number in range(len(games))]
    bank = await Attribution(**settings).measure(Bank(entries.values()), problems, players, lab, first_sample)
    return {entry.text: entry for entry in bank}


async def test_a_utility_is_the_mean_over_the_problems_that_retrieved_the_entry():
    lab = Trials(lambda problem, texts, sample: {"a"} <= set(texts) if problem else {"a", "b"} <= set(texts))
    entries = await measure(lab, ["ab", "ac", ""], idle="d")
    assert {text: entry.utility for text, entry in entries.items()} == {"a": 0.75, "b": 0.5, "c": 0, "d": None}
    assert [entries[text].data["trials"] for text in "abc"] == [2, 1, 1]
    assert entries["a"].data["standard_error"] == pytest.approx(0.25)
    assert len(lab.made) == 8


@pytest.mark.parametrize("budget", [2, 4, 11, 16, 100])
async def test_no_subset_is_solved_twice_or_past_the_budget(budget):
    lab = Trials(lambda *_: True)
    await measure(lab, ["dcba"], budget=budget)
    subsets = [texts for _, texts, _ in lab.made]
    assert len(set(subsets)) == len(subsets) <= Attribution(budget=budget).attempts(4) <= budget
    assert {(), tuple("dcba")} <= set(subsets)


@pytest.mark.parametrize(("share_seeds", "samples"), [(False, {4, 5, 6, 7}), (True, {4})])
async def test_subsets_are_separate_draws_unless_they_share_seeds(share_seeds, samples):
    lab = Trials(lambda *_: True)
    await measure(lab, ["ab"], first_sample=4, share_seeds=share_seeds)
    assert {sample for *_, sample in lab.made} == samples


async def test_gains_and_losses_that_cancel_leave_exactly_zero():
    wins = {tuple("a"), tuple("abc")}, {(), tuple("b"), tuple("c"), tuple("ab"), tuple("ac"), tuple("bc")}
    entries = await measure(Trials(lambda problem, texts, _: texts in wins[problem % 2]), ["abc"] * 6)
    assert [entry.utility for entry in entries.values()] == [0, 0, 0]


async def test_a_bank_that_never_plays_is_left_as_it_was():
    entries = await measure(Trials(lambda *_: True), [""], idle="a", shrink=True)
    assert (entries["a"].utility, entries["a"].data) == (None, {})


def test_one_lucky_value_is_not_taken_for_certain():
    credits = averaged({"steady": [0.5, 0.25, 0.75], "lucky": [1.0]})
    assert credits["lucky"] == Credit(1.0, 0.25, 1)
    assert credits["steady"] == Credit(0.5, pytest.approx(0.25 / 3**0.5), 3)


def test_shrinking_lets_a_well_measured_entry_pass_a_lucky_one():
    credits = shrunk({"measured": Credit(0.3, 0.0, 3), "lucky": Credit(0.5, 0.5, 1)})
    assert credits["measured"].utility == pytest.approx(0.3)
    assert credits["lucky"].utility == pytest.approx(0.5 * 0.0675 / (0.0675 + 0.25))


async def simulate(coupling, **settings):
    """Sign errors and RMS error for 1,000 rules with known effects, each one of four players in ten games.

    `coupling` is the share of attempts whose luck is fixed by their seed, whatever their advice.
    """
    rng = random.Random(0)
    effects = {str(rule): rng.choice([-1, 1]) * rng.uniform(0.02, 0.08) for rule in range(1000)}
    orders = [rng.sample(list(effects), 1000) for _ in range(10)]
    games = [order[start : start + 4] for order in orders for start in range(0, 1000, 4)]
    ease = [rng.uniform(0.35, 0.65) for _ in games]
    seeded = [[rng.random() for _ in range(16)] for _ in games]

    def solves(problem, texts, sample):
        luck = seeded[problem][sample] if rng.random() < coupling else rng.random()
        return luck < ease[problem] + sum(effects[text] for text in texts)

    pairs = [
        (entry.utility, effects[text]) for text, entry in (await measure(Trials(solves), games, **settings)).items()
    ]
    # A utility of zero is as good as a coin.
    sign_errors = fmean(0.5 if utility == 0 else utility * effect < 0 for utility, effect in pairs)
    return sign_errors, fmean((utility - effect) ** 2 for utility, effect in pairs) ** 0.5


async def test_in_simulation_shared_seeds_halve_sign_errors_only_where_a_server_honours_them():
    ours = {"share_seeds": True, "shrink": True}
    rows = {
        "separate seeds": await simulate(1),
        "shared seeds, always honoured": await simulate(1, **ours),
        "shared seeds, half honoured": await simulate(0.5, **ours),
        "shared seeds, ignored": await simulate(0, **ours),
    }
    for name, (sign_errors, error) in rows.items():
        print(f"{name}: {sign_errors:.1%} sign errors, RMS error {error:.3f}")
    separate, honoured, _, ignored = rows.values()
    assert honoured[0] < separate[0] / 2
    assert ignored[0] == pytest.approx(separate[0], abs=0.07)
    assert ignored[1] < separate[1] / 1.5
