"""Answers a query with SymPy. Expressions are built node by node, since SymPy's own parsers call `eval`."""

import ast
import operator
import re
from functools import partial
from typing import Any

import sympy
from sympy.core.alphabets import greeks
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from musexp.tools.errors import BadCall
from musexp.tools.formulas import Notation

MAX_CHARACTERS = 2000

_QUERY = re.compile(
    r"(?:(?:solve|simplify|evaluate|calculate|compute)\b:?)?(?P<formulas>.*?)(?:\bfor\s(?P<unknowns>[\w\s,]+))?[.?]?",
    re.IGNORECASE | re.DOTALL,
)
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "oo": sympy.oo, "inf": sympy.oo}
_FUNCTIONS = (
    "sqrt cbrt exp log ln sin cos tan cot sec csc asin acos atan sinh cosh tanh floor factorial binomial "
    "simplify expand factor diff integrate summation"
)


def observe(query: str) -> str:
    """The answer, or what to change."""
    try:
        return answer(query)
    except BadCall as mistake:
        return str(mistake)


def answer(query: str) -> str:
    try:
        text = _answer(query)
    except (BadCall, MemoryError):
        raise
    except Exception as error:
        # SymPy has no one exception for a problem that it cannot do.
        raise BadCall(f"SymPy cannot do this: {' '.join(str(error).split())[:200]}") from error
    return text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]}... (cut short)"


def _answer(query: str) -> str:
    parts = _QUERY.fullmatch(query)
    assert parts
    formulas = re.sub(r"\s*(?:[;\n]|,?\s+and\b)\s*", ",", parts["formulas"].strip())
    value = _ALGEBRA.evaluate(re.sub(r"(?<![<>=!])=(?!=)", "==", formulas.replace("≤", "<=").replace("≥", ">=")))
    relations = list(value) if isinstance(value, sympy.Tuple) else [value]
    if all(isinstance(relation, sympy.Rel) for relation in relations):
        names = re.findall(r"\b(?!and\b)\w+", parts["unknowns"] or "")
        return _solved(relations, [_symbol(name) for name in names])
    if len(relations) > 1:
        raise BadCall("Give one expression, or only equations and inequalities. Write numbers without separators.")
    # Simplifying would undo these.
    return _written(value if formulas.startswith(("factor(", "expand(")) else sympy.simplify(value))


def _solved(relations: list[Any], named: list[Any]) -> str:
    present = sorted(sympy.Tuple(*relations).free_symbols, key=str)
    if absent := [str(symbol) for symbol in named if symbol not in present]:
        raise BadCall(f"The query has no variable {', '.join(absent)}.")
    if not present:
        return str(sympy.And(*map(sympy.simplify, relations)))
    if not all(isinstance(relation, sympy.Eq) for relation in relations):
        if sympy.Tuple(*relations).has(TrigonometricFunction):
            raise BadCall("SymPy would solve this inequality within one period only. Solve the equation instead.")
        solution = sympy.reduce_inequalities(relations, named or present)
        return str(solution.as_set() if len(present) == 1 else solution)
    residues = [each.lhs - each.rhs for each in relations if sympy.simplify(each.lhs - each.rhs) != 0]
    if not residues:
        return "True wherever both sides are defined."
    # Asked for fewer unknowns than there are equations, SymPy would report no solution.
    unknowns = named if len(named) >= len(residues) else present
    if len(residues) == len(present) == 1 and (roots := _real_roots(residues[0], present[0])) is not None:
        return _listed([{present[0]: root} for root in roots]) or "There is no real solution."
    solutions = [each for each in sympy.solve(residues, unknowns, dict=True) if not any(map(_complex, each.values()))]
    if solutions and sympy.Tuple(*residues).has(TrigonometricFunction):
        return f"{_listed(solutions)}\n(Further solutions may differ from these by whole periods.)"
    return _listed(solutions) or "Found no real solution, though one without a closed form may exist."


def _real_roots(residue: Any, unknown: Any) -> list[Any] | None:
    """Of a polynomial with rational coefficients. `solve` would miss those that radicals cannot express."""
    polynomial = residue.as_poly(unknown)
    if polynomial is None or not all(each.is_Rational for each in polynomial.coeffs()):
        return None
    return list(dict.fromkeys(polynomial.real_roots()))


def _complex(value: Any) -> bool:
    """`solve` keeps a root unless it can prove that it is not real."""
    return bool(value.is_number and _decimal(value).is_real is False)


def _listed(solutions: list[dict[Any, Any]]) -> str:
    return "\n".join(", ".join(f"{name} = {_written(value)}" for name, value in each.items()) for each in solutions)


def _written(value: Any) -> str:
    if value.has(sympy.zoo, sympy.nan):
        return "undefined"
    if value.is_number and value.is_finite is not False and not value.is_Integer:
        return f"{value} ≈ {_decimal(value)}"
    return str(value)


def _decimal(value: Any) -> Any:
    """Without the imaginary part that rounding leaves in a real root of a cubic."""
    number = value.evalf(12, chop=1e-300)
    real, imaginary = number.as_real_imag()
    return real if number.is_finite and abs(imaginary) <= 1e-12 * abs(real) else number


def _symbol(name: str) -> Any:
    if name in _CONSTANTS:
        return _CONSTANTS[name]
    if not re.fullmatch(r"[^\W\d_](\d+|_\w+)?", name) and name not in greeks:
        raise BadCall(f"{name} is not a variable. Name variables like x, x1, v_max or theta, and write x*y, not xy.")
    return sympy.Symbol(name, real=True)


_RELATIONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_ALGEBRA = Notation(
    number=sympy.Rational,
    name=_symbol,
    operators={
        ast.UAdd: operator.pos,
        ast.USub: operator.neg,
        ast.Add: operator.add,
        ast.Sub: operator.sub,
        ast.Mult: operator.mul,
        ast.Div: operator.truediv,
        ast.Pow: operator.pow,
        ast.Tuple: sympy.Tuple,
        **{node: partial(sympy.Rel, rop=sign, evaluate=False) for node, sign in _RELATIONS.items()},
    },
    functions={
        **{name: getattr(sympy, name) for name in _FUNCTIONS.split()},
        "abs": sympy.Abs,
        "limit": lambda expression, variable, point: sympy.limit(expression, variable, point, "+-"),
    },
)
