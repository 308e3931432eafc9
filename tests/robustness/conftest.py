import itertools

import pytest

from tests.robustness.harness import Command, lively


@pytest.fixture
def server(server):
    server.script = lively
    return server


@pytest.fixture
def spawn(musexp):
    """Like `musexp`, but makes a process of its own."""
    numbers = itertools.count()
    return lambda *typed: Command(musexp.arguments(*typed), musexp.folder / f"{next(numbers)}.log")


@pytest.fixture
def root(musexp):
    return musexp.folder / "workspace"
