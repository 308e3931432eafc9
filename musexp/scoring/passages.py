"""Finds the places where a reply announces or concludes its answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from musexp.scoring.spelling import bare

CUES_READ = 20
"""How many cues, from the last, are tried for an answer."""
OPENING_READ, CLOSING_READ = 10, 50
"""How many sentences are read at each end of a reply that has no cue."""
LONGEST = 400
"""The most characters of one passage that are read."""

# The first branch that fits names the kind of cue. Those without a name are phrases.
_CUE = re.compile(
    r"""(?P<tag><(?:(?:final_)?answer|conclusion)>)
    | (?P<box>\\(?:boxed|fbox)\ ?\{)
    | \b(?:the|this|my)\ (?:correct\ )?answer:
    | (?P<label>
        (?:(?:\b|final_)answer(?:\ \([a-z\ ]{1,20}\))?|答案|正确选项)[*_"'\ ]{0,4}(?::|[-—=]\ )
      | (?:^|\n)[#*\ ]{0,8}(?:final\ )?answer(?:\*{0,2}\n|\*\*\ (?!is\b)) )
    | \b(?:answer|(?:correct|right|best|closest|final|likely)\ (?:option|choice|letter|option\ letter))
        (?:\ (?:to|for)\ (?:the|this|your)\ question|\ here)?\*{0,2}
        (?:\ (?:is|(?:would|should|must|will|appears\ to|seems\ to)\ be)\b|:)
    | \bI(?:\ would|\ will|'d|'ll)?\ (?:choose|select|pick|go\ with)\b
    | (?:答案|选项)应?该?[是为] | (?:^|[故应以此])选择?(?=[ (\[]?[A-Z])""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOSING = re.compile(r"""</\w+>|["'](?: ?\}|,\n)|["']?,\s?["']\w+["']:""")
# What stands before a cue that gives an answer only to reject it, and before one that is an aside.
_DISMISSED = re.compile(r"\b(?:wrong|incorrect|tempting|naive|initial|previous|(?:might think|thought) the) $", re.I)
_BY_THE_WAY = re.compile(
    r"(?:\b(?:if|had|unless|otherwise|maybe|perhaps)\b|如果|\n\W{0,6}(?:why|reason|note)\b)[^.\n]*$|\bis the $", re.I
)
_REMARK = re.compile(r"(?:not|in|an? (?:integer|number)|\w*correct|reasonable|[a-z]+ (?:in|on|by|from|to|with))\b")
_ASKED = re.compile(r"[^.]{0,20}\?")
_SECOND_THOUGHT = re.compile(r"(?:\n|[.!?] )\W{0,4}(?:(?:But|Oh,?|No,?|Hmm,?) )?(?i:wait|actually|correction)[,.:!—]")
_BEST_GUESS = re.compile(r"\b(?:likely|probably|guess)\b")
_NO_STATEMENT = re.compile(r"\?$|^Let me know|\bmight think\b")
_BROKEN_OFF = re.compile(r"[a-z,]$")
_INVENTED_TURN = re.compile(r"\n(?:Question|User|Human):")
_SENTENCE_END = re.compile(
    r"""\n(?:\d{1,2}\.\ )? | ^1\.\ (?=.*\n2\.\ ) | (?<=[.!?]\*\*)[ ]
    | (?<=[.!?]) (?<!\b(?:Dr|Mr|Rs|St|vs)\.) (?<!\bFig\.) (?!(?<=No\.)\ \d) \ (?![a-z]|Or\b)""",
    re.VERBOSE | re.DOTALL,
)
_ASIDE = re.compile(r",? (?:because|since|which|where|with|while|as|when)\b|(?<![-+*/=×]) \((?![A-Z]\))", re.I)
_CONCLUSION = re.compile(
    r"\W{0,4}(?:(?:therefore|thus|hence|so|in conclusion|in summary|overall|that (?:leaves|makes))\b"
    r"|所以|因此|故)",
    re.I,
)
_REFUSAL = re.compile(
    r"""\b(?:I|we)(?:'m|\ am|\ are)?\ (?:sorry|unable|not\ (?:able|sure)|can't|cannot|(?:do\ not|don't)\ (?:know|have))
    | \bI\ (?:do\ not|don't)\ (?:see|identify)\b | \b(?:please|could\ you|can\ you)\ (?:provide|share|upload|describe)
    | ^sorry\b | \b(?:impossible|not\ possible|unable)\ to\b | \b(?:hard|too\ \w{1,12})\ to\ (?:say|tell)\b
    | \b(?:cannot|can't)\ (?:be\ )?(?:answer|determine|tell)
    | \b(?:not|n't)\ (?:\w{1,12}\ )?(?:enough|sufficient)\ information | \binsufficient\ information
    | 抱歉 | 无法(?:确定|回答|判断)""",
    re.IGNORECASE | re.VERBOSE,
)
_DESPITE = re.compile(r"\bbut (?:the \w{1,20}|it) (?:is|looks|seems|appears) (?!not|too|un|im)")


@dataclass(frozen=True)
class Announcement:
    """What follows a cue such as `Answer:`."""

    line: str
    cue: Literal["label", "box", "phrase"]
    """A `label` is `Answer:` or a tag, and withdraws all that came before. A `phrase` may be a turn of speech."""
    start: int

    @property
    def remark(self) -> bool:
        """Whether it speaks about the answer, as in "the answer is shown in the table"."""
        return self.cue == "phrase" and bool(_REMARK.match(self.line))


def announcements(text: str) -> Iterator[Announcement]:
    """The last comes first, since a later answer replaces an earlier one. An aside replaces none, and waits."""
    cues = list(_CUE.finditer(text))
    # Base models open with an answer, then make up the next question and answer that too.
    turn = _INVENTED_TURN.search(text) if cues and cues[0].start() <= len("The ") else None
    asides = []
    for cue in reversed([cue for cue in cues if turn is None or cue.start() < turn.start()][-CUES_READ:]):
        before, after = text[max(0, cue.start() - LONGEST) : cue.start()], text[cue.end() : cue.end() + LONGEST]
        content = _CLOSING.split(after)[0].lstrip(" \n*_:")
        line = re.sub(r"(:\*{0,2})\n", r"\1 ", content, count=1).partition("\n")[0]
        if cue["box"]:
            yield Announcement(_boxed(after), "box", cue.end())
        elif not line or _DISMISSED.search(before):
            continue
        elif cue["tag"] or cue["label"]:
            yield Announcement(line, "label", cue.end())
        elif _ASKED.match(line):
            continue
        elif _BY_THE_WAY.search(before) or _REMARK.match(line):
            asides.append(Announcement(line, "phrase", cue.end()))
        else:
            yield Announcement(line, "phrase", cue.end())
    yield from asides


def second_thoughts(text: str) -> str:
    """What follows the last "Wait," or the like."""
    *earlier, last = _SECOND_THOUGHT.split(text)
    return last.strip() if earlier else ""


def sentences(text: str) -> list[str]:
    parts = [part[-LONGEST:] for part in _SENTENCE_END.split(text) if bare(part) and not _CUE.fullmatch(part)]
    return parts[:OPENING_READ] + parts[OPENING_READ:][-CLOSING_READ:]


def statements(text: str) -> list[str]:
    """The sentences that may give an answer which is not announced.

    A question or an offer of help gives none. Nor do the remarks after a refusal, or the working of a
    reply that breaks off.
    """
    parts = sentences(text)
    if len(parts) > 1 and (refuses(parts[0]) or (_BROKEN_OFF.search(parts[-1]) and len(parts[-1].split()) > 3)):
        parts = [parts[0], *(part for part in parts[1:] if concludes(part) or _BEST_GUESS.search(part))]
    return [part for part in parts if not _NO_STATEMENT.search(part)]


def main_clause(sentence: str) -> str:
    """What precedes a reason or an aside."""
    return _ASIDE.split(sentence, maxsplit=1)[0]


def concludes(sentence: str) -> bool:
    return bool(_CONCLUSION.match(sentence))


def refuses(sentence: str) -> bool:
    return bool(_REFUSAL.search(sentence) and not _DESPITE.search(sentence))


def _boxed(text: str) -> str:
    """What precedes the brace that closes a box."""
    depth = 1
    for brace in re.finditer(r"[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return text[: brace.start()].strip()
    return ""
