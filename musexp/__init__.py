"""Experience memory for frozen multimodal agents. `musexp.api` documents the names below."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from musexp.api import Advice, MusexpError, OpenBank, Runs, Step, load_runs, open_bank, run
else:
    # Loaded on first use, since every command imports this package, and `musexp --help` should come at once.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'musexp' has no attribute {name!r}")
        return getattr(import_module("musexp.api"), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = ["Advice", "MusexpError", "OpenBank", "Runs", "Step", "load_runs", "open_bank", "run"]
