"""Writing files so that a reader sees all of one or none of it."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from musexp.core.errors import WriteFailed

_NO_HARD_LINKS = (errno.EPERM, errno.ENOSYS, errno.EOPNOTSUPP)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Makes the folder of `path`, and turns the disk's refusals into `WriteFailed`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise WriteFailed(
            f"Cannot write {path}: {error.strerror}. Once that is mended, run the same command again."
        ) from error


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`, to fill and then move there. Whatever is left under it is removed."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    with writing(path):
        try:
            yield draft
        finally:
            if draft.is_dir():
                shutil.rmtree(draft)
            elif draft.exists():
                draft.unlink()


@contextmanager
def open_durably(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which is on the disk when the block ends."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def write_durably(path: Path, data: bytes) -> None:
    with open_durably(path) as file:
        file.write(data)


def replace_file(path: Path, data: bytes) -> None:
    """The last writer wins."""
    with draft_of(path) as draft:
        write_durably(draft, data)
        draft.replace(path)


def create_file(path: Path, data: bytes) -> None:
    """The first writer wins. A hard link, unlike a rename, never replaces its target, on NFS too."""
    with draft_of(path) as draft:
        draft.write_bytes(data)
        try:
            path.hardlink_to(draft)
        except FileExistsError:
            return
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            # On a mounted bucket or a Windows share, only writers of the same instant can replace each other.
            if not path.exists():
                draft.replace(path)
