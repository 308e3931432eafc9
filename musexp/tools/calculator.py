"""Arithmetic that stays exact where it can, with every step bounded in size."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Context
from fractions import Fraction

from musexp.tools.base import Desk, Observation
from musexp.tools.errors import BadCall
from musexp.tools.formulas import Notation
from musexp.tools.typed import Phrase, ToolArguments, TypedTool

MAX_BITS = 4096
MAX_COUNT = 10_000
"""The largest argument of a function whose work grows with it."""

Number = int | Fraction | float
_CONSTANTS = {"pi": math.pi, "e": math.e}
_PLAIN_FUNCTIONS = "sqrt cbrt exp log log2 log10 sin cos tan asin acos atan atan2 radians degrees floor ceil gcd lcm"


class Calculator(TypedTool):
    name = "calculator"
    description = (
        "Work out an arithmetic expression with + - * / ^ %, pi, e and functions such as sqrt, log (natural), "
        "sin (radians), round and factorial."
    )

    class Arguments(ToolArguments):
        expression: Phrase

    async def run(self, arguments: Arguments, desk: Desk) -> Observation:
        if re.search(r"%(?!\s*\w)", arguments.expression):
            raise BadCall("% is the remainder, as in 7 % 2. Write a percentage as 15/100.")
        try:
            return Observation(_written(_ARITHMETIC.evaluate(arguments.expression)))
        except ZeroDivisionError as error:
            raise BadCall("The expression divides by zero.") from error
        except OverflowError as error:
            raise BadCall("A number is too large to work out. Use logarithms, or simplify first.") from error
        except (ValueError, TypeError) as error:
            raise BadCall(
                "The expression has no real value. Check the arguments of each function and power."
            ) from error


def _number(literal: str) -> Number:
    return math.inf if literal == "inf" else Fraction(literal)


def _constant(name: str) -> float:
    if name not in _CONSTANTS:
        raise BadCall(f"{name} has no value. Give only numbers, {' and '.join(_CONSTANTS)}.")
    return _CONSTANTS[name]


def _bits(value: int | Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _bounded(value: Number) -> Number:
    if not isinstance(value, float) and _bits(value) <= MAX_BITS:
        return value.numerator if value.denominator == 1 else value
    if not math.isfinite(value):
        raise OverflowError
    return float(value)


def _power(base: Number, exponent: Number) -> Number:
    if not isinstance(base, float) and isinstance(exponent, int) and _bits(base) * abs(exponent) <= 2 * MAX_BITS:
        return Fraction(base) ** exponent
    return math.pow(base, exponent)


def _counting(function: Callable[..., int]) -> Callable[..., int]:
    def limited(*counts: Number) -> int:
        if any(count > MAX_COUNT for count in counts):
            raise OverflowError
        return function(*counts)

    return limited


def _round(value: Number, digits: int = 0) -> Number:
    """Halves go away from zero, as at school; Python's own go to the even neighbour."""
    scale = _power(10, digits)
    sign = -1 if value < 0 else 1
    return sign * Fraction(math.floor(sign * value * scale + Fraction(1, 2))) / scale


def _written(value: Number) -> str:
    if isinstance(value, Fraction):
        return f"{Context(prec=15).divide(value.numerator, value.denominator):g}"
    return f"{value:.15g}" if isinstance(value, float) else str(value)


_ARITHMETIC = Notation(
    number=_number,
    name=_constant,
    operators={
        ast.UAdd: operator.pos,
        ast.USub: operator.neg,
        ast.Add: operator.add,
        ast.Sub: operator.sub,
        ast.Mult: operator.mul,
        ast.Div: lambda dividend, divisor: Fraction(1) * dividend / divisor,
        ast.FloorDiv: operator.floordiv,
        ast.Mod: operator.mod,
        ast.Pow: _power,
    },
    functions={
        **{name: getattr(math, name) for name in _PLAIN_FUNCTIONS.split()},
        **{name: _counting(getattr(math, name)) for name in ("factorial", "comb", "perm")},
        "ln": math.log,
        "pow": _power,
        "round": _round,
        "abs": abs,
        "min": min,
        "max": max,
    },
    check=_bounded,
)
