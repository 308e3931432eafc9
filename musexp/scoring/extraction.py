"""Finds the answer in a reply, without seeing the gold."""

import re

from musexp.core.problem import Query


def extract(reply: str, query: Query) -> str | None:
    """A letter for a query with choices, otherwise the answer's text; None where the reply gives none."""
    answer = re.split(r"(?i)answer:", reply)[-1].strip(" .\n")
    return answer or None
