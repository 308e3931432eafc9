"""One budget for all the jobs and processes of a command."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from musexp.config.schema import BudgetLimits
from musexp.core.errors import BudgetSpent
from musexp.store.files import writing

_LEDGER_BYTES = 80
_POLL_SECONDS = 0.002


class SharedBudget:
    """A ledger in `folder`, which jobs take turns to read and add to."""

    def __init__(self, limits: BudgetLimits, folder: Path) -> None:
        self._limits = limits
        self._ledger, self._lock = folder / "ledger.json", FileLock(folder / "lock")

    def admit(self) -> None:
        with self._spend() as spend:
            for unit, limit in self._limits:
                if limit is not None and spend[unit] >= limit:
                    raise BudgetSpent(
                        f"budget.{unit}={limit} is spent. Every finished call is stored, so running the command "
                        "again, with this budget or a higher one, continues the work."
                    )
            spend["calls"] += 1

    def charge(self, usd: float | None) -> None:
        if usd is not None:
            with self._spend() as spend:
                spend["usd"] += usd
        elif self._limits.usd is not None:
            raise BudgetSpent("budget.usd cannot be kept, as the server reports no token counts. Use budget.calls.")

    @contextmanager
    def _spend(self) -> Iterator[dict[str, float]]:
        with writing(self._ledger), self._lock.acquire(poll_interval=_POLL_SECONDS):
            self._ledger.touch()
            # Rewritten in place at one length: a kill cannot tear it, and NFS shows it afresh on every open.
            with self._ledger.open("r+b") as file:
                spend = json.loads(file.read() or '{"calls": 0, "usd": 0}')
                yield spend
                file.seek(0)
                file.write(json.dumps(spend).ljust(_LEDGER_BYTES).encode())


def budget_of(limits: BudgetLimits, folder: Path) -> SharedBudget | None:
    return None if limits == BudgetLimits() else SharedBudget(limits, folder)
