"""The way from Lightning's callbacks to a tracker."""

from collections.abc import Callable, Mapping
from typing import Any

from pytorch_lightning.loggers import Logger


class RelayLogger(Logger):
    """Hands metrics to `send`, which must neither wait nor raise."""

    name = "relay"
    version = None

    def __init__(self, send: Callable[[Mapping[str, float]], None]) -> None:
        super().__init__()
        self._send = send

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self._send(metrics)

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """A tracker has a job's settings from its start."""
