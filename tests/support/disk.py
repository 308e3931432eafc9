"""Looks at folders, and fills the disk."""

import json
import resource
from contextlib import contextmanager


def contents(folder):
    """The bytes of every file, hidden ones too, by its relative path."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit_json(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@contextmanager
def full_disk(room=0, filled=True):
    """The kernel cuts short and then refuses every write past `room` bytes of a file, as a full disk does.

    Unless `filled`, that starts when the function that this yields is called.
    """
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))

    try:
        if filled:
            fill()
        yield fill
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
