"""The main table: each row's accuracy, its difference from the baseline and its cost."""

import re
from collections import defaultdict
from collections.abc import Iterator

from musexp.analysis import notation
from musexp.analysis.comparison import Comparison, whole_memory
from musexp.analysis.rows import Row, mark_notes
from musexp.analysis.settings import brief, differing, part_of
from musexp.analysis.table import Column, Line, Table

_TITLE = "Accuracy (%) and paired differences (points)"


def comparison_table(comparison: Comparison, name: str = "comparison", title: str = _TITLE) -> Table:
    """Print it with rich, or ask it for Markdown, CSV or LaTeX."""
    priced = all(row.usd is not None for row in comparison.rows)
    one_baseline = len({paired.baseline for paired in comparison.contrasts.values()}) == 1
    columns = [
        Column("#", str, ("row",)),
        Column("Setting"),
        Column("Accuracy", notation.percent),
        Column("95% CI", notation.percent_interval, ("accuracy_low", "accuracy_high"), stacked=True),
        Column("Seeds", str, csv_only=all(len(row.runs) == 1 for row in comparison.rows)),
        Column("SD", notation.percent, ("seed_sd",), stacked=True),
        Column("Difference", notation.points),
        Column("95% CI", notation.points_interval, ("difference_low", "difference_high"), stacked=True),
        Column("Fixed", str),
        Column("Broken", str, stacked=True),
        Column("Holm p", notation.p_value),
        Column("vs", "#{}".format, ("baseline_row",), stacked=True, csv_only=one_baseline),
        Column("Advised", "{:.0%}".format),
        Column("Cost", notation.dollars, ("usd",), stacked=True, csv_only=not priced),
        Column("Tokens", notation.count, stacked=True, csv_only=priced),
        *(Column(name, csv_only=True) for name in ("p", "n", "n paired", "complete", "uses test labels", "runs")),
    ]
    lines = [Line(row.section, _values(row, comparison)) for row in comparison.rows]
    return Table(name, title, columns, lines, [*_notes(comparison)])


def _values(row: Row, comparison: Comparison) -> list[object]:
    paired = comparison.contrasts.get(row)
    return [
        row.number,
        row.label,
        row.scores.accuracy,
        row.scores.interval,
        len(row.runs),
        row.spread,
        paired and paired.difference.mean,
        paired and paired.difference.interval,
        paired and paired.fixed,
        paired and paired.broken,
        comparison.adjusted_p.get(row),
        paired and paired.baseline.number,
        row.advised,
        row.usd,
        row.tokens,
        paired and paired.difference.p,
        len(row.scores.by_problem),
        paired and paired.n,
        not row.incomplete,
        row.uses_test_labels,
        " ".join(run.results.id for run in row.runs),
    ]


def _notes(comparison: Comparison) -> Iterator[str]:
    yield from comparison.notes
    if baselines := {paired.baseline.number for paired in comparison.contrasts.values()}:
        against = f"#{min(baselines)}" if len(baselines) == 1 else "the row under vs"
        yield f"Difference, fixed, broken and p are against {against}, on the same problems."
    unnamed = [row for row in comparison.rows if "agent.name" not in row.shown]
    if 0 < len(unnamed) < len(comparison.rows):
        yield f"A row that names no agent has agent={unnamed[0].settings['agent.name']}."
    yield from mark_notes(comparison.rows)
    for job in comparison.missing:
        yield f"Missing ({job.status}): {' '.join(job.varied or job.overrides)}"
    rows_by_note = defaultdict(list)
    for row in comparison.rows:
        for note in _caveats(row, comparison):
            rows_by_note[note].append(row.number)
    for note, numbers in rows_by_note.items():
        yield f"{notation.row_numbers(numbers)}: {note}"


def _caveats(row: Row, comparison: Comparison) -> Iterator[str]:
    """The differences that a row's label leaves out."""
    paired = comparison.contrasts.get(row)
    if row.leaves_one_out:
        yield f"source=others is {row.settings['source.name']}."
    others = {whole_memory(row, comparison.rows): "the whole memory", paired and paired.baseline: "the baseline"}
    for other, name in others.items():
        if other and (keys := _unlabelled_differences(row, other)):
            yield f"unlike {name}, {', '.join(_change(key, row, other) for key in keys)}."
    twin = next(other for other in comparison.rows if _same_parts(row, other))
    if len(_code(row)) > 1:
        yield "its seeds ran different code or prompts."
    elif _code(twin) != _code(row):
        yield f"ran other code or prompts than #{twin.number}."
    if paired and paired.n < max(len(each.scores.by_problem) for each in (row, paired.baseline)):
        yield f"paired on the {paired.n} problems that both rows answered."


def _unlabelled_differences(row: Row, other: Row) -> list[str]:
    """Two memories have different settings by nature, and a row without one has no reasoner or embedder."""
    parts = {part_of(key) for key in row.settings} ^ {part_of(key) for key in other.settings}
    implied = (parts & {"reasoner", "embedder"}) | ({"memory"} if row.memory != other.memory else set())
    keys = differing([row.settings, other.settings])
    if not (row.settings.get("agent.tools") and other.settings.get("agent.tools")):
        keys = [key for key in keys if not key.startswith("agent.tools.")]
    if "source" in parts:  # The label names the sources, and with them where they come from.
        keys = [key for key in keys if not re.fullmatch(r"source\.[^.]+\.(name|hub_id|train_fraction)", key)]
    return [key for key in keys if key not in (*row.shown, *other.shown) and part_of(key) not in implied]


def _change(key: str, row: Row, other: Row) -> str:
    ours = f"{key}={brief(row.settings.get(key))}"
    return f"{ours} (not {brief(other.settings[key])})" if key in other.settings else ours


def _code(row: Row) -> set[str | None]:
    return {run.results.versions.get("code") for run in row.runs}


def _same_parts(row: Row, other: Row) -> bool:
    return not any(key.endswith(".name") for key in differing([row.settings, other.settings]))
