"""musexp owns signals: left to itself, Lightning answers SIGTERM in a test pass by exiting with 0."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from musexp.core.errors import Interrupted


@contextmanager
def interruptible() -> Iterator[None]:
    """Within this, SIGINT and SIGTERM raise `Interrupted`. Only the main thread can receive them."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        raise Interrupted(number)

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
