"""What the jobs of one process share."""

import logging
from pathlib import Path
from typing import Self

from musexp.core.pool import Pool
from musexp.runners.loop import LoopThread
from musexp.store.workspace import Workspace

log = logging.getLogger(__name__)


class Session:
    """The event loop, and the models, data and banks that are already loaded."""

    def __init__(self) -> None:
        self.loop = LoopThread()
        self.pool = Pool()
        self._warned: set[str] = set()

    def workspace(self, root: Path) -> Workspace:
        return self.pool.get(["workspace", str(root)], lambda: Workspace(root))

    def warn_once(self, message: str) -> None:
        if message and message not in self._warned:
            self._warned.add(message)
            log.warning(message)

    def close(self) -> None:
        self.loop.cancel_all()
        self.loop.run(self.pool.aclose())
        self.loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
