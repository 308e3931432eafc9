"""Writing files so that a reader sees all of one or none of it."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from musexp.core.errors import StoreError


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`, to fill and then move there. Whatever is left under it is removed."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
    except OSError as error:
        raise StoreError(
            f"Cannot write {path}: {error.strerror}. Once that is mended, run the same command again."
        ) from error
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        elif draft.exists():
            draft.unlink()


def write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def replace_file(path: Path, data: bytes, durably: bool = True) -> None:
    """The last writer wins."""
    with draft_of(path) as draft:
        (write_durably if durably else Path.write_bytes)(draft, data)
        draft.replace(path)


def create_file(path: Path, data: bytes) -> None:
    """The first writer wins. A hard link, unlike a rename, never replaces its target, on NFS too."""
    with draft_of(path) as draft:
        draft.write_bytes(data)
        try:
            path.hardlink_to(draft)
        except FileExistsError:
            return
