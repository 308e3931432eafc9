import base64
import io
import json
import re
from pathlib import Path

import datasets
import huggingface_hub
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st

from musexp.benchmarks.hrbench import HRBench
from musexp.benchmarks.mathvista import MathVista
from musexp.benchmarks.mme_realworld import MMERealWorld
from musexp.benchmarks.mmmu import MMMU, MMMUPro
from musexp.benchmarks.packed import PackedPicture
from musexp.benchmarks.tables import read_local
from musexp.benchmarks.vstar import VStar
from musexp.core.errors import DataError
from musexp.core.hashing import digest
from tests.support.benchmarks import hrbench_rows, mathvista_row, mme_row, mmmu_row, png, shades, write_table

STATUS = Path("/proc/self/status")


def resident_kilobytes():
    return int(re.search(r"VmRSS:\s*(\d+)", STATUS.read_text())[1])


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Stands in for the Hub, with `hub.rows` as every table."""

    def load_dataset(name, config, split, revision, keep_in_memory):
        load_dataset.asked.append((name, config, split, revision))
        file = write_table(tmp_path / "hub.parquet", load_dataset.rows)
        return datasets.Dataset.from_parquet(str(file), cache_dir=str(tmp_path / "hub"), keep_in_memory=keep_in_memory)

    load_dataset.asked = []
    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    monkeypatch.setattr(datasets, "get_dataset_config_names", lambda name, revision: ["Math"])
    return load_dataset


@pytest.mark.parametrize(
    ("benchmark", "rows", "asked"),
    [
        (MathVista(revision="abc"), [mathvista_row()], ("AI4Math/MathVista", None, "testmini", "abc")),
        (MMMU(hub_id="mirror/MMMU"), [mmmu_row()], ("mirror/MMMU", "Math", "validation", None)),
        (MMMUPro(variant="standard_4"), [mmmu_row()], ("MMMU/MMMU_Pro", "standard (4 options)", "test", None)),
        (MMERealWorld(), [mme_row()], ("yifanzhang114/MME-RealWorld-Lmms-eval", None, "train", None)),
        (HRBench(resolution="8k"), hrbench_rows(1), ("DreamMr/HR-Bench", "hrbench_version_split", "hrbench_8k", None)),
    ],
)
def test_the_hub_is_asked_for_the_table_that_the_settings_name(hub, tmp_path, benchmark, rows, asked):
    hub.rows = rows
    assert len(benchmark.load(tmp_path)) == len(rows)
    assert hub.asked == [asked]


def test_vstar_fetches_the_files_that_its_table_only_names(hub, tmp_path, monkeypatch):
    hub.rows = [{"image": "a.jpg", "text": "Left?\n(A) yes\n(B) no", "category": "c", "question_id": "0", "label": "A"}]
    (snapshot := tmp_path / "snapshot").mkdir()
    for name, content in {"test_questions.jsonl": json.dumps(hub.rows[0]).encode(), "a.jpg": png(7)}.items():
        (blob := tmp_path / f"blob{len(name)}").write_bytes(content)
        (snapshot / name).symlink_to(blob)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *_, **__: str(snapshot))
    assert [shades(problem) for problem in VStar().load(tmp_path / "cache")] == [[7]]


def test_a_hub_out_of_reach_is_a_message_with_a_remedy(monkeypatch, tmp_path):
    def unreachable(*_, **__):
        raise ConnectionError("No route.\nAnd more.")

    monkeypatch.setattr(datasets, "load_dataset", unreachable)
    with pytest.raises(DataError, match=r"AI4Math/MathVista .*: No route\. .* `path`"):
        MathVista().load(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("rows.csv", b"pid\n1\n", "benchmark=custom"),
        ("rows.parquet", b"version https://git-lfs.github.com/spec/v1\n", "Cannot read"),
        ("rows.jsonl", b'{"pid": ', "Cannot read"),
        ("rows.jsonl", b"", "Cannot read"),
    ],
)
def test_a_file_that_is_no_table_is_refused(load, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=cause):
        load(MathVista, path=tmp_path / name)


def test_a_folder_without_the_split_is_refused(load, tmp_path):
    (tmp_path / "copy").mkdir()
    with pytest.raises(DataError, match="Cannot read"):
        load(MathVista, path=tmp_path / "copy")
    write_table(tmp_path / "copy" / "data" / "test-00000-of-00001.parquet", [mathvista_row()])
    with pytest.raises(DataError, match="no split `testmini`, only test"):
        load(MathVista, path=tmp_path / "copy")


def test_an_edited_file_is_read_again(load):
    for answer in "34":
        assert load(MathVista, [mathvista_row(answer=answer)])[0].solution == answer


CELLS = [lambda data: {"bytes": data, "path": None}, bytes, lambda data: base64.b64encode(data).decode()]


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.skipif(not STATUS.exists(), reason="reads the resident size from Linux")
def test_pictures_take_no_memory_though_all_are_held_and_read(tmp_path, cell):
    files = [png(shade) + bytes(1_000_000) for shade in range(40)]
    file = write_table(tmp_path / "big.parquet", [{"image": cell(each)} for each in files])
    rows = read_local(file, None, "", tmp_path)
    assert rows[0].picture("image").size == (8, 6)
    pyarrow.default_memory_pool().release_unused()
    before = resident_kilobytes()
    pictures = [row.picture("image") for row in rows]
    assert [(picture.size, picture.digest) for picture in pictures] == [((8, 6), digest(each)) for each in files]
    assert resident_kilobytes() - before < 15_000


@pytest.mark.parametrize("cell", CELLS)
def test_each_row_keeps_its_own_picture_across_files_and_batches(tmp_path, monkeypatch, cell):
    monkeypatch.setattr(datasets.config, "MAX_SHARD_SIZE", 300)
    for part in range(3):
        shard = [{"image": cell(png(shade))} for shade in range(4 * part, 4 * part + 4)]
        write_table(tmp_path / "copy" / "data" / f"test-{part}.parquet", shard)
    rows = read_local(tmp_path / "copy", None, "test", tmp_path / "cache")
    assert len({row.table.file for row in rows}) > 1
    assert [(row.position, row.picture("image").read()) for row in rows] == [(at, png(at)) for at in range(12)]


@given(st.binary(), st.booleans(), st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40))))
def test_any_stretch_of_a_packed_picture_reads_as_that_of_its_own_file(tmp_path_factory, data, in_base64, reads):
    packed, path = base64.b64encode(data) if in_base64 else data, tmp_path_factory.getbasetemp() / "packed"
    path.write_bytes(b"==" + packed + b"next")
    with PackedPicture(path, 2, len(packed), "", in_base64=in_base64).stream().detach() as file:
        assert file.seek(0, io.SEEK_END) == len(data)
        for start, count in reads:
            file.seek(start)
            assert (file.read(count), file.read()) == (data[start : start + count], data[start + count :])
