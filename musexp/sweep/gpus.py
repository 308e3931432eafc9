"""Divides a machine's GPUs among processes. Each sees only its own, so its models, tools and indexes all go there."""

import itertools
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from musexp.core.errors import ConfigError

_VISIBLE = "CUDA_VISIBLE_DEVICES"


def visible_gpus() -> list[str]:
    if _VISIBLE in os.environ:
        names = (name.strip() for name in os.environ[_VISIBLE].split(","))
        return list(itertools.takewhile(lambda name: name not in ("", "-1"), names))
    import torch

    return [str(number) for number in range(torch.cuda.device_count())]


def divide(gpus: Sequence[str], processes: int) -> tuple[str, ...]:
    """An equal share for each process. Without GPUs, every share is empty."""
    each = len(gpus) // processes
    if gpus and not each:
        raise ConfigError(f"{processes} processes cannot each have one of {len(gpus)} GPU(s). Ask for fewer.")
    return tuple(",".join(gpus[number * each : (number + 1) * each]) for number in range(processes))


def use_only(share: str) -> None:
    """To be called before anything in the process has used CUDA."""
    os.environ[_VISIBLE] = share


@cache
def claim(shares: tuple[str, ...], folder: Path) -> BaseFileLock:
    """Takes a free share for as long as this process lives, since a launcher gives a worker one job after another."""
    while True:
        for number, share in enumerate(shares):
            lease = FileLock(folder / str(number))
            with suppress(Timeout):
                lease.acquire(blocking=False)
                use_only(share)
                return lease
        time.sleep(0.1)  # The worker that this one replaces has not ended yet.
