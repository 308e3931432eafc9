"""Symbolic mathematics, in a process that is killed when its time is up."""

from typing import TYPE_CHECKING

from pydantic import PositiveFloat

from musexp.core.errors import CallFailed
from musexp.core.hashing import fingerprint
from musexp.core.worker import Worker, WorkerError
from musexp.tools.base import Desk, Observation
from musexp.tools.errors import BadCall
from musexp.tools.typed import Phrase, ToolArguments, TypedTool

if TYPE_CHECKING:
    # Only the worker imports SymPy. Naming the module here makes its source part of the tool's identity.
    import musexp.tools.algebra  # noqa: F401

_OBSERVE = "musexp.tools.algebra:observe"


class SolveMathEquation(TypedTool):
    name = "solve_math_equation"
    description = (
        "Solve equations or inequalities over the real numbers, or simplify an expression. Write formulas, not "
        "words: 'x^2 - 5x + 6 = 0', 'x + y = 3; x - y = 1', 'a*x = b for x', 'factor(x^2 - 1)', 'diff(sin(x), x)', "
        "'integrate(x^2, (x, 0, 1))', 'limit(sin(x)/x, x, 0)'."
    )

    seconds: PositiveFloat = 10.0
    """CPU time for one query."""

    class Arguments(ToolArguments):
        query: Phrase

    async def run(self, arguments: Arguments, desk: Desk) -> Observation:
        worker = desk.workbench.pool.get([_OBSERVE, self.seconds], lambda: Worker(_OBSERVE, self.seconds))

        async def solve() -> bytes:
            try:
                return (await worker.call(arguments.query)).encode()
            except (TimeoutError, MemoryError):
                return str(BadCall("That takes too much time or memory. Simplify it, or solve it in parts.")).encode()
            except WorkerError as error:
                raise CallFailed(f"{self.name} failed: {error}") from error

        # Running out of time is stored too, so that a replay on a faster machine sees the same episode.
        stored = await desk.workbench.results.obtain(fingerprint(self.identity(), arguments.query), solve)
        return Observation(stored.decode())
