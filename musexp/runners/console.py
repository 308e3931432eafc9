"""The terminal. Markup is off, so that users' and models' text stays text."""

import logging

from rich.console import Console

RESULTS = Console(markup=False, highlight=False, emoji=False, force_jupyter=False)
STATUS = Console(stderr=True, markup=False, highlight=False, emoji=False, force_jupyter=False)
"""Progress, warnings and errors."""


class _AboveProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warning = record.levelno >= logging.WARNING
        STATUS.print("Warning: " * warning + record.getMessage(), style="yellow" if warning else None, soft_wrap=True)


_HANDLER = _AboveProgressBars()


def show_log() -> None:
    """For musexp's own processes. A program that imports musexp configures logging itself."""
    logger = logging.getLogger("musexp")
    logger.addHandler(_HANDLER)
    logger.setLevel(logging.INFO)
    logger.propagate = False
