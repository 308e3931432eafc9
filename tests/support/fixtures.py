from pathlib import Path

import pytest

from musexp.store.workspace import Workspace
from tests.support.command import CommandLine
from tests.support.server import ScriptedServer

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def real_data():
    """Real benchmark rows, which lie beside the checkout because their terms keep them out of it."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"real benchmark rows are not at {folder}")
    return folder


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def musexp(tmp_path, server, capsys):
    return CommandLine(tmp_path, server, capsys)
