"""The software behind a record."""

import platform
from functools import cache
from importlib.metadata import version

_LIBRARIES = ("musexp", "torch", "transformers", "sentence-transformers", "datasets", "openai", "pillow", "math-verify")


@cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
