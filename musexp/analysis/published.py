"""The figures that papers report. None of them was measured by musexp."""

import csv
from collections.abc import Collection, Mapping
from importlib.resources import files

from pydantic import JsonValue

Reported = dict[str, str]
"""A line of `published.csv`."""

_BENCHMARKS = {"V* Bench": "vstar", "MathVista": "mathvista", "MMMU": "mmmu", "MMMU-Pro": "mmmu_pro"}


def reported_figures(choice: Mapping[str, JsonValue], benchmarks: Collection[str] = ()) -> list[Reported]:
    """Those that `choice` picks by their columns, and all those on `benchmarks`."""
    return [
        figure
        for figure in _read()
        if _BENCHMARKS.get(figure["benchmark"]) in benchmarks
        or (choice and all(_is_named(figure[column], wanted) for column, wanted in choice.items()))
    ]


def checked_choice(choice: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if choice:
        columns = _read()[0]
        if unknown := [column for column in choice if column not in columns]:
            raise ValueError(f"published.csv has no column '{unknown[0]}'. It has: {', '.join(columns)}.")
        if not reported_figures(choice):
            raise ValueError(f"no line of published.csv has {choice}.")
    return choice


def _read() -> list[Reported]:
    return list(csv.DictReader(files("musexp.analysis").joinpath("published.csv").read_text("utf-8").splitlines()))


def _is_named(cell: str, wanted: JsonValue) -> bool:
    return any(name in (cell, cell.partition(" (")[0]) for name in (wanted if isinstance(wanted, list) else [wanted]))
