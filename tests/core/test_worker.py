import asyncio
import os
import signal
import subprocess
import sys

import pytest

from musexp.core.worker import MEMORY_BYTES, Worker, WorkerError

JOBS = """
import os, sys, time

def run(job, value=None):
    if job == "print":
        print("not a reply")
    if job == "sleep":
        print("sleeping", file=sys.stderr, flush=True)
        time.sleep(value)
    if job == "power":
        9 ** 9 ** 9
    if job == "allocate":
        bytearray(value)
    if job == "raise":
        raise KeyError(value)
    if job == "exit":
        os._exit(value)
    return os.getpid() if job == "pid" else value
"""


@pytest.fixture
async def worker(tmp_path, monkeypatch):
    (tmp_path / "jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    worker = Worker("jobs:run", seconds=0.2)
    yield worker
    await worker.aclose()


async def test_concurrent_callers_get_their_own_results_from_one_reused_child(worker):
    child = await worker.call("pid")
    values = [*range(20), "两\nlines", "x" * 500_000, {"a": [None]}]
    assert await asyncio.gather(*(worker.call("print", value) for value in values)) == values
    assert await worker.call("pid") == child != os.getpid()


async def test_a_call_past_the_limit_is_killed_and_the_next_one_works(worker):
    slow, quick = await asyncio.gather(worker.call("power"), worker.call("echo", 1), return_exceptions=True)
    assert isinstance(slow, TimeoutError)
    assert quick == 1


async def test_neither_imports_nor_time_off_the_cpu_count(worker, tmp_path):
    (tmp_path / "jobs.py").write_text(JOBS + "while time.process_time() < 0.5: pass")
    assert await worker.call("sleep", 0.3) == 0.3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
async def test_memory_is_limited(worker):
    with pytest.raises(MemoryError):
        await worker.call("allocate", MEMORY_BYTES)
    assert await worker.call("echo", 1) == 1


async def test_an_exception_or_a_death_is_an_error_and_no_timeout(worker):
    with pytest.raises(WorkerError, match="KeyError: 'lost'"):
        await worker.call("raise", "lost")
    with pytest.raises(WorkerError, match="status 3"):
        await worker.call("exit", 3)
    assert await worker.call("echo", 1) == 1


async def test_a_cancelled_call_does_not_answer_the_next(worker):
    await worker.call("pid")
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(worker.call("sleep", 0.3), 0.05)
    assert await worker.call("echo", "next") == "next"


async def test_closing_ends_the_child(worker):
    child = await worker.call("pid")
    await worker.aclose()
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


def test_a_busy_child_ends_with_its_killed_parent(tmp_path):
    (tmp_path / "jobs.py").write_text(JOBS)
    program = "import asyncio, musexp.core.worker as w; asyncio.run(w.Worker('jobs:run').call('sleep', 300))"
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, stderr=subprocess.PIPE) as parent:
        assert parent.stderr.readline() == b"sleeping\n"
        parent.kill()
        # The child shares the pipe, which therefore closes only once both have gone.
        parent.communicate(timeout=120)
    assert parent.returncode == -signal.SIGKILL
