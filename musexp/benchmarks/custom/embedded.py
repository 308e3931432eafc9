"""Moves the images that a file embeds into one file on disk, so that none stays in memory."""

import base64
import binascii
import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

from musexp.benchmarks.cells import as_collection, as_written, is_empty, without_gaps
from musexp.benchmarks.custom.layout import Row
from musexp.benchmarks.packed import PackedPicture
from musexp.core.picture import EncodedPicture
from musexp.store.files import draft_of, replace_file

BASE64 = re.compile(r"(?:data:[\w/.+-]*;base64,|(?=[A-Za-z0-9+/=\s]{65}))(?=[^.]*$)")
"""Matches up to the data. As in VLMEvalKit, 64 characters or fewer are never an image."""


class Embedded:
    """The converted copy of one version of a file. Its rows list `images` as paths or as `[offset, length]`."""

    def __init__(self, stem: Path) -> None:
        self._rows, self._images = stem.with_suffix(".json"), stem.with_suffix(".images")

    def rows(self, source: Iterable[Row]) -> list[Row]:
        """Reads `source` only if there is no copy yet. A file that embeds nothing is not copied."""
        if self._rows.exists() and self._images.exists():
            return [Row(**row) for row in json.loads(self._rows.read_bytes())]
        with draft_of(self._images) as draft:
            with draft.open("wb") as images:
                rows = [_unpack(row, images) for row in source]
            if draft.stat().st_size:
                draft.replace(self._images)
                replace_file(self._rows, json.dumps([asdict(row) for row in rows]).encode())
        return rows

    def picture(self, offset: int, length: int, name: str) -> EncodedPicture:
        return PackedPicture(self._images, offset, length, name)


def _unpack(row: Row, images: BinaryIO) -> Row:
    others = {role: cell for role, cell in row.cells.items() if not role.startswith("image")}
    try:
        # Going through JSON now makes the first load give the same as those from the copy.
        cells = json.loads(json.dumps(others, default=as_written))
        cells["images"] = [_locate(source, images) for source in _sources(row.cells)]
    except ValueError as error:
        return Row(row.place, fault=str(error))
    return Row(row.place, cells, row.fault)


def _sources(cells: dict[str, Any]) -> list[Any]:
    last = max((int(role[6:]) for role in cells if role[6:].isdigit()), default=0)
    numbered = without_gaps({str(n): cells.get(f"image_{n}") for n in range(1, last + 1)}, "image")
    if numbered and not is_empty(cells.get("images")):
        raise ValueError("both `image` and numbered image columns are filled; keep one of the two")
    cell = next((cell for cell in (numbered, cells.get("images"), cells.get("image_path")) if not is_empty(cell)), [])
    listed = as_collection(cell)
    if not isinstance(listed, list):
        return [cell]
    return without_gaps({str(number): source for number, source in enumerate(listed, 1)}, "image")


def _locate(source: Any, images: BinaryIO) -> str | list[int]:
    if isinstance(source, dict) and "bytes" in source:  # Hugging Face's Image feature
        source = source["bytes"] or source.get("path")
    if isinstance(source, str) and (prefix := BASE64.match(source)):
        try:
            source = base64.b64decode(source[prefix.end() :])
        except binascii.Error as error:
            raise ValueError("its base64 image is cut short; a spreadsheet does that to long cells") from error
    if isinstance(source, bytes):
        return [images.tell(), images.write(source)]
    return as_written(source)
