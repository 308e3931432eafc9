"""Sets each row beside its baseline, problem by problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from musexp.analysis.notation import row_numbers
from musexp.analysis.rows import Row, pool_seeds
from musexp.analysis.settings import Filter, as_overrides, differing, facts_of, full_key, matches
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
    missing: Sequence[Job] = ()
    notes: Sequence[str] = ()

    @cached_property
    def adjusted_p(self) -> dict[Row, float]:
        """Holm's correction over all the contrasts."""
        adjusted = holm([paired.difference.p for paired in self.contrasts.values()])
        return dict(zip(self.contrasts, adjusted, strict=True))


def compare(runs: Sequence[Run], baseline: Filter | None = None, *, missing: Sequence[Job] = ()) -> Comparison:
    """Pools seeds, and pairs each row with the most similar baseline row on the same test problems.

    The baseline rows are those that match `baseline`, or else those without memory. `missing` holds the
    jobs that left no run, to be named beside the rows.
    """
    rows = pool_seeds(runs)
    baselines = baselines_of(rows, baseline)
    lacking = row_numbers(row.number for row, other in baselines.items() if other is None)
    notes = [f"{lacking}: no run to pair with has {as_overrides(baseline)}."] if baseline and lacking else []
    return Comparison(rows, _contrasts(baselines), missing, notes)


def baselines_of(rows: Sequence[Row], baseline: Filter | None) -> dict[Row, Row | None]:
    """For each row that does not itself match `baseline`.

    It is on the row's own backbone unless the filter names a backbone or a run. Otherwise, where a baseline's job
    had failed, the gap between two models would pass as a memory's gain.
    """
    if not baseline:
        return {row: without_memory(row, rows) for row in rows}
    chosen = [row for row in rows if any(matches(facts_of(run), baseline) for run in row.runs)]
    anywhere = not {"backbone.model", "id"}.isdisjoint(map(full_key, baseline))
    return {
        row: most_like(row, [other for other in chosen if anywhere or other.backbone == row.backbone])
        for row in rows
        if row not in chosen
    }


def compare_ablations(runs: Sequence[Run]) -> Comparison:
    """Only the rows with an ablation or a control, each set against its whole memory, and those wholes."""
    rows = pool_seeds(runs)
    contrasts = _contrasts({row: whole_memory(row, rows) for row in rows})
    wholes = {paired.baseline for paired in contrasts.values()}
    return Comparison([row for row in rows if row in contrasts or row in wholes], contrasts)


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


def without_memory(row: Row, rows: Sequence[Row]) -> Row | None:
    """On the same backbone. A row that has no memory itself, such as self-consistency, takes a plainer one."""
    plain = [other for other in rows if other.memory == "none" and other.section == row.section]
    return most_like(row, plain if row.memory != "none" else [other for other in plain if other.number < row.number])


def whole_memory(row: Row, rows: Sequence[Row]) -> Row | None:
    """The same memory without the row's ablation or control, if it has either."""

    def is_whole(each: Row) -> bool:
        return each.settings["ablation.name"] == each.settings["control.name"] == "none"

    alike = [other for other in rows if (other.section, other.memory) == (row.section, row.memory)]
    return None if is_whole(row) else most_like(row, [other for other in alike if is_whole(other)])


def _contrasts(baselines: Mapping[Row, Row | None]) -> dict[Row, Contrast]:
    return {row: paired for row, other in baselines.items() if other and (paired := contrast(row, other))}
