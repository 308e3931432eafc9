"""The viewer's list of runs. Unlike a report it pools nothing: each run stands beside one run of its baseline."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from musexp.analysis.comparison import baselines_of
from musexp.analysis.rows import Row, pool_seeds
from musexp.analysis.settings import Filter, settings_of
from musexp.core.hashing import fingerprint
from musexp.store.runs import Run

_TWIN = "twin"


@dataclass(frozen=True)
class Listed:
    run: Run
    section: str
    label: str
    baseline: Run | None


def list_with_baselines(runs: Sequence[Run], baseline: Filter) -> list[Listed]:
    """In a report's order and with its baselines, of which a run takes the one with its own seed if there is one."""
    originals = {run.results.id: run for run in runs}
    rows = pool_seeds(_twins_apart(runs))
    baselines = baselines_of(rows, baseline)
    several_seeds = len({run.results.seed for run in runs}) > 1
    listed = []
    for row in rows:
        other = baselines.get(row)
        for run in row.runs:
            seed = run.results.seed
            label = row.name_without(_TWIN) + f" seed={seed}" * several_seeds
            beside = _with_seed(other, seed) if other else None
            listed.append(Listed(originals[run.results.id], row.section, label, beside))
    return listed


def _with_seed(row: Row, seed: int) -> Run:
    return next((run for run in row.runs if run.results.seed == seed), row.runs[0])


def _twins_apart(runs: Sequence[Run]) -> list[Run]:
    """Runs with equal settings, as before and after an edit of a prompt, would not fit in one row."""
    names = [fingerprint(run.results.test_set, settings_of(run)) for run in runs]
    counts = Counter(names)
    return [
        replace(
            run, results=run.results.model_copy(update={"settings": run.results.settings | {_TWIN: run.results.id}})
        )
        if counts[name] > 1
        else run
        for run, name in zip(runs, names, strict=True)
    ]
