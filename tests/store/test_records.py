"""Banks, runs and sweeps on disk."""

import io
import json
import os
import shutil

import numpy as np
import pytest

from musexp.core.advice import Entry
from musexp.core.errors import StoreError, WriteFailed
from musexp.core.hashing import digest
from musexp.store.banks import SavedBank
from musexp.store.runs import Run, list_runs
from musexp.store.sweeps import Sweep, list_sweeps
from tests.support.disk import contents, edit_json, full_disk
from tests.support.records import AWKWARD, add_bank, add_run, add_sweep

EAST, NORTH = np.eye(2, dtype=np.float32)
ENTRIES = [
    Entry(kind="rule", text=f"{AWKWARD}\n\u2028é", sources=("a/1",), utility=0.1, keys={"../x": EAST, "task": NORTH}),
    Entry(kind="note", text="Unkeyed.", sources=(), data={"nested": {"list": [1, 2.5, None]}}),
    Entry(kind="rule", text="Third.", sources=("a/2", "b/1"), label="from a failure", keys={"task": EAST}),
]


def plain(entries):
    return [vars(entry) | {"keys": {view: key.tolist() for view, key in entry.keys.items()}} for entry in entries]


@pytest.fixture
def folders(workspace):
    run = add_run(workspace, [True, False])
    sweep = add_sweep(workspace, "20260101", {"seed=0": run})
    return {"bank": add_bank(workspace, ENTRIES).folder, "run": run.folder, "sweep": sweep.folder}


READERS = {
    "bank": lambda folder: SavedBank.open(folder).entries(),
    "run": lambda folder: Run.open(folder).predictions,
    "sweep": lambda folder: Sweep.open(folder).jobs,
}
VERSIONED = [("bank", "manifest.json"), ("run", "results.json"), ("sweep", "sweep.json"), ("sweep", "0/job.json")]
DIGESTED = [("bank", "entries.jsonl"), ("bank", "vectors-0.npy"), ("run", "predictions.jsonl")]


@pytest.mark.parametrize("entries", [ENTRIES, []])
def test_a_bank_comes_back_as_it_was_saved_wherever_it_is_moved(workspace, tmp_path, entries):
    moved = shutil.move(add_bank(workspace, entries, notes={"categories": ["a"]}).folder, tmp_path / "moved")
    bank = SavedBank.open(moved)
    assert plain(bank.entries()) == plain(entries)
    assert [entry.id for entry in bank.entries(with_keys=False)] == [entry.id for entry in entries]
    assert (bank.manifest.size, bank.manifest.notes) == (len(entries), {"categories": ["a"]})


def test_the_first_bank_to_be_published_stands(workspace):
    first = add_bank(workspace, ENTRIES)
    before = contents(workspace.root)
    assert SavedBank.publish(first.folder, first.manifest, ENTRIES[:1]) == first
    assert contents(workspace.root) == before


def test_a_full_disk_leaves_no_part_of_a_bank(workspace):
    long_notes = {"notes": "." * 5000}
    with full_disk(room=4000), pytest.raises(WriteFailed):
        add_bank(workspace, ENTRIES, notes=long_notes)
    assert not any(workspace.banks.iterdir())


@pytest.mark.parametrize(("kind", "name"), VERSIONED + DIGESTED)
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: b"[1]"])
def test_a_damaged_file_is_named_with_a_remedy(folders, kind, name, damage):
    path = folders[kind] / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(StoreError, match=f"{name} is damaged.*Remove"):
        READERS[kind](folders[kind])


@pytest.mark.parametrize(("kind", "name"), [*VERSIONED[:3], *DIGESTED])
@pytest.mark.parametrize("stand_in", [lambda path: None, os.mkfifo, lambda path: path.symlink_to(path)])
def test_a_file_that_is_missing_or_no_file_is_never_read_as_empty(folders, kind, name, stand_in):
    (folders[kind] / name).unlink()
    stand_in(folders[kind] / name)
    with pytest.raises(StoreError, match=f"has no file {name}"):
        READERS[kind](folders[kind])


@pytest.mark.parametrize(("kind", "name"), VERSIONED)
def test_a_newer_format_is_refused_whatever_else_has_changed(folders, kind, name):
    (folders[kind] / name).write_text('{"format": 2, "unheard_of": true}')
    with pytest.raises(StoreError, match=f"{name} has format 2.*Upgrade musexp"):
        READERS[kind](folders[kind])


@pytest.mark.parametrize(("kind", "name"), [*VERSIONED, *DIGESTED, ("sweep", "0")])
def test_a_link_out_of_the_folder_is_not_followed(folders, tmp_path, kind, name):
    (folders[kind] / name).symlink_to((folders[kind] / name).rename(tmp_path / "outside"))
    with pytest.raises(StoreError, match="leads outside its folder"):
        READERS[kind](folders[kind])


@pytest.mark.parametrize("kind", READERS)
def test_a_link_to_a_whole_folder_is_its_users_choice(folders, tmp_path, kind):
    (tmp_path / "link").symlink_to(folders[kind])
    assert READERS[kind](tmp_path / "link")


@pytest.mark.parametrize(
    ("kind", "name", "fields"),
    [
        ("bank", "manifest.json", {"id": "../other"}),
        ("run", "results.json", {"id": "/other"}),
        ("run", "results.json", {"banks": [".."]}),
        ("sweep", "0/job.json", {"run": "../../other"}),
    ],
)
def test_an_id_that_is_a_path_is_refused(folders, kind, name, fields):
    edit_json(folders[kind] / name, **fields)
    with pytest.raises(StoreError, match="is damaged"):
        READERS[kind](folders[kind])


@pytest.mark.parametrize("change", [{"notes": {"threshold": 0.9}}, {"sources": {}}, {"views": ["task", "../x"]}])
def test_a_manifest_may_be_laid_out_anew_but_not_changed(workspace, change):
    folder = add_bank(workspace, ENTRIES, notes={"threshold": 0.8, "tiny": 1e-7, "pair": [1, 2.0]}).folder
    edit_json(folder / "manifest.json")
    assert plain(READERS["bank"](folder)) == plain(ENTRIES)
    edit_json(folder / "manifest.json", **change)
    with pytest.raises(StoreError, match="has changed since it was written"):
        SavedBank.open(folder)


def npy(array):
    np.save(saved := io.BytesIO(), array)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("vectors-0.npy", npy(np.array([{}], object)), "allow_pickle"),
        ("vectors-0.npy", npy(np.eye(2, dtype=np.float32)), "1 finite float32"),
        ("vectors-0.npy", npy(np.full((1, 2), np.nan, np.float32)), "1 finite float32"),
        ("vectors-0.npy", npy(np.array([["text"]])), "1 finite float32"),
        ("vectors-0.npy", b"", "vectors-0.npy is damaged"),
        ("entries.jsonl", b'{"id": "a", "text": 7}\n', "entries.jsonl is damaged"),
    ],
    ids=["pickle", "extra row", "not a number", "text", "empty", "bad entry"],
)
def test_a_bank_made_elsewhere_is_checked_though_its_digests_agree(folders, name, data, words):
    manifest = folders["bank"] / "manifest.json"
    (folders["bank"] / name).write_bytes(data)
    edit_json(manifest, digests=json.loads(manifest.read_text())["digests"] | {name: digest(data)})
    with pytest.raises(StoreError, match=words):
        READERS["bank"](folders["bank"])


def test_a_run_is_rewritten_but_a_complete_one_never_as_incomplete(workspace):
    add_run(workspace, [True, "errored"])
    complete = add_run(workspace, [True, False])
    assert add_run(workspace, ["errored", "errored"]) == complete
    (listed,) = list_runs(workspace)
    assert [each.outcome for each in listed.predictions] == ["correct", "wrong"]


@pytest.mark.parametrize("outcomes", [[True, True], [True, "errored"]])
@pytest.mark.parametrize("name", ["results.json", "predictions.jsonl"])
def test_a_damaged_run_is_written_again_even_by_an_incomplete_one(workspace, caplog, name, outcomes):
    (add_run(workspace, [True, False]).folder / name).write_text("{")
    written = add_run(workspace, outcomes)
    assert Run.open(written.folder).predictions[1].outcome != "wrong"
    assert "is damaged, so it is written again" in caplog.text


def test_a_record_torn_between_its_files_is_not_trusted(workspace):
    earlier = add_run(workspace, [True, "errored"])
    # Only results.json, which goes last, is too long to be written.
    with full_disk(room=1000), pytest.raises(WriteFailed, match=r"results\.json"):
        add_run(workspace, [True, False])
    with pytest.raises(StoreError, match=r"not the file that results\.json describes"):
        READERS["run"](earlier.folder)
    assert len(READERS["run"](add_run(workspace, [True, False]).folder)) == 2


def test_a_run_that_is_resumed_while_it_is_read_is_not_called_damaged(workspace):
    opened = Run.open(add_run(workspace, [True, "errored"]).folder)
    add_run(workspace, [True, False])
    with pytest.raises(StoreError, match="rewritten by another command"):
        _ = opened.predictions


def test_a_first_record_that_was_cut_off_is_not_listed(workspace):
    with full_disk(room=1000), pytest.raises(WriteFailed, match=r"results\.json"):
        add_run(workspace, [True, False])
    assert list_runs(workspace) == []


def test_a_newer_run_is_not_overwritten(workspace):
    edit_json(add_run(workspace, [True]).folder / "results.json", format=2)
    before = contents(workspace.runs)
    with pytest.raises(StoreError, match="Upgrade musexp"):
        add_run(workspace, [False])
    assert contents(workspace.runs) == before


def test_a_job_that_never_ended_is_waiting(workspace):
    sweep = add_sweep(workspace, "20260101", {"seed=0": None, "seed=1": None})
    shutil.rmtree(sweep.folder / "1")
    (listed,) = list_sweeps(workspace)
    assert [job.status for job in listed.jobs] == ["failed", "waiting"]
