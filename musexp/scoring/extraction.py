"""Finds the answer in a reply, without seeing the gold."""

import re
from dataclasses import dataclass

from musexp.core.problem import Query
from musexp.scoring.choices import chosen
from musexp.scoring.numerals import Number, numbers, quantity
from musexp.scoring.passages import announcements, bare, comparable, concludes, plain, refuses, sentences, visible

_LINK = r"(?:\b(?:is|are|was|were|be|equals?|equal to)\b:?|[=≈是为]|\\approx|等于)"
_LINKED = re.compile(rf"{_LINK}(?:approximately|about|around|roughly|exactly|only|a total of|[ $\"']){{0,6}}$", re.I)
_BOUNDED = re.compile(r"(?:\b(?:not|than|least|most|between)|n't|[<>≤≥]) ?$", re.I)
_HEDGE = re.compile(r"(?:\b(?:or|maybe|possibly|perhaps)\b|或者?)[^\d.]{0,12}$", re.I)
_SERIES = re.compile(r"\S{0,3}(?:,| to|,? and|;|) \$?")
_ASIDE = re.compile(r",? (?:because|since|which|where|with|while|as|when)\b| \(", re.I)
_LIST = re.compile(r"\[[^\[\],]{1,40},[^\[\]]{1,200}\]")
_YES_OR_NO = re.compile(r"(yes|no)[,.!](?! ?(?:or |no\b|yes\b))", re.I)
_COMMENT = re.compile(r"(?:not|based|in|an? (?:integer|number)|the same|\w+ed|\w*correct|consistent|that)\b")


@dataclass(frozen=True)
class Reading:
    """What a reply gives as its answer."""

    answer: str | None
    passage: str = ""
    """The words that `answer` was taken from."""
    hedged: bool = False
    """Several options were picked."""


def extract(reply: str, query: Query) -> str | None:
    """A letter for a query with choices, otherwise the answer's text; None where the reply gives none."""
    return read(reply, query).answer


def vote_key(extracted: str) -> str:
    """Equal for two spellings of one answer, such as `1,250` and `1250.0`."""
    number = quantity(bare(plain(extracted)))
    return str(number.value) if number and not number.padded else comparable(extracted)


def read(reply: str, query: Query) -> Reading:
    text = plain(visible(reply))
    if query.choices:
        letters = chosen(text, query)
        return Reading(min(letters)) if len(letters) == 1 else Reading(None, hedged=bool(letters))
    passage = bare(_passage(text))
    return Reading(
        _narrowed(passage) if re.search(r"[^\W_]|[∞+<>=-]", passage) and not refuses(passage) else None, passage
    )


def stated_number(passage: str) -> Number | None:
    """The one number that a passage puts forward, as opposed to those it works with or wavers between."""
    found = numbers(passage)
    if any(_HEDGE.search(number.before) and number.value != found[0].value for number in found[1:]):
        return None
    main_clause = len(_ASIDE.split(passage)[0])
    free = [number for number in found if not number.operand and not _BOUNDED.search(number.before)]
    free = [number for number in free if len(number.before) < main_clause] or free
    linked = [number for number in free if _LINKED.search(number.before)]
    if linked:
        number = linked[-1]
    elif len({number.value for number in free}) == 1 or (free and not free[0].before):
        number = free[0]
    else:
        return None
    following = [other for other in found if len(other.before) > len(number.before)][:1]
    in_series = any(_SERIES.fullmatch(other.before[len(number.before + number.text) :]) for other in following)
    return None if in_series else number


def _passage(text: str) -> str:
    """The sentence that gives the answer to a question without choices."""
    for announced in announcements(text):
        if announced.cue == "box" and announced.line:
            return announced.line
        first = "".join(sentences(announced.line)[:1])
        if announced.cue == "label":
            return first
        if first and not _COMMENT.match(first):
            return first
    parts = sentences(text)
    telling = [part for part in parts if refuses(part) or stated_number(part) or _LIST.search(part)]
    conclusions = [part for part in parts if concludes(part) and (part in telling or not telling)]
    if conclusions:
        return conclusions[-1]
    if not telling or telling[0] == parts[0]:
        return "".join(parts[:1])
    return telling[-1]


def _narrowed(passage: str) -> str:
    """The value that a sentence states. A short answer stays whole."""
    if verdict := _YES_OR_NO.match(passage):
        return verdict[1]
    *lead, complement = re.split(_LINK, passage)
    if not lead and len(passage.split()) <= 3:
        return passage
    if lists := _LIST.findall(passage):
        return lists[-1]
    if number := stated_number(passage):
        return number.text + ("%" if number.unit.startswith("%") else "")
    short = len(complement.split()) <= 3 or not re.search(r"(?<![\\a-z])[a-z]{3}", complement)
    return bare(complement) if short and bare(complement) and not re.search(r"=|\bor\b", passage) else passage
