"""A bank on disk: `manifest.json`, `entries.jsonl`, and one array of vectors for each view."""

import errno
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from musexp.core.advice import Entry
from musexp.core.hashing import digest
from musexp.core.record import Record
from musexp.core.usage import Loss, Usage
from musexp.store.files import draft_of, write_durably
from musexp.store.formats import as_json, damaged, read_inside, read_versioned

FORMAT = 1


class Manifest(Record):
    format: int = FORMAT
    id: str
    method: str
    learner: str
    """The class that built it, which tells what kind of entries it holds."""
    recipe: dict[str, JsonValue]
    """All that the id is a hash of."""
    sources: dict[str, tuple[str, ...]]
    """For each training problem's uid, the marks by which an overlap with a test set is found."""
    notes: dict[str, JsonValue] = {}
    """What the method keeps beside its entries."""
    usage: tuple[Usage, ...] = ()
    malformed: dict[str, Loss] = {}
    versions: dict[str, str] = {}
    size: int = 0
    views: tuple[str, ...] = ()
    digests: dict[str, str] = {}


@dataclass(frozen=True)
class SavedBank:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> "SavedBank":
        return cls(folder, read_versioned(Manifest, folder, "manifest.json", FORMAT))

    @classmethod
    def publish(cls, folder: Path, manifest: Manifest, entries: Sequence[Entry]) -> "SavedBank":
        """Returns the bank that stands, which is another writer's if that one was first."""
        views = sorted({view for entry in entries for view in entry.keys})
        lines = [json.dumps({**vars(entry), "keys": sorted(entry.keys)}) + "\n" for entry in entries]
        with draft_of(folder) as draft:
            draft.mkdir()

            def write(name: str, data: bytes) -> str:
                write_durably(draft / name, data)
                return digest(data)

            digests = {"entries.jsonl": write("entries.jsonl", "".join(lines).encode())}
            for number, view in enumerate(views):
                array = io.BytesIO()
                np.save(array, np.stack([entry.keys[view] for entry in entries if view in entry.keys]))
                digests[_array_name(number)] = write(_array_name(number), array.getvalue())
            filled = manifest.model_copy(update={"size": len(entries), "views": tuple(views), "digests": digests})
            write("manifest.json", as_json(filled))
            try:
                draft.rename(folder)
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise
        return cls.open(folder)

    def entries(self, with_keys: bool = True) -> list[Entry]:
        try:
            rows = [json.loads(line) for line in self._read("entries.jsonl").splitlines()]
            vectors = {
                view: iter(np.load(io.BytesIO(self._read(_array_name(number))), allow_pickle=False))
                for number, view in enumerate(self.manifest.views if with_keys else ())
            }
            for row in rows:
                row["sources"] = tuple(row["sources"])
                row["keys"] = {view: next(vectors[view]) for view in row["keys"] if with_keys}
            return [Entry(**row) for row in rows]
        except (ValueError, KeyError, TypeError, StopIteration) as error:
            raise damaged(self.folder / "entries.jsonl", repr(error)) from error

    def _read(self, name: str) -> bytes:
        data = read_inside(self.folder, name)
        if digest(data) != self.manifest.digests.get(name):
            raise damaged(self.folder / name, "it is not the file that the manifest describes")
        return data


def _array_name(view_number: int) -> str:
    return f"vectors-{view_number}.npy"
