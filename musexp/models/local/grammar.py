"""Schemas and patterns as llguidance matchers, which say what tokens may come next."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from llguidance import LLMatcher, LLTokenizer
from llguidance.hf import from_tokenizer

from musexp.core.chat import Request

# One fixed layout: the model cannot stall in white space, and punctuation needs no forward pass.
_JSON_LAYOUT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "coerce_one_of": True}


class Grammars:
    def __init__(self, tokenizer: Any, vocabulary: int, end_tokens: Sequence[int]) -> None:
        self._source = tokenizer, vocabulary, list(end_tokens)

    def matcher(self, request: Request, gap: str) -> LLMatcher | None:
        """A matcher for the white space `gap` and then the reply, or None if the reply is free."""
        if request.schema is not None:
            schema = {**request.schema, "x-guidance": _JSON_LAYOUT}
            grammar = f"start: {json.dumps(gap) if gap else ''} reply\nreply: %json {json.dumps(schema)}"
        elif request.pattern is not None:
            grammar = LLMatcher.grammar_from_regex(f"{gap}(?:{request.pattern})")
        else:
            return None
        matcher = LLMatcher(self._tokenizer, grammar, log_level=0)
        if matcher.is_error():
            raise ValueError(f"its schema or pattern cannot be enforced: {matcher.get_error()}")
        return matcher

    @cached_property
    def _tokenizer(self) -> LLTokenizer:
        return from_tokenizer(*self._source)
