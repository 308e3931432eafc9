import nbformat
import pytest
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

from tests.support.fixtures import ROOT
from tests.support.server import text_of

SHOWN = {"comparing_methods": "placebo", "figures": "<Figure", "inspecting_a_bank": "under question: Next time,"}
"""For each notebook, something that its outputs hold."""


def read(name):
    return nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)


def reviewing_in_words(body):
    replies = {"words: Score:": "Score: 8", "words: Next time,": "Next time, zoom in first."}
    return next((reply for demand, reply in replies.items() if demand in text_of(body)), None)


@pytest.fixture(scope="module")
def kernel():
    """One for all notebooks, since importing Lightning takes longer than running them."""
    manager = AsyncKernelManager()
    yield manager
    if manager.has_kernel:
        run_sync(manager.shutdown_kernel)(now=True)


def test_the_notebooks_are_stored_without_outputs():
    assert {path.stem for path in (ROOT / "notebooks").glob("*.ipynb")} == set(SHOWN)
    cells = [cell for name in SHOWN for cell in read(name).cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)


@pytest.mark.parametrize("name", SHOWN)
def test_a_notebook_runs_against_the_scripted_server(musexp, server, kernel, tmp_path, name):
    server.script = reviewing_in_words
    notebook = read(name)
    (parameters,) = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
    parameters.source = f"%reset -f\n%cd -q {tmp_path}\n{parameters.source}\nSETUP += {musexp.arguments()!r}"

    client = NotebookClient(notebook, km=kernel)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert SHOWN[name] in "".join(each.get("text") or each.get("data", {}).get("text/plain", "") for each in outputs)
    assert server.requests
