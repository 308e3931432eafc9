"""Sets each row beside its baseline, problem by problem."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from musexp.analysis.rows import Row, pool_seeds
from musexp.analysis.settings import Filter, as_overrides, differing, facts_of, matches
from musexp.analysis.statistics import Difference, holm, paired_difference
from musexp.store.runs import Run
from musexp.store.sweeps import Job


@dataclass(frozen=True)
class Contrast:
    baseline: Row
    n: int
    """The problems that both rows answered."""
    difference: Difference
    fixed: int
    """The problems on which a greater share of seeds is right than under the baseline."""
    broken: int


@dataclass(frozen=True)
class Comparison:
    rows: list[Row]
    contrasts: dict[Row, Contrast]
    """For each row that has a baseline."""
    adjusted_p: dict[Row, float]
    """Holm's correction over all the contrasts."""
    missing: Sequence[Job] = ()
    notes: Sequence[str] = ()

    @property
    def sections(self) -> Iterator[tuple[str, list[Row]]]:
        """The rows of each test set and backbone."""
        return ((name, list(rows)) for name, rows in groupby(self.rows, key=lambda row: row.section))


def compare(runs: Sequence[Run], baseline: Filter | None = None, *, missing: Sequence[Job] = ()) -> Comparison:
    """Pools seeds, and pairs each row with the most similar baseline row on the same test problems.

    The baseline rows are those that match `baseline`, or else those without memory. `missing` holds the
    jobs that left no run, to be named beside the rows.
    """
    rows = pool_seeds(runs)
    chosen = [row for row in rows if baseline and any(matches(facts_of(run), baseline) for run in row.runs)]
    contrasts = {}
    for row in rows:
        candidates = ([] if row in chosen else chosen) if baseline else _without_memory(row, rows)
        if (other := most_like(row, candidates)) and (paired := contrast(row, other)):
            contrasts[row] = paired
    adjusted = holm([paired.difference.p for paired in contrasts.values()])
    notes = [f"No run matches the baseline {as_overrides(baseline)}."] if baseline and not chosen else []
    return Comparison(rows, contrasts, dict(zip(contrasts, adjusted, strict=True)), missing, notes)


def contrast(row: Row, baseline: Row) -> Contrast | None:
    """None where no problem was answered by both."""
    ours, theirs = row.scores.by_problem, baseline.scores.by_problem
    problems = [problem for problem in ours if problem in theirs]
    if not problems:
        return None
    gains = [ours[problem] - theirs[problem] for problem in problems]
    difference = paired_difference(gains, [row.scores.groups[problem] for problem in problems])
    fixed, broken = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    return Contrast(baseline, len(problems), difference, fixed, broken)


def most_like(row: Row, candidates: Sequence[Row]) -> Row | None:
    """Among those on the same test problems. The backbone counts most, then the agent; a tie goes to the first."""

    def distance(other: Row) -> tuple[bool, bool, int]:
        keys = differing([row.settings, other.settings])
        return "backbone.model" in keys, "agent.name" in keys, len(keys)

    return min((other for other in candidates if other.test_set == row.test_set), key=distance, default=None)


def _without_memory(row: Row, rows: Sequence[Row]) -> list[Row]:
    """On the same backbone. A row that has no memory itself, such as self-consistency, takes a plainer one."""
    plain = [other for other in rows if other.memory == "none" and other.section == row.section]
    return plain if row.memory != "none" else [other for other in plain if other.number < row.number]
