"""Symbolic equality. Only a `Worker` imports this, as it loads SymPy and may never return."""

import logging
import re

from math_verify import LatexExtractionConfig, LatexNormalizationConfig, parse, verify

EXACT_PLACES = 30

# LaTeX only: math-verify's other reader hands text to SymPy's `parse_expr`, which evaluates it as Python.
# Units stay, because the list that it would strip holds variables such as `m` and `t`.
_LATEX = LatexExtractionConfig(
    boxed_match_priority=0,
    normalization_config=LatexNormalizationConfig(
        basic_latex=True, units=False, malformed_operators=True, nits=True, boxed="all", equations=False
    ),
)
_TYPED_FORMS = {
    r"(?:√|(?<!\\)sqrt) ?(?:\(([^()]*)\)|\{([^{}]*)\}|([\d.]+|[a-z]))": r"\\sqrt{\1\2\3}",
    r"π|(?<![\\a-z])pi\b": r"\\pi ",
    r"(?<![\\a-z])(sin|cos|tan|log|ln|exp)\b": r"\\\1",
    r"×": r"\\times ",
    r"°": r"^\\circ ",
    r"μ": r"\\mu ",
    r"Ω": r"\\Omega ",
    r"\\?\$": "",
}

# It warns that its own time limits are off. The worker's limit takes their place.
logging.getLogger("math_verify").setLevel(logging.ERROR)


def equal(expected: str, answer: str, places: int | None) -> bool:
    """Whether two formulas are equal; where one is a decimal, to so many places."""
    rounding = EXACT_PLACES if places is None else places
    return verify(_parsed(expected), _parsed(answer), float_rounding=rounding, timeout_seconds=None)


def _parsed(text: str) -> list[object]:
    for typed, latex in _TYPED_FORMS.items():
        text = re.sub(typed, latex, text)
    boxed = rf"\boxed{{{text}}}"
    return parse(boxed, [_LATEX], fallback_mode="no_fallback", extraction_mode="first_match", parsing_timeout=None)


# The first comparison imports more of SymPy, which should not count against some reply's time.
equal("x", "1.5", None)
