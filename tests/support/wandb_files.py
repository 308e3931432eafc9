"""Reads back the runs that W&B wrote offline."""

import json
import struct
from dataclasses import dataclass
from pathlib import Path

from wandb.proto.wandb_internal_pb2 import Record

_BLOCK, _HEADER = 32768, 7
_FULL, _LAST = 1, 4


def _records(log):
    """A `.wandb` file is a LevelDB log of protocol buffers, after a header of its own."""
    place, pieces = _HEADER, b""
    while place + _HEADER <= len(log):
        if (left := _BLOCK - place % _BLOCK) < _HEADER:
            place += left
            continue
        _, length, kind = struct.unpack_from("<IHB", log, place)
        place += _HEADER + length
        pieces += log[place - length : place]
        if kind in (_FULL, _LAST):
            yield Record.FromString(pieces)
            pieces = b""


def _as_dict(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


@dataclass
class OfflineRun:
    folder: Path
    records: list

    def all(self, kind):
        return [getattr(record, kind) for record in self.records if record.WhichOneof("record_type") == kind]

    @property
    def info(self):
        return self.all("run")[-1]

    @property
    def config(self):
        return _as_dict(self.all("run")[0].config.update)

    @property
    def summary(self):
        return _as_dict(item for record in self.all("summary") for item in record.update)

    @property
    def history(self):
        return [_as_dict(record.item) for record in self.all("history")]

    def file(self, key):
        """The file of a logged table or image."""
        (path,) = [row[f"{key}.path"] for row in self.history if f"{key}.path" in row]
        return self.folder / "files" / path

    def table(self, key):
        content = json.loads(self.file(key).read_text())
        return [dict(zip(content["columns"], row, strict=True)) for row in content["data"]]

    def artifacts(self, kind):
        return [artifact for artifact in self.all("artifact") if artifact.type == kind]


def offline_runs(workspace, job_type="experiment"):
    logs = sorted(workspace.root.glob("wandb/offline-run-*/*.wandb"))
    runs = [OfflineRun(log.parent, list(_records(log.read_bytes()))) for log in logs]
    return [run for run in runs if run.info.job_type == job_type]
