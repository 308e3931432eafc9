"""Immutable values by key, shared by many processes without a lock.

A new value is a loose file, published atomically. Loose files are gathered into packs, so that
a million values take about a thousand files. Every value carries a checksum.

    loose/<key>    checksum, value
    packs/<name>   a count, that many index rows, then the loose files' bytes
"""

import asyncio
import logging
import threading
import time
import uuid
import zlib
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

import numpy as np

from musexp.core.concurrency import SingleFlight
from musexp.core.errors import StoreError
from musexp.store.files import create_file, replace_file

log = logging.getLogger(__name__)

_ROW = np.dtype([("key", "S32"), ("start", "<u8"), ("length", "<u4")])
_COUNT_BYTES = 8
_CHECKSUM_BYTES = 4


class Shelf:
    """Keys are fingerprints. `get` and `put` block on the disk, and are safe on any thread."""

    def __init__(self, root: Path, pack_size: int = 1024) -> None:
        self.root = root
        self._pack_size = pack_size
        self._packs = _Packs(root / "packs")
        self._packing = threading.Lock()
        self._puts = 0
        self._damaged: set[str] = set()
        self._flights: SingleFlight[bytes] = SingleFlight()

    def get(self, key: str) -> bytes | None:
        if (value := self._packed(key)) is not None:
            return value
        loose = self._loose(key)
        # Packs are listed after the loose file is read: a packer may have just moved it, and a
        # packed value is always older than a loose one.
        if self._packs.refresh() and (value := self._packed(key)) is not None:
            return value
        return loose

    def put(self, key: str, value: bytes) -> bytes:
        """Stores a value unless the key has one, and returns the one that stands."""
        create_file(self.root / "loose" / key, _checksum(key, value) + value)
        standing = self.get(key)
        if standing is None:
            raise StoreError(f"{self.root} did not keep what was just written. Check its file system.")
        self._puts += 1
        if self._puts % (self._pack_size // 8 + 1) == 1:
            self._pack_if_crowded()
        return standing

    async def obtain(self, key: str, make: Callable[[], Awaitable[bytes]]) -> bytes:
        """The stored value, made and stored first if there is none. Concurrent callers share the work."""

        async def find_or_make() -> bytes:
            stored = await asyncio.to_thread(self.get, key)
            return await asyncio.to_thread(self.put, key, await make()) if stored is None else stored

        return await self._flights.run(key, find_or_make)

    def _packed(self, key: str) -> bytes | None:
        values = (self._verified(key, sealed) for sealed in self._packs.find(key))
        return next((value for value in values if value is not None), None)

    def _loose(self, key: str) -> bytes | None:
        path = self.root / "loose" / key
        try:
            value = self._verified(key, path.read_bytes())
        except FileNotFoundError:
            return None
        if value is None:
            path.unlink(missing_ok=True)
        return value

    def _verified(self, key: str, sealed: bytes) -> bytes | None:
        value = sealed[_CHECKSUM_BYTES:]
        if sealed[:_CHECKSUM_BYTES] == _checksum(key, value):
            return value
        if key not in self._damaged:
            self._damaged.add(key)
            log.warning("The stored item %s in %s is damaged, so it is made again.", key, self.root)
        return None

    def _pack_if_crowded(self) -> None:
        with self._packing:
            paths = list((self.root / "loose").glob("[0-9a-f]" * 32))
            if len(paths) < self._pack_size:
                return
            values = {path.name: self._loose(path.name) for path in paths}
            self._packs.refresh()
            self._packs.write(
                {
                    key: _checksum(key, value) + value
                    for key, value in values.items()
                    if value is not None and self._packed(key) is None
                }
            )
            for path in paths:
                if values[path.name] is not None:
                    path.unlink(missing_ok=True)


class _Packs:
    """One sorted index over every pack in a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._paths: list[Path] = []
        self._names: set[str] = set()
        self._rows = np.empty(0, _ROW)
        self._keys = np.empty(0, _ROW["key"])
        self._pack_of_row = np.empty(0, np.int32)

    def find(self, key: str) -> Iterator[bytes]:
        """Each copy of a key, the oldest first."""
        with self._lock:
            span = slice(*(self._keys.searchsorted(key.encode(), side) for side in ("left", "right")))
            places = sorted(
                (self._paths[pack], int(row["start"]), int(row["length"]))
                for pack, row in zip(self._pack_of_row[span], self._rows[span], strict=True)
            )
        for path, start, length in places:
            with path.open("rb") as file:
                file.seek(start)
                yield file.read(length)

    def refresh(self) -> bool:
        """Takes in the packs that have appeared, and says whether there are any packs."""
        names = {path.name for path in self._folder.glob("*.pack")}
        with self._lock:
            if fresh := [self._folder / name for name in names - self._names]:
                indexes = [_read_index(path) for path in fresh]
                packs = np.repeat(np.arange(len(fresh)) + len(self._paths), [len(index) for index in indexes])
                rows = np.concatenate([self._rows, *indexes])
                order = rows["key"].argsort(kind="stable")
                self._rows, self._pack_of_row = rows[order], np.concatenate([self._pack_of_row, packs])[order]
                self._keys = np.ascontiguousarray(self._rows["key"])
                self._paths += fresh
                self._names |= names
        return bool(names)

    def write(self, sealed: dict[str, bytes]) -> None:
        if not sealed:
            return
        index = np.empty(len(sealed), _ROW)
        index["key"], index["length"] = list(sealed), [len(value) for value in sealed.values()]
        index["start"] = _COUNT_BYTES + index.nbytes + index["length"].cumsum() - index["length"]
        data = b"".join([len(index).to_bytes(_COUNT_BYTES, "little"), index.tobytes(), *sealed.values()])
        replace_file(self._folder / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.pack", data)


def _read_index(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        count = int.from_bytes(file.read(_COUNT_BYTES), "little")
        if not 0 < count * _ROW.itemsize <= path.stat().st_size - _COUNT_BYTES:
            log.warning("The pack %s is damaged, so what it held is made again.", path)
            return np.empty(0, _ROW)
        return np.fromfile(file, _ROW, count)


def _checksum(key: str, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(_CHECKSUM_BYTES, "little")
