"""Reads which options a reply picks."""

import re

from musexp.core.problem import Query
from musexp.scoring.numerals import LINK, quantity, stated_number
from musexp.scoring.passages import (
    LONGEST,
    announcements,
    bare,
    comparable,
    concludes,
    main_clause,
    plain,
    refuses,
    sentences,
)

# What may stand between a cue and its letter.
_OPENING = (
    r"(?i:(?:either|most likely|likely|probably|therefore|thus|option|choice|letter|选项)|[ *_$\"'(\[{<:,]){0,12}"
)
_LEADING = re.compile(rf"{_OPENING}([A-Z])(?![A-Za-z\d]|'[a-z]|-\w)")
_LONE = re.compile(rf"{_OPENING}([a-z])(?:[*$\]}}. ]*$|\))")
# A further letter: next in a row, as in "A, B", or offered later, as in "A (red) or B".
_NEXT = re.compile(rf"[ *$)\]}}]{{0,4}}(?:,? ?(?:and|&|和)|[,/+;]| ){_OPENING}([A-Z])(?=[*$)\]}}.,/]|$| and | [A-Z]\b)")
_ALTERNATIVE = re.compile(rf"(?:\b(?:or|maybe|possibly|perhaps)\b|或者?){_OPENING}([B-HJ-Z]\b|[AI]\b(?! [a-z]|'))")
# Tells the words "A" and "I" from the letters.
_WORD_FOLLOWS = re.compile(r" (?!(?:is|because|since|as|and|or)\b)[a-z]")
_MARKED = re.compile(
    r"(?<![A-Za-z\d])[(\[]([A-Z])[)\]]|(?:\b(?i:option|choice)|选项) ?\*{0,2}([A-Z])(?![A-Za-z\d])"
    r"|(?:^|\*\*|: |\bis |'s )([A-Z])(?:[.)]|\*\*|$)"
)
_LABELLED = re.compile(r"[-* ]{0,4}(?:Option )?\(?([A-Z])(?:[.):]|\*\*|$)")
_DENIED_BEFORE = re.compile(r"(?:\bnot|n't|\bthan|\bnor|\bneither|\bout|不是) ?(?:be |an? |the )?\W{0,3}$", re.I)
_DENIED_AFTER = re.compile(r"\W{0,3}(?:is|are) (?:not|incorrect|wrong)\b", re.I)


def chosen(text: str, query: Query) -> set[str]:
    """The letters that a plain reply settles on: none where it is unclear, and several where it hedges."""
    options = {letter: bare(plain(choice)) for letter, choice in zip(query.letters, query.choices, strict=True)}
    for announced in announcements(text):
        if letters := _opening(announced.line, options):
            return letters
        if announced.cue == "label":
            return _in_prose(text[announced.start :].strip(), options)
        if announced.cue == "phrase" and (letters := _named(announced.line.partition(". ")[0], options)):
            return letters
    return _in_prose(text, options)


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
    letters.update(_ALTERNATIVE.findall(rest.lstrip(").").partition(". ")[0]))
    letters.update(_marked(main_clause(rest.partition(". ")[0]), options))
    return letters & options.keys()


def _spelled(text: str, options: dict[str, str]) -> set[str]:
    """The option whose whole text this is. Case counts only where it tells options apart, as in `Aa` and `aa`."""
    exact = [letter for letter, option in options.items() if option and option == bare(text)]
    wanted = comparable(text)
    return set(exact[:1]) or {letter for letter, option in options.items() if wanted and comparable(option) == wanted}


def _in_prose(text: str, options: dict[str, str]) -> set[str]:
    """Without a cue: a line that is an option, then the conclusion, then the only option that is mentioned."""
    lines = [line[:LONGEST] for line in text.splitlines()]
    if not lines:
        return set()
    parts = sentences(text)
    reviews_options = len({label[1] for line in lines if (label := _LABELLED.match(line))} & options.keys()) > 1
    if not reviews_options:
        for line in (lines[-1], lines[0]):
            if (len(lines) == 1 or _MARKED.match(line)) and (letters := _opening(line, options)):
                return letters
    conclusion = next(filter(concludes, reversed(parts)), "")
    mentions = [_marked(part, options) for part in parts]
    if letters := _marked(conclusion, options) or _only(mentions) or _named(conclusion, options):
        return letters
    if reviews_options or (stated_number(conclusion) and any(map(quantity, options.values()))):
        return set()
    if not any(mentions):
        mentions = [_named(part, options) for part in parts]
    return _only(mentions) or _only(mentions[:1]) or _only(mentions[-1:])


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
    unread, letters = sentence, set()
    for letter, option in sorted(options.items(), key=lambda item: -len(item[1])):
        if amount := quantity(option):
            if number and number.value == amount.value:
                letters.add(letter)
        elif option:
            pattern = _mention_of(option)
            if any(_affirmed(unread, *mention.span()) for mention in pattern.finditer(unread)):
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
