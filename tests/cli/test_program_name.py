import sys

import pytest

from musexp.cli import program_name


@pytest.mark.parametrize(
    ("script", "started", "argv", "name"),
    [
        ("scripts/run", ["python", "-P", "-m", "musexp"], "musexp/__main__.py", ["scripts/run"]),
        ("", ["python", "venv/bin/musexp"], "venv/bin/musexp", ["venv/bin/musexp"]),
        ("", ["python", "-m", "musexp"], "musexp/__main__.py", ["python", "-m", "musexp"]),
    ],
)
def test_a_suggested_command_starts_as_this_one_did(monkeypatch, script, started, argv, name):
    monkeypatch.setenv("MUSEXP_PROGRAM", script)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sys, "orig_argv", [*started, "seed=1"])
    monkeypatch.setattr(sys, "argv", [argv, "seed=1"])
    assert program_name() == name
