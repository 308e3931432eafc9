"""How word reaches a sweep's jobs on other machines: by files in its folder."""

from dataclasses import dataclass
from pathlib import Path

from musexp.core.errors import SweepStopped
from musexp.models.calls import Budget
from musexp.store.files import replace_file


@dataclass(frozen=True)
class Brake:
    sweep_folder: Path

    def hold_waiting_jobs(self, why: str) -> None:
        replace_file(self.sweep_folder / "stopped", why.encode())

    def halt_all_jobs(self) -> None:
        """Those that are running store their calls in flight, and start no more."""
        self.hold_waiting_jobs("The command was interrupted.")
        replace_file(self.sweep_folder / "interrupted", b"")

    @property
    def holds(self) -> bool:
        return (self.sweep_folder / "stopped").exists()

    @property
    def halts(self) -> bool:
        return (self.sweep_folder / "interrupted").exists()


@dataclass(frozen=True)
class BrakedBudget:
    """For a job that a signal to its command does not reach. It would go on paying beside the resumed command."""

    brake: Brake
    budget: Budget | None

    def admit(self) -> None:
        if self.brake.halts:
            raise SweepStopped("The command that started this job was interrupted.")
        if self.budget:
            self.budget.admit()

    def charge(self, usd: float | None) -> None:
        if self.budget:
            self.budget.charge(usd)
