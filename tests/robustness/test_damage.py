"""A full disk, and a workspace that has been harmed between commands."""

import shutil

import pytest

from tests.robustness.harness import findings, has_bank, lively
from tests.support.disk import contents, edit_json, full_disk

MUSE = ("memory=muse", "concurrency=2")


@pytest.mark.parametrize(
    ("phase", "room", "widths"),
    [("start", 16, "1"), ("start", 2000, "1"), ("build", 16, "1,2"), ("test", 16, "1"), ("test", 2000, "1,2")],
)
def test_a_full_disk_is_named_and_loses_only_the_calls_in_flight(musexp, server, root, phase, room, widths):
    """With room for small files only, calls are still stored, and a larger file is the first to fail."""
    sweep = ("-m", *MUSE, f"memory.retrieval.width={widths}")
    whole = musexp(*sweep, workspace="whole")
    server.requests.clear()
    with full_disk(room, filled=phase == "start") as fill:

        def script(body):
            if has_bank(root) or (phase == "build" and len(server.requests) > 4):
                fill()
            return lively(body)

        server.script = script
        status, output = musexp.bare(*musexp.arguments(*sweep))
    server.script = lively
    assert status == 1
    assert "File too large" in output
    assert "run the same command again" in output
    assert "Traceback" not in output
    assert not list(root.rglob("*.draft"))

    musexp(*sweep)
    assert len(server.requests) - len(whole.requests) <= 2
    assert findings(root) == findings(whole.workspace.root)


def test_a_damaged_call_is_reported_and_only_it_is_made_again(musexp, root):
    musexp("agent=cot")
    before = findings(root)
    call = next(root.glob("calls/*/loose/*"))
    call.write_bytes(call.read_bytes().replace(b"Answer", b"Ansver"))
    again = musexp("agent=cot")
    assert f"{call.name} in {call.parents[1]} is damaged" in again.output
    assert len(again.requests) == 1
    assert findings(root) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda bank: (bank / "entries.jsonl").write_text(""),
        lambda bank: (bank / "vectors-0.npy").unlink(),
        lambda bank: [path.unlink() for path in bank.iterdir()],
    ],
    ids=["no entries", "no vectors", "an empty folder"],
)
def test_a_damaged_bank_fails_the_run_and_once_removed_is_rebuilt_for_nothing(musexp, root, damage):
    bank = musexp(*MUSE).bank.folder
    before = findings(root)
    damage(bank)
    refused = musexp(*MUSE, "memory.retrieval.width=1", fails=True)
    assert str(bank) in refused.output
    assert "remove" in refused.output.lower()
    assert not refused.requests and not refused.runs

    shutil.rmtree(bank)
    assert not musexp(*MUSE).requests
    assert findings(root) == before


def test_damaged_runs_and_sweeps_do_not_fail_the_rerun(musexp, root):
    sweep = ("-m", "agent=cot", "seed=0,1")
    cut, torn = (run.folder for run in musexp(*sweep).runs)
    before = findings(root)
    (cut / "results.json").write_text('{"format": 1, "id"')
    (torn / "predictions.jsonl").write_text("")
    next(root.glob("sweeps/*/sweep.json")).write_text("")

    status, output = musexp.bare(*musexp.arguments(*sweep, "budget.calls=0"))
    assert (status, output.count("is damaged, so it is written again")) == (0, 2)
    assert findings(root) == before


@pytest.mark.parametrize("pattern", ["banks/*/manifest.json", "runs/*/results.json"])
def test_what_a_later_release_wrote_is_refused_and_left_as_it_is(musexp, root, pattern):
    musexp(*MUSE)
    newer = next(root.glob(pattern))
    edit_json(newer, format=2)
    before = contents(newer.parent)
    assert f"{newer} has format 2" in musexp(*MUSE, fails=True).output
    assert contents(newer.parent) == before
