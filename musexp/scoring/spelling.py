"""Gives one spelling to what models write in many: Markdown, TeX and Unicode forms.

Replies can be long and repetitive, so each pattern in this package takes linear time.
"""

import re
import unicodedata

_THOUGHT_STARTS = re.compile(r"<think(?:ing)?>|◁think▷|\[THINK\]|<tool_call>")
_THOUGHT_ENDS = re.compile(r"</think(?:ing)?>|◁/think▷|\[/THINK\]|</tool_call>")

# Not NFKC, which would turn 10² into 102.
_CHARACTERS = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | str.maketrans("【】−–‑‐’‘“”、⁄", "[]----''\"\",/")
    | str.maketrans({"。": ". ", "\N{ZERO WIDTH SPACE}": ""})
    | str.maketrans({part: " " + unicodedata.normalize("NFKC", part).replace("⁄", "/") for part in "½⅓⅔¼¾⅕⅛"})
)
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_EXPONENT = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+")
_BOX = r"\\boxed\{([^{}]{1,80})\}"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\\!|(?<=\d)(?:\\,|[\u2009\u202f])(?=\d{3}(?!\d))", ""),
        (r"</?s>|<\|\w{1,30}\|>|<end_of_\w{1,20}>|```[a-z]{0,10}|`|\$\$", " "),
        (r"\\[()\[\],; ]|\\(?:left|right|displaystyle|q?quad)\b", " "),
        (r"</?(?:b|strong)>", "**"),
        (r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm)|mbox) ?\{([^{}]{0,400})\}", r"\1"),
        (r"\^(?:\{\\circ\}|\\circ)", "°"),
        (r"\\Omega\b", "Ω"),
        (r"\\mu(?![a-z]) ?", "μ"),
        (r"((?<!\S)\$|=|\{) ?- (?=\d)", r"\1-"),
        # Neither of two boxes side by side replaces the other, so both are read.
        (rf"(?:{_BOX}([ $]{{0,4}}(?:,|and)|[^\n\\.]{{0,40}}\bor)|\b(or))[ $]{{0,4}}{_BOX}", r"\1 \2\3 \4"),
    ]
]
_ROOT = re.compile(r"(?:\\sqrt|√) ?(?:\{(\w+)\}|\((\w+)\))")


def visible(reply: str) -> str:
    """The reply without its private reasoning, and without what leads up to a tool call."""
    return _THOUGHT_STARTS.split(_THOUGHT_ENDS.split(reply)[-1])[0].strip()


def plain(text: str) -> str:
    """Text without special tokens, code fences, TeX styling, full-width forms or runs of white space."""
    text = _EXPONENT.sub(_caret, unicodedata.normalize("NFC", text).translate(_CHARACTERS))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def bare(text: str) -> str:
    """Text without the emphasis, quotes and punctuation around it."""
    return text.replace("**", "").lstrip(" *_\"':").rstrip(" *_\"'.,;:!")


def comparable(text: str) -> str:
    """The form in which two spellings of a phrase are equal."""
    text = _ROOT.sub(r"√\1\2", plain(text)).replace("\\pi", "π").replace("\\$", "").replace("$", "")
    words = " ".join(bare(text).casefold().split())
    return re.sub(r"^(?:the|an?) (?=\w\w)| (?=\W)|(?<=\W) ", "", words)


def _caret(exponent: re.Match[str]) -> str:
    digits = exponent[0].translate(_RAISED)
    return f"^{digits}" if len(digits) == 1 else f"^{{{digits}}}"
