"""Runs a function that may never return, such as SymPy on a model's text, in a process that can be killed."""

import asyncio
import json
import os
import pkgutil
import queue
import resource
import signal
import sys
import threading
import traceback
from asyncio.subprocess import PIPE, Process
from collections.abc import Iterable
from typing import Any

MEMORY_BYTES = 2 * 1024**3
"""The most that a child may allocate. Only Linux enforces it."""


class WorkerError(RuntimeError):
    """The function raised an exception, or its process died for a reason other than a limit."""


class Worker:
    """Calls `"package.module:function"` in one child process, which starts on first use and is kept.

    Arguments and results travel as JSON. The limit is on the CPU time of each call, so neither a busy machine
    nor the module's imports count against it. It suits functions that compute, not those that wait.
    """

    def __init__(self, function: str, seconds: float = 5.0) -> None:
        self._function, self._seconds = function, seconds
        self._turn = asyncio.Lock()
        self._child: Process | None = None

    async def call(self, *arguments: Any) -> Any:
        """The function's result. Raises `TimeoutError` or `MemoryError` past a limit, or else `WorkerError`."""
        request = json.dumps(arguments).encode() + b"\n"
        async with self._turn:
            try:
                reply = await self._exchange(request)
            except BaseException:
                # After a cancelled call too: its late reply would be taken for the next one's.
                await self._stop()
                raise
        if "error" in reply:
            raise (MemoryError if reply["out_of_memory"] else WorkerError)(f"{self._function}: {reply['error']}")
        return reply["result"]

    async def aclose(self) -> None:
        async with self._turn:
            await self._stop()

    async def _exchange(self, request: bytes) -> dict[str, Any]:
        if self._child is None or self._child.returncode is not None:
            self._child = await self._start()
        assert self._child.stdin
        assert self._child.stdout
        self._child.stdin.write(request)
        line = await self._child.stdout.readline()
        if line.endswith(b"\n"):
            return json.loads(line)
        status = await self._child.wait()
        if status == -signal.SIGPROF:
            raise TimeoutError(f"{self._function} used more than {self._seconds:g} s of CPU time.")
        raise WorkerError(f"The process of {self._function} ended with status {status}.")

    async def _start(self) -> Process:
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__, self._function, str(self._seconds)),
            stdin=PIPE,
            stdout=PIPE,
            limit=MEMORY_BYTES,
            # A fixed hash seed, because SymPy's path to a result follows the order of sets.
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "0"},
            # Ctrl-C is for the parent to handle.
            start_new_session=True,
        )

    async def _stop(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            if child.returncode is None:
                child.kill()
            await child.communicate()


def _serve(function_name: str, seconds: float) -> None:
    """The child's side: one line of JSON out for each line in."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Whatever the function prints stays out of the replies.
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(os.fdopen(os.dup(sys.stdin.fileno())), requests), daemon=True).start()
    function = pkgutil.resolve_name(function_name)
    _limit_memory()
    while True:
        arguments = json.loads(requests.get())
        # Nothing handles SIGPROF, so the kernel ends the process even inside one long C call.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            reply = json.dumps({"result": function(*arguments)})
        except Exception as error:  # noqa: BLE001 - the parent raises it
            reply = json.dumps({"error": traceback.format_exc(), "out_of_memory": isinstance(error, MemoryError)})
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(reply, file=replies, flush=True)


def _listen(pipe: Iterable[str], requests: queue.SimpleQueue[str]) -> None:
    """Passes requests on until the pipe closes, which it does however the parent ends."""
    for line in pipe:
        requests.put(line)
    os._exit(0)


def _limit_memory() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux" and (soft == resource.RLIM_INFINITY or soft > MEMORY_BYTES):
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, hard))


if __name__ == "__main__":
    _serve(sys.argv[1], float(sys.argv[2]))
