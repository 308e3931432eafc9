"""Reads numbers as people write them, exactly."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from musexp.scoring.passages import main_clause

LINK = r"(?:\b(?:is|are|was|were|be|equals?|equal to)\b:?|[=≈是为]|\\approx|等于)"
"""Joins a subject to its value."""

_SMALL = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_ONES = "|".join(_SMALL.split()[1:10])

_NUMBER = re.compile(
    rf"""(?<![A-Za-z\d_.^{{/\\√])(?P<minus>-|negative\ )?(?:\\?[$€£¥]\ ?)?(?:
        \\[dt]?frac\{{(?P<top>-?\d{{1,40}})\}}\{{(?P<bottom>[1-9]\d{{0,40}})\}}
      | (?P<whole>\d{{1,3}})\ (?P<part>[1-9]\d?/[1-9]\d?)
      | (?P<digits>\d{{1,3}}(?:,\d{{3}}){{1,12}}(?!\d)(?:\.\d{{1,40}})? | \d{{1,40}}(?:\.\d{{1,40}})? | \.\d{{1,40}})
        (?: \ ?/\ ?(?P<divisor>[1-9]\d{{0,40}})
          | (?:e|\ ?(?:[x×*]|\\times|\\cdot)\ ?10\^[{{(]?)(?P<power>[-+]?\d{{1,3}})[}})]? )?
      | (?P<words>(?a:(?:{_TENS.replace(" ", "|")})[-\ ](?:{_ONES})|{"|".join(_WORDS)}))\b
    )(?!\d|\.\d)""",
    re.IGNORECASE | re.VERBOSE,
)
# A letter that touches a number is a variable, unless it is one of these.
_TOUCHING_UNIT = r"(?:[ckm]?m|[km]?[gsLVAWJN]|ft|in|ml|mol|k?Hz|[kM]?Pa|st|nd|rd|th)(?![A-Za-z])"
_UNIT = re.compile(
    rf"(?:{_TOUCHING_UNIT}| ?\\?%| ?°[CF]?| (?!pi\b)[^\W\d_π]+|[一-鿿]+)(?:/[A-Za-z]+)?(?:\^\{{?\d\}}?)?"
)
_OPERATOR_BEFORE = re.compile(
    r"""(?: [*×÷/^√±] | .\ ?\+ | [\w)]\ ?- | \d: | \\(?:times|cdot|div|pm)
    | \b(?:sqrt|log|ln|sin|cos|tan)\ ?\(? | \b(?:root\ of|minus) )\ ?$""",
    re.VERBOSE,
)
_OPERATOR_AFTER = re.compile(
    rf"""(?!{_TOUCHING_UNIT})[A-Za-z(!] | :\d | [-\ ](?:hundred|half|third|quarter)
    | \ ?(?:[+*×÷/^√π<>≤≥] | -\ ?(?:[\d(\\$]|[a-z]\b) | x\ \d | pi\b | \\[A-Za-z])""",
    re.VERBOSE,
)
# These point at something, and count nothing.
_REFERENCE = re.compile(r"<image \d+>|\bStep \d+:|\b(?:the|this|that|which|each|no) one\b|\bone of\b", re.I)
_LINKED = re.compile(rf"{LINK}(?:approximately|about|around|roughly|exactly|only|a total of|[ $\"']){{0,6}}$", re.I)
_BOUNDED = re.compile(r"(?:\b(?:not|than|least|most|between)|n't|[<>≤≥]) ?$", re.I)
_HEDGE = re.compile(r"(?:\b(?:or|maybe|possibly|perhaps)\b|或者?)[^\d.]{0,12}$", re.I)
_SOLUTIONS = re.compile(r"\$?[a-z] = [-\d.]{1,20}\$?(?:,| and) \$?[a-z] = ")
_SERIES = re.compile(r"\S{0,3}(?:,| to|,? and|;|) \$?")


@dataclass(frozen=True)
class Number:
    value: Fraction
    text: str
    before: str
    after: str

    @property
    def places(self) -> int:
        """How many decimal places it is written to."""
        written = _NUMBER.fullmatch(self.text)
        assert written
        return max(0, len((written["digits"] or "").partition(".")[2]) - int(written["power"] or 0))

    @property
    def padded(self) -> bool:
        """Whether it has leading zeros, as a code does."""
        return bool(re.fullmatch(r"0\d+", self.text))

    @property
    def operand(self) -> bool:
        """Whether it is only part of an expression, a range or a time."""
        return bool(_OPERATOR_BEFORE.search(self.before[-12:]) or _OPERATOR_AFTER.match(self.after))

    @property
    def linked(self) -> bool:
        """Whether something is said to be or to equal it."""
        return bool(_LINKED.search(self.before[-40:]))

    @property
    def unit(self) -> str:
        """What follows the number, which in a sentence runs on past the unit."""
        return re.sub(r"^degrees?", "°", re.sub(r"^percent", "%", self.after.strip(" \\$")))

    @property
    def percent(self) -> bool:
        return self.unit.startswith("%")


def numbers(text: str) -> list[Number]:
    """Every number in a passage."""
    text = text.replace("{,}", ",").replace("**", "").replace("~", " ")
    text = _REFERENCE.sub("…", text)
    return [Number(_value(each), each[0], text[: each.start()], text[each.end() :]) for each in _NUMBER.finditer(text)]


def quantity(text: str) -> Number | None:
    """The number that a text consists of, with at most a currency sign and a unit."""
    for number in numbers(text)[:1]:
        after = number.after.replace("$", "").rstrip()
        if not number.before.strip("$ ") and (not after or _UNIT.fullmatch(after)):
            return number
    return None


def stated_number(passage: str) -> Number | None:
    """The one number that a passage puts forward, as opposed to those it works with or wavers between."""
    found = numbers(passage)
    if any(_HEDGE.search(number.before[-30:]) and number.value != found[0].value for number in found[1:]):
        return None
    if _SOLUTIONS.match(passage):
        return None
    free = [number for number in found if not number.operand and not _BOUNDED.search(number.before[-12:])]
    bold = {number.value for words in passage.split("**")[1:-1:2] if (number := quantity(words))}
    free = [number for number in free if number.value in bold] or free
    free = [number for number in free if main_clause(number.before) == number.before] or free
    if linked := [number for number in free if number.linked]:
        number = linked[-1]
    elif len({number.value for number in free}) == 1 or (
        free and not free[0].before and " and " not in free[-1].before
    ):
        number = free[0]
    else:
        return None
    gaps = [right.before[len(left.before + left.text) :] for left, right in pairwise(found) if number in (left, right)]
    return None if any(map(_SERIES.fullmatch, gaps)) else number


def rounded(value: Fraction, places: int) -> str:
    """Halves go away from zero, as at school. `round` would take 0.125 to 0.12."""
    steps = math.floor(abs(value) * 10**places + Fraction(1, 2))
    whole, part = divmod(steps, 10**places)
    return f"{'-' if value < 0 and steps else ''}{whole}" + (f".{part:0{places}}" if places else "")


def _value(number: re.Match[str]) -> Fraction:
    if number["words"]:
        value = Fraction(sum(_WORDS[word] for word in re.split(r"[- ]", number["words"].casefold())))
    elif number["whole"]:
        value = int(number["whole"]) + Fraction(number["part"])
    elif number["top"]:
        value = Fraction(int(number["top"]), int(number["bottom"]))
    else:
        value = Fraction(number["digits"].replace(",", "")) / int(number["divisor"] or 1)
        value *= Fraction(10) ** int(number["power"] or 0)
    return -value if number["minus"] else value
