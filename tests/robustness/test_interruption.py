"""Signals, kills and other processes."""

import json
import os
import shlex
import signal
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from musexp.cli import main
from musexp.core.errors import Interrupted
from musexp.runners.signals import interruptible
from musexp.store.runs import list_runs
from musexp.store.workspace import Workspace
from scripts.kill_and_resume import kills
from tests.robustness.harness import Command, findings, has_bank, stalling

MUSE = ("memory=muse", "concurrency=2")


@pytest.mark.parametrize("phase", ["build", "test"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_signal_ends_the_command_at_once_and_its_last_line_resumes_it(musexp, server, spawn, root, number, phase):
    def in_phase():
        return has_bank(root) if phase == "test" else len(server.requests) > 4

    with stalling(server, in_phase) as held, spawn("-m", *MUSE, "memory.retrieval.width=1,2") as command:
        command.run_until(lambda: len(held) == 2)
        command.send(number)
        assert command.status(within=10) == 128 + number
    assert "Traceback" not in command.output
    assert has_bank(root) == (phase == "test")
    assert not [run for run in list_runs(Workspace(root)) if run.results.status == "complete"]

    answered = [body for body in server.requests if body not in held]
    server.requests.clear()
    program, *typed = shlex.split(command.output.splitlines()[-1])
    assert (program, musexp.bare(*typed)[0]) == ("musexp", 0)
    assert not [body for body in server.requests if body in answered]


@pytest.mark.parametrize("on_path", [True, False])
def test_the_command_to_resume_starts_the_same_musexp(musexp, monkeypatch, capsys, on_path):
    typed = musexp.arguments("agent=cot", "budget.calls=0")
    started = [sys.executable, "-P", "-m", "musexp"]
    monkeypatch.setattr(sys, "orig_argv", [*started, *typed])
    monkeypatch.setattr(sys, "argv", ["musexp/__main__.py", *typed])
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent) if on_path else os.defpath)
    assert main() == 1
    assert shlex.split(capsys.readouterr().err.splitlines()[-1]) == [*(["musexp"] if on_path else started), *typed]


def deaf_to_signals(arguments):
    """musexp, with a library in it that swallows every exception."""
    import musexp.cli.run

    def stubborn(_):
        with interruptible():
            while True:
                with suppress(Interrupted):
                    print("Busy.", flush=True)
                    time.sleep(60)

    musexp.cli.run.main = stubborn
    return main(arguments)


def test_a_signal_ends_even_a_command_that_will_not_tidy_up(tmp_path):
    with Command(["seed=3"], tmp_path / "log", deaf_to_signals) as command:
        command.run_until(lambda: "Busy." in command.output)
        command.send(signal.SIGTERM)
        assert command.status(within=15) == 128 + signal.SIGTERM
    assert command.output.endswith("To resume:\n  musexp seed=3\n")


def test_a_program_gets_its_own_signal_handlers_back():
    earlier = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    with pytest.raises(Interrupted), interruptible():
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(5)
    assert [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)] == earlier


def test_a_killed_run_resumes_to_the_same_results_and_repeats_only_calls_in_flight(tmp_path):
    ended = list(kills("muse", ["build", "publish", "test"], tmp_path))
    assert [kill.survived for kill in ended] == [True] * 3, ended


def test_a_job_waits_for_the_builder_of_its_bank_and_takes_over_if_that_dies(server, spawn, root):
    with ExitStack() as running:
        with stalling(server, lambda: True) as held:
            builder = running.enter_context(spawn(*MUSE))
            builder.run_until(lambda: len(held) == 2)
            waiter, impatient = (running.enter_context(spawn(*MUSE)) for _ in range(2))
            waiter.run_until(lambda: all("Waiting for another job" in each.output for each in (waiter, impatient)))
            impatient.send(signal.SIGINT)
            assert impatient.status(within=10) == 128 + signal.SIGINT
            assert len(held) == 2
        builder.send(signal.SIGKILL)
        assert waiter.status() == 0, waiter.output
    assert findings(root)


def test_four_processes_on_one_workspace_build_each_bank_once(musexp, server, spawn, root):
    sweep = ("-m", "memory=muse", "memory.retrieval.width=1,2")
    alone = musexp(*sweep, "seed=0,1", workspace="alone")
    questions = [each.question.splitlines()[0] for each in alone.runs[0].predictions]

    def build_requests():
        texts = [json.dumps(body) for body in server.requests]
        return sorted(text for text in texts if not any(question in text for question in questions))

    once = build_requests()
    server.requests.clear()
    with ExitStack() as running:
        commands = [running.enter_context(spawn(*sweep, f"seed={seeds}")) for seeds in ("0,1", "1,0") * 2]
        assert [command.status() for command in commands] == [0] * 4, [command.output for command in commands]
    assert not [command.output for command in commands if "damaged" in command.output]
    assert findings(root) == findings(alone.workspace.root)
    assert len(list(root.glob("banks/*"))) == 2
    assert once and build_requests() == once
