"""Reads which options a reply picks."""

import re

from musexp.core.problem import Query
from musexp.scoring.numerals import LINK, quantity, stated_number
from musexp.scoring.passages import LONGEST, announcements, concludes, main_clause, refuses, sentences, statements
from musexp.scoring.spelling import bare, comparable, plain

# What may stand between a cue and its letter.
_OPENING = (
    r"(?i:either|most likely|likely|probably|clearly|therefore|thus|option|choice|letter|选项|[ *_$\"'(\[{<>:,=]){0,12}"
)
_LEADING = re.compile(rf"{_OPENING}([A-Z])(?![A-Za-z\d]|'[a-z]|-\w| ?=)")
_LONE = re.compile(rf"{_OPENING}([a-z])(?:[*$\]}}. ]*$|\))")
# A further letter: next in a row, as in "A, B", or offered later, as in "A (red) or B".
_NEXT = re.compile(
    rf"[ *$)\]}}]{{0,4}}(?:,? ?(?:and|&|和)|[,/+;]| ){_OPENING}([A-Z])"
    r"(?=[*$)\]}.,/]|$| (?:and|both|are(?! not| wrong| incorrect)) | [A-Z]\b)"
)
_CONDITIONAL = re.compile(r"\b([A-Z])\W{0,3} if\b")
_ALTERNATIVE = re.compile(rf"(?:\b(?:or|maybe|possibly|perhaps)\b|或者?){_OPENING}([B-HJ-Z]\b|[AI]\b(?! [a-z]|'))")
# Tells the words "A" and "I" from the letters.
_WORD_FOLLOWS = re.compile(r" (?!(?:is|because|since|as|and|or)\b)(?:[a-z]|\d+-[a-z]|[A-Z]{2,5} [a-z])")
_MARKED = re.compile(
    r"(?<![A-Za-z\d])[(\[]([A-Z])[)\]]|(?:\b(?i:option|choice)|选项) ?\*{0,2}([A-Z])(?![A-Za-z\d])"
    r"|(?:^|\*\*|: |\bis |'s |\b(?:should|must) be )([A-Z])(?:[.)]|\*\*|$)"
)
_LABELLED = re.compile(r"[-* ]{0,6}(?:Option \(?([A-Z])\b|\(?([A-Z])(?:[.):]|\*\*|$))")
_ENDORSED = re.compile(
    r"\b[A-Z]\)?\*{0,2} is (?:the )?(?:correct|best|right)\b|\b(?:corresponds to|matches) \W{0,2}(?:option|choice)\b"
)
_EXPLANATION = re.compile(r"\W{0,6}(?:why|explanation|reason)", re.I)
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:not|than|nor|neither|out|unlike|eliminate|exclude)|n't|不是|排除) ?(?:be |an? |the )?\W{0,3}$", re.I
)
_DENIED_AFTER = re.compile(
    r"\W{0,3}(?:(?:is|are|can be) (?:not|incorrect|wrong|ruled out|eliminated)|(?:is|does|can)(?:n?'t| ?not))\b",
    re.I,
)
_IN_DOUBT = re.compile(r"(?:\b(?:not|no|whether|absence)|n't) (?:(?!but|and|so |because)[a-z]+ ){0,3}$", re.I)
_IDIOM = re.compile(r"\b(?:(?:all|that's|you're) right|right (?:answer|option|choice|away|now|next to))\b", re.I)


def chosen(text: str, query: Query) -> set[str]:
    """The letters that a plain reply settles on: none where it is unclear, and several where it hedges."""
    options = {letter: bare(plain(choice)) for letter, choice in zip(query.letters, query.choices, strict=True)}
    prose = text
    for announced in announcements(text):
        rest, first = text[announced.start :].strip(" \n*:"), _first_sentence(announced.line)
        if _labels(rest.splitlines()[:2]) == ["A", "B"] and text[announced.start :].lstrip(" *").startswith("\n"):
            return _in_prose(rest, options)
        if letters := _opening(announced.line, options):
            return letters
        gives_value = bool(first and (announced.cue == "box" or quantity(bare(first))))
        if announced.cue == "label" and not gives_value:
            return _in_prose(rest, options)
        if letters := _named(first, options):
            return letters
        if gives_value:
            # A value that is not on offer picks nothing, whichever options the working passed on its way.
            prose = "\n".join(part for part in statements(rest) if _marked(part, options))
            if announced.cue == "label":
                break
    return _in_prose(prose, options)


def _opening(line: str, options: dict[str, str]) -> set[str]:
    """The option that a line is or starts with, and any that it offers beside that one."""
    if bare(line).strip("()") in options:
        return {bare(line).strip("()")}
    if letters := _spelled(line, options):
        return letters
    start = _LEADING.match(line) or _LONE.match(line)
    if not start or (letter := start[1].upper()) not in options:
        return set()
    rest = line[start.end(1) :]
    if comparable(rest.lstrip(").:*] ")) == comparable(options[letter]):
        return {letter}
    if (letter in "AI" and _WORD_FOLLOWS.match(rest)) or _DENIED_AFTER.match(rest):
        return set()
    letters = {letter}
    while following := _NEXT.match(rest):
        letters.add(following[1])
        rest = rest[following.end() :]
    rest = rest.replace(options[letter], "", 1)
    letters.update(_ALTERNATIVE.findall(_first_sentence(rest.lstrip(")."))))
    letters.update(_CONDITIONAL.findall(_first_sentence(rest)))
    letters.update(_marked(main_clause(_first_sentence(rest)), options))
    return letters & options.keys()


def _first_sentence(line: str) -> str:
    return re.split(r"\.\*{0,2} ", line, maxsplit=1)[0]


def _spelled(text: str, options: dict[str, str]) -> set[str]:
    """The option whose whole text this is. Case counts only where it tells options apart, as in `Aa` and `aa`."""
    exact = [letter for letter, option in options.items() if option and option == bare(text)]
    wanted = comparable(text)
    return set(exact[:1]) or {letter for letter, option in options.items() if wanted and comparable(option) == wanted}


def _in_prose(text: str, options: dict[str, str]) -> set[str]:
    """Without a cue: a line that is an option, then the conclusion, then the only option that is mentioned."""
    lines, parts = [line[:LONGEST] for line in text.splitlines()], statements(text)
    if not parts:
        return set()
    heads = [*lines, *(part for part in sentences(text) if part.startswith("Option"))]
    reviews_options = len(options.keys() & _labels(heads)) > 1
    heads_explanation = len(lines) > 1 and _EXPLANATION.match(lines[1])
    for line in lines[:1] if heads_explanation else () if reviews_options else (lines[-1], lines[0]):
        stands_alone = len(lines) == 1 or (_MARKED.match(line.lstrip("*")) and any(part in line for part in parts))
        if stands_alone and (letters := _opening(line, options)):
            return letters
    conclusion = next((part for part in reversed(parts) if concludes(part) or _ENDORSED.search(part)), "")
    mentions = [_marked(part, options) for part in (sentences(text) if reviews_options else parts)]
    if letters := _marked(conclusion, options) or _only(mentions) or _named(conclusion, options):
        return letters
    if reviews_options or (stated_number(conclusion) and any(map(quantity, options.values()))):
        return set()
    if not any(mentions):
        mentions = [_named(part, options) for part in parts]
    return _only(mentions) or _only(mentions[:1]) or _only(mentions[-1:])


def _labels(lines: list[str]) -> list[str]:
    """The letters that head lines, as in a list of the options."""
    return [label[1] or label[2] for line in lines if (label := _LABELLED.match(line))]


def _only(mentions: list[set[str]]) -> set[str]:
    letters = set[str]().union(*mentions)
    return letters if len(letters) == 1 else set()


def _marked(sentence: str, options: dict[str, str]) -> set[str]:
    """The letters that a sentence marks as options, as in `(B)` or `option B`, without denying them."""
    marks = [mark for mark in _MARKED.finditer(sentence) if _affirmed(sentence, *mark.span())]
    return {mark[1] or mark[2] or mark[3] for mark in marks} & options.keys()


def _named(sentence: str, options: dict[str, str]) -> set[str]:
    """The options whose text a sentence contains, other than inside a longer option."""
    if refuses(sentence):
        options = {letter: option for letter, option in options.items() if refuses(option)}
    number = stated_number(sentence)
    unread, letters = _IDIOM.sub("…", sentence), set()
    for letter, option in sorted(options.items(), key=lambda item: -len(item[1])):
        if amount := quantity(option):
            if number and number.value == amount.value:
                letters.add(letter)
        elif option:
            pattern = _mention_of(option)
            spans = [mention.span() for mention in pattern.finditer(unread)]
            if any(
                _affirmed(unread, start, end) and not _IN_DOUBT.search(unread[:start][-60:]) for start, end in spans
            ):
                letters.add(letter)
            unread = pattern.sub("…", unread)
    # A sentence may repeat options from the question on its way to "... is X".
    if len(letters) > 1 and not re.search(r"\bor\b", unread):
        return _spelled(re.split(LINK, sentence)[-1], options) or letters
    return letters


def _mention_of(option: str) -> re.Pattern[str]:
    """`No` is an answer only where it stands alone, and a symbol such as `x` or `OR` only in its own case."""
    end = r"(?=[*\"']{0,2}(?:[,.!)]|$))" if option.lower() == "no" else r"(?![A-Za-z\d])"
    symbol = len(option) <= 2 and option.lower() != "no"
    return re.compile(rf"(?<![A-Za-z\d]){re.escape(option)}{end}", 0 if symbol else re.I)


def _affirmed(sentence: str, start: int, end: int) -> bool:
    return not (_DENIED_BEFORE.search(sentence[max(0, start - 20) : start]) or _DENIED_AFTER.match(sentence, end))
