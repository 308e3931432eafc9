"""Finds a key where it would be saved: commands and configs go to disk, to logs and to trackers as they are."""

import os
import re

REMEDY = "Export the key as an environment variable, and give that variable's name in api_key_env"

_SECRET_VARIABLE = re.compile(r"(API_?KEY|TOKEN|SECRET|PASSWORD)$")
# Shorter values are placeholders, such as vLLM's EMPTY, and could be part of any word.
_SHORTEST_KEY = 16
_KEY_IN_PLACE = re.compile(
    r"""
      ://[^/\s]*@ | ://\S*\?                            # in an address
    | \bsk-[\w-]*[A-Za-z0-9]{16} | \bAIza[\w-]{30}      # as OpenAI and Google write theirs
    | ((?i:api[_-]?key|password|secret|authorization)|_KEY|_TOKEN)
      ["']?\s*[=:]\s*["']?[^\s"'$]                      # assigned, and not from a $VARIABLE
    """,
    re.VERBOSE,
)


def holds_key(text: str, variable: str | None = None) -> bool:
    """`variable` is known to hold a key. Others are told by their names."""
    keys = [value.strip() for name, value in os.environ.items() if name == variable or _SECRET_VARIABLE.search(name)]
    return bool(_KEY_IN_PLACE.search(text)) or any(key in text for key in keys if len(key) >= _SHORTEST_KEY)
