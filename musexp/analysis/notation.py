"""How tables and figures write numbers. Accuracies are stored from 0 to 1, and read as percentages."""

import re
from collections.abc import Iterable
from itertools import groupby

from musexp.analysis.statistics import Interval


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def points(gain: float) -> str:
    return f"{100 * gain:+.1f}".replace("-", "−") if round(100 * gain, 1) else "0.0"


def percent_interval(interval: Interval) -> str:
    return f"[{percent(interval[0])}, {percent(interval[1])}]"


def points_interval(interval: Interval) -> str:
    return f"[{points(interval[0])}, {points(interval[1])}]"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def dollars(usd: float) -> str:
    return "<$0.01" if 0 < usd < 0.01 else f"${usd:,.2f}"


def count(number: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:.1f}{letter}"
    return f"{number:.0f}"


def setting(number: float) -> str:
    return count(number) if number >= 1e5 else str(number).removesuffix(".0")


def row_numbers(numbers: Iterable[int]) -> str:
    """As in `#1, #3–6`."""
    spans = []
    for _, pairs in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        span = [number for _, number in pairs]
        spans += [f"#{span[0]}–{span[-1]}"] if len(span) > 2 else [f"#{number}" for number in span]
    return ", ".join(spans)


def one_line(text: str) -> str:
    """Without line breaks, or the control characters that would steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)
