"""Kills a run with SIGKILL at seeded moments, runs it again, and compares it with one that was left alone.

    python -m scripts.kill_and_resume [--kills 20] [--seed 0]

The model is the tests' scripted server. The exit status is 1 if any result differs, or if a kill
makes more than `concurrency` calls be paid for twice.
"""

import argparse
import random
import signal
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from musexp.store.runs import list_runs
from musexp.store.workspace import Workspace
from tests.robustness.harness import Command, findings, lively
from tests.support.command import CommandLine
from tests.support.server import ScriptedServer

CONCURRENCY = 4
METHODS = ("muse", "dgmem")
PHASES = ("build", "publish", "test", "record", "start", "build", "embed", "build", "test", "build")


@dataclass(frozen=True)
class Kill:
    method: str
    phase: str
    calls_before: int
    calls_needed: int
    repeated: int
    same_results: bool

    @property
    def survived(self) -> bool:
        return self.same_results and 0 <= self.repeated <= CONCURRENCY


class Trial:
    """One method's run, which is first made undisturbed."""

    def __init__(self, method: str, folder: Path, server: ScriptedServer) -> None:
        self._method, self._server, self._musexp = method, server, CommandLine(folder, server, capsys=None)
        clean = folder / f"{method}-clean"
        self._forget_requests()
        self._finish(clean)
        self._expected, self._calls = findings(clean), len(server.requests)
        self._embeddings = len(server.embedding_requests)
        (run,) = list_runs(Workspace(clean))
        self._build_calls = sum(usage.made for usage in run.results.usage if usage.phase == "build")

    def kill_and_resume(self, phase: str, root: Path, rng: random.Random) -> Kill:
        server = self._server
        build, test = rng.randint(1, self._build_calls), rng.randint(self._build_calls + 1, self._calls)
        # Texts are batched by timing, so another run may need fewer requests for them.
        embed = rng.randint(1, 1 + self._embeddings // 4)
        reached = {
            "start": (root / "sweeps").exists,
            "build": lambda: len(server.requests) >= build,
            "embed": lambda: len(server.embedding_requests) >= embed,
            "publish": (root / "banks").exists,
            "test": lambda: len(server.requests) >= test,
            "record": (root / "runs").exists,
        }[phase]
        self._forget_requests()
        with self._command(root) as doomed:
            doomed.run_until(reached)
            time.sleep(rng.uniform(0, 0.002))
            doomed.send(signal.SIGKILL)
            if doomed.status() != -signal.SIGKILL:
                raise RuntimeError(f"The run ended before it could be killed:\n{doomed.output}")
        before = len(server.requests)
        self._finish(root)
        repeated = len(server.requests) - self._calls
        return Kill(self._method, phase, before, self._calls, repeated, findings(root) == self._expected)

    def _command(self, root: Path) -> Command:
        typed = self._musexp.arguments(f"memory={self._method}", f"concurrency={CONCURRENCY}", workspace=root.name)
        return Command(typed, root.with_suffix(".log"))

    def _finish(self, root: Path) -> None:
        with self._command(root) as command:
            if command.status() != 0:
                raise RuntimeError(f"The run failed:\n{command.output}")

    def _forget_requests(self) -> None:
        self._server.requests.clear()
        self._server.embedding_requests.clear()


def kills(method: str, phases: Sequence[str], folder: Path, seed: int = 0) -> Iterator[Kill]:
    rng = random.Random(f"{seed} {method}")
    with ScriptedServer(lively) as server:
        trial = Trial(method, folder, server)
        for number, phase in enumerate(phases):
            yield trial.kill_and_resume(phase, folder / f"{method}-{number}", rng)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=20, help="shared among the methods")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    survived = []
    print(f"{'method':<8}{'phase':<9}{'calls made':<12}{'repeated':<10}results")
    with tempfile.TemporaryDirectory() as folder:
        for turn, method in enumerate(METHODS):
            phases = [PHASES[n // len(METHODS) % len(PHASES)] for n in range(turn, arguments.kills, len(METHODS))]
            for kill in kills(method, phases, Path(folder), arguments.seed):
                made, results = f"{kill.calls_before}/{kill.calls_needed}", "same" if kill.same_results else "DIFFER"
                print(f"{kill.method:<8}{kill.phase:<9}{made:<12}{kill.repeated:<10}{results}", flush=True)
                survived.append(kill.survived)
    print(f"Survived {sum(survived)} of {len(survived)} kills at concurrency={CONCURRENCY}.")
    return 0 if all(survived) else 1


if __name__ == "__main__":
    sys.exit(main())
