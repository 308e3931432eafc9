"""Finds the places where a reply announces or concludes its answer.

Replies can be long and repetitive, so each pattern here and in the modules that read passages takes linear time.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

CUES_READ = 20
"""How many cues, from the last, are tried for an answer."""
OPENING_READ, CLOSING_READ = 10, 50
"""How many sentences are read at each end of a reply that has no cue."""
LONGEST = 400
"""The most characters of one passage that are read."""

# Not NFKC, which would turn 10² into 102.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    {"【": "[", "】": "]", "−": "-", "–": "-", "’": "'", "‘": "'", "“": '"', "”": '"', "、": ",", "。": ". "}
)
_MARKUP = re.compile(r"</?s>|<\|\w{1,30}\|>|<end_of_\w{1,20}>|```[a-z]{0,10}|`|\$\$|\\[()\[\],;!]|\\(?:left|right)\b")
_STYLED = re.compile(r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm)|mbox) ?\{([^{}]{0,400})\}")
_RIVAL_BOXES = re.compile(r"(?:\\boxed\{([^{}]{1,80})\}[ $]{0,4}(,|and|or)|\b(or))[ $]{0,4}\\boxed\{([^{}]{1,80})\}")
# The first branch that fits names the kind of cue. Those without a name are phrases.
_CUE = re.compile(
    r"""(?P<tag><answer>)
    | (?P<box>\\(?:boxed|fbox)\ ?\{)
    | \b(?:the|this|my)\ answer:
    | (?P<label>(?:\banswer|答案)[*_"\ ]{0,4}(?::|-\ ) | (?:^|\n)[#*\ ]{0,8}(?:final\ )?answer\*{0,2}\n)
    | \b(?:answer|(?:correct|right|best|closest|final|likely)\ (?:option|choice|letter|option\ letter))
        (?:\ (?:to|for)\ (?:the|this|your)\ question)?\*{0,2}
        \ (?:is|(?:would|should|must|will)\ be)\b
    | \bI\ (?:would\ |will\ )?(?:choose|select|pick)\b
    | (?:答案|选项)应?该?[是为] | (?:^|[故应以此])选择?(?=[ (\[]?[A-Z])""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOSING = re.compile(r'</answer>|"(?: ?\}|, ?"\w+":|,\n)')
_INVENTED_TURN = re.compile(r"\n(?:Question|User|Human):")
_SENTENCE_END = re.compile(
    r"""\n(?:\d{1,2}\.\ )? | ^1\.\ (?=.*\n2\.\ ) | (?<=[.!?]\*\*)[ ]
    | (?<=[.!?]) (?<!\b(?:Dr|Mr|St|vs)\.) (?<!\bFig\.) (?!(?<=No\.)\ \d) \ (?![a-z]|Or\b)""",
    re.VERBOSE | re.DOTALL,
)
_ASIDE = re.compile(r",? (?:because|since|which|where|with|while|as|when)\b|(?<![-+*/=×]) \((?![A-Z]\))", re.I)
_CONCLUSION = re.compile(
    r"\W{0,4}(?:(?:therefore|thus|hence|so|in conclusion|in summary|overall)\b|所以|因此|故)", re.I
)
_REFUSAL = re.compile(
    r"""\b(?:I|we)(?:'m|\ am|\ are)?\ (?:sorry|unable|not\ (?:able|sure)|can't|cannot|(?:do\ not|don't)\ (?:know|have))
    | ^sorry\b | \b(?:impossible|not\ possible|unable)\ to\b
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


def visible(reply: str) -> str:
    """The reply without its private reasoning."""
    return re.split(r"<think(?:ing)?>", re.split(r"</think(?:ing)?>", reply)[-1])[0].strip()


def plain(text: str) -> str:
    """Text without special tokens, code fences, TeX styling, full-width forms or runs of white space."""
    text = _STYLED.sub(r"\1", _MARKUP.sub(" ", text.translate(_PLAIN)))
    text = _RIVAL_BOXES.sub(r"\1 \2\3 \4", text)  # Neither replaces the other, so both are read.
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def bare(text: str) -> str:
    """Text without the emphasis, quotes and punctuation around it."""
    return text.replace("**", "").lstrip(" *_\"':").rstrip(" *_\"'.,;:!")


def comparable(text: str) -> str:
    """The form in which two spellings of a phrase are equal."""
    words = " ".join(bare(plain(text).replace("\\$", "").replace("$", "")).casefold().split())
    return re.sub(r"^(?:the|an?) (?=\w\w)| (?=\W)|(?<=\W) ", "", words)


def announcements(text: str) -> Iterator[Announcement]:
    """The last comes first, since a later answer replaces an earlier one."""
    cues = list(_CUE.finditer(text))
    # Base models open with an answer, then make up the next question and answer that too.
    turn = _INVENTED_TURN.search(text) if cues and cues[0].start() <= len("The ") else None
    for cue in reversed([cue for cue in cues if turn is None or cue.start() < turn.start()][-CUES_READ:]):
        after = text[cue.end() : cue.end() + LONGEST]
        if cue["box"]:
            yield Announcement(_boxed(after), "box", cue.end())
        elif content := _CLOSING.split(after)[0].lstrip(" \n*_:"):
            line = re.sub(r"(:\*{0,2})\n", r"\1 ", content, count=1).partition("\n")[0]
            yield Announcement(line, "label" if cue["tag"] or cue["label"] else "phrase", cue.end())


def sentences(text: str) -> list[str]:
    parts = [part[-LONGEST:] for part in _SENTENCE_END.split(text) if bare(part) and not _CUE.fullmatch(part)]
    return parts[:OPENING_READ] + parts[OPENING_READ:][-CLOSING_READ:]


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
