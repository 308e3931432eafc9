"""One budget for all the jobs and processes of a command."""

import json
import uuid
from pathlib import Path

from musexp.config.schema import BudgetLimits
from musexp.core.errors import BudgetSpent
from musexp.store.files import replace_file


class SharedBudget:
    """Each job keeps its own spend in a file of the sweep, and adds up the others' before a call."""

    def __init__(self, limits: BudgetLimits, folder: Path) -> None:
        self._limits = limits
        self._file = folder / f"{uuid.uuid4().hex}.json"
        self._calls, self._usd = 0, 0.0

    def admit(self) -> None:
        spends = [json.loads(path.read_bytes()) for path in self._file.parent.glob("*.json")]
        for unit, limit in self._limits:
            if limit is not None and sum(spend[unit] for spend in spends) >= limit:
                raise BudgetSpent(
                    f"budget.{unit}={limit} is spent. Every finished call is stored, so running the command again, "
                    "with this budget or a higher one, continues the work."
                )
        self._calls += 1
        self._save()

    def charge(self, usd: float) -> None:
        self._usd += usd
        self._save()

    def _save(self) -> None:
        replace_file(self._file, json.dumps({"calls": self._calls, "usd": self._usd}).encode(), durably=False)
