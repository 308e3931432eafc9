"""A row's choices, and the gold that its answer stands for."""

import re
import string
from contextlib import suppress
from typing import Any, Literal

from musexp.benchmarks.cells import as_collection, as_text, is_empty, loosely, without_gaps
from musexp.benchmarks.options import gold_by_text, open_gold, split_options
from musexp.benchmarks.validation import MAX_CHOICES
from musexp.core.problem import Gold

AnswerForm = Literal["letter", "text", "position_from_0", "position_from_1"]

LETTERS = string.ascii_uppercase
LABELLED = re.compile(r"(?:\(([A-Za-z])\)|([A-Za-z])[.):](?=\s|$))\s*(.*)", re.DOTALL)


def choices_and_gold(cells: dict[str, Any], form: AnswerForm | None) -> tuple[tuple[str, ...], Gold]:
    labels, choices = _choices(cells)
    answer = cells.get("answer")
    if choices and not is_empty(cells.get("answer_option")):
        answer, form = cells["answer_option"], "letter"
    if is_empty(answer):
        raise ValueError("it has no `answer`")
    if not choices:
        return (), open_gold(answer)
    if isinstance(answer, list) and len(answer) == 1:
        [answer] = answer
    places = _places(as_text(answer), labels, choices, form)
    return tuple(choices), gold_by_text(choices, *(choices[at] for at in places))


def without_choices(question: str, choices: tuple[str, ...]) -> str:
    """Drops the choices from a question that lists them itself, since `Query.text` adds them."""
    with suppress(ValueError):  # It lists none.
        stem, listed = split_options(question)
        if stem and listed == choices:
            return stem
    return question


def _choices(cells: dict[str, Any]) -> tuple[list[str], list[str]]:
    """The letter that the file gives each choice, and the choices without those letters."""
    labels, choices = _unlabel(_listed(cells.get("choices")))
    if columns := without_gaps({letter: cells.get(letter) for letter in LETTERS}, "option"):
        listed = choices
        labels, choices = _unlabel([as_text(column) for column in columns])
        if listed and listed != choices:
            raise ValueError("`choices` and the option columns differ; keep one of the two")
    if len(choices) == 1:
        raise ValueError(f"its only choice is {choices[0]!r:.60}; a list needs commas between its items")
    if len(choices) > MAX_CHOICES:
        raise ValueError(f"its {len(choices)} choices are past the limit of {MAX_CHOICES}")
    return labels, choices


def _listed(cell: Any) -> list[str]:
    if is_empty(cell):
        return []
    items = as_collection(cell)
    if isinstance(items, dict):
        by_letter = {str(key).strip().upper(): item for key, item in items.items()}
        if sorted(by_letter) == list(LETTERS[: len(items)]):
            return [as_text(item) for item in without_gaps(dict(sorted(by_letter.items())), "option")]
    if not isinstance(items, list):
        raise ValueError(f'the choices {cell!r:.60} are no list; write ["red", "blue"], or use columns A, B and so on')
    return [as_text(item) for item in without_gaps({str(at): item for at, item in enumerate(items, 1)}, "option")]


def _unlabel(choices: list[str]) -> tuple[list[str], list[str]]:
    """Takes off letters such as `(A)` or `A.`, if every choice has one and together they run from A."""
    labels, texts = [], []
    for choice in choices:
        if (match := LABELLED.fullmatch(choice)) and match[3]:
            labels.append((match[1] or match[2]).upper())
            texts.append(match[3])
    distinct = "".join(sorted(set(labels)))
    if len(labels) == len(choices) and len(distinct) > 1 and LETTERS.startswith(distinct):
        return labels, texts
    return list(LETTERS[: len(choices)]), choices


def _places(answer: str, labels: list[str], choices: list[str], form: AnswerForm | None) -> list[int]:
    """The positions of the choices that `answer` names. Its text names more than one if choices repeat."""
    if form in ("position_from_0", "position_from_1"):
        first = int(form[-1])
        if not (answer.isdecimal() and first <= int(answer) < first + len(choices)):
            raise ValueError(f"the answer {answer!r:.60} is no position from {first} to {first + len(choices) - 1}")
        return [int(answer) - first]
    match = LABELLED.fullmatch(answer)
    letter, rest = (match[1] or match[2], match[3]) if match else (answer, "")
    by_letter = [at for at, label in enumerate(labels) if label == letter.upper() and rest in ("", choices[at])]
    by_text = [at for at, choice in enumerate(choices) if choice == answer]
    by_text = by_text or [at for at, choice in enumerate(choices) if loosely(choice) == loosely(answer)]
    if form is None and by_letter and by_text and not set(by_letter) <= set(by_text):
        raise ValueError(
            f"the answer {answer!r} is both a letter and the text of option {labels[by_text[0]]}; "
            "set benchmark.answer_is to letter or text"
        )
    if places := {"letter": by_letter, "text": by_text, None: by_text or by_letter}[form]:
        return places
    remedy = "; if it counts, set benchmark.answer_is to position_from_0 or position_from_1" * answer.isdecimal()
    raise ValueError(f"the answer {answer!r:.60} is not the {form or 'letter or text'} of any choice{remedy}")
