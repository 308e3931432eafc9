"""Intervals and tests that count a group of problems, not a problem, as one independent draw."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

LEVEL = 0.05
"""Intervals cover 1 - LEVEL, and tests are two-sided."""
RESAMPLES = 9_999

Interval = tuple[float, float]


@dataclass(frozen=True)
class Difference:
    """A method's accuracy less its baseline's, on the problems that both answered."""

    mean: float
    interval: Interval
    p: float


def accuracy_interval(correct: Sequence[float], groups: Sequence[str]) -> Interval:
    """Wilson's interval at the effective sample size of Korn and Graubard.

    `correct` holds a verdict for each problem, or its mean over seeds. Where each group is one problem, the
    effective size is the number of problems.
    """
    from scipy.special import ndtri

    if len(set(groups)) < 2:
        return 0.0, 1.0
    accuracy, n = math.fsum(correct) / len(correct), _effective_size(correct, groups)
    z = float(ndtri(1 - LEVEL / 2))
    centre = (accuracy + z**2 / (2 * n)) / (1 + z**2 / n)
    reach = z * math.sqrt(accuracy * (1 - accuracy) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return (centre - reach if accuracy > 0 else 0.0), (centre + reach if accuracy < 1 else 1.0)


def paired_difference(gains: Sequence[float], groups: Sequence[str]) -> Difference:
    """`gains` holds each problem's score under the method less its score under the baseline."""
    return Difference(math.fsum(gains) / len(gains), difference_interval(gains, groups), sign_flip_test(gains, groups))


def difference_interval(gains: Sequence[float], groups: Sequence[str]) -> Interval:
    """A cluster-robust t interval for the mean gain.

    One fixed and one broken problem are added, as Bonett and Price do. Without them, two runs that happen to
    agree on a few problems would have an interval of no width.
    """
    from statsmodels.regression.linear_model import OLS

    names, clusters = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        return -1.0, 1.0
    model = OLS(np.array([*gains, 1.0, -1.0]), np.ones(len(gains) + 2))
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": np.array([*clusters, len(names), len(names) + 1])})
    reach = _t_quantile(1 - LEVEL / 2, len(names)) * float(fit.bse[0])
    return max(-1.0, float(fit.params[0]) - reach), min(1.0, float(fit.params[0]) + reach)


def sign_flip_test(gains: Sequence[float], groups: Sequence[str]) -> float:
    """The chance of so large a total gain if each group's gain were as likely to have the other sign."""
    from scipy.stats import binomtest, permutation_test

    # Rounding lets thirds cancel, and sorting keeps the resampling independent of the problems' order.
    totals = np.sort(np.round(_group_totals(gains, groups), 12))
    totals = totals[totals != 0]
    if not totals.size:
        return 1.0
    if np.ptp(np.abs(totals)) == 0:  # The flips are binomial, and this is McNemar's exact test.
        return float(binomtest(int(np.sum(totals > 0)), totals.size).pvalue)

    def size_of_gain(flipped: np.ndarray, axis: int) -> np.ndarray:
        return np.abs(np.round(flipped.sum(axis), 8))

    test = permutation_test(
        (totals,),
        size_of_gain,
        permutation_type="samples",
        alternative="greater",
        n_resamples=RESAMPLES,
        batch=1_000,
        rng=0,
    )
    return float(test.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false positive among them is at most the level."""
    if len(p_values) < 2:
        return list(p_values)

    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1].tolist()


def smallest_detectable_difference(
    groups: Sequence[str], *, power: float = 0.8, discordance: float = 0.2, correlation: float = 0.5
) -> float:
    """The true gain, from 0 to 1, that one paired comparison of single runs finds with the given power.

    `groups` names each test problem's group. `discordance` is the share of problems on which just one of the
    two runs is right, and `correlation` is that between the gains of two problems in one group.
    """
    sizes = Counter(groups).values()
    if len(sizes) < 2:
        return 1.0
    design_effect = 1 + correlation * (sum(size**2 for size in sizes) / len(groups) - 1)
    quantiles = _t_quantile(1 - LEVEL / 2, len(sizes)) + _t_quantile(power, len(sizes))
    noise = quantiles**2 * design_effect / len(groups)
    # Runs that differ by d disagree on at least d of the problems, which decides the answer for a tiny test set.
    return min(1.0, math.sqrt(noise * max(discordance, noise)))


def _effective_size(scores: Sequence[float], groups: Sequence[str]) -> float:
    """How many independent problems would tell as much."""
    n, accuracy, sizes = len(scores), math.fsum(scores) / len(scores), Counter(groups).values()
    if accuracy in (0, 1):  # Nothing shows how alike a group's problems are, so take them as wholly alike.
        design_effect = sum(size**2 for size in sizes) / n
    else:
        residuals = _group_totals([score - accuracy for score in scores], groups)
        clustered = sum(total**2 for total in residuals) * len(sizes) / (len(sizes) - 1)
        design_effect = clustered / (n * accuracy * (1 - accuracy) * n / (n - 1))
    few_groups = (_t_quantile(1 - LEVEL / 2, n) / _t_quantile(1 - LEVEL / 2, len(sizes))) ** 2
    return n / max(1.0, design_effect) * few_groups


def _group_totals(values: Sequence[float], groups: Sequence[str]) -> list[float]:
    members = defaultdict(list)
    for value, group in zip(values, groups, strict=True):
        members[group].append(value)
    return [math.fsum(each) for each in members.values()]


def _t_quantile(probability: float, draws: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(draws - 1, probability))
