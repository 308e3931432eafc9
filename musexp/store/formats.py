"""Reading files that may be someone else's, damaged or from a later release."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from musexp.core.errors import StoreError
from musexp.core.record import Record

R = TypeVar("R", bound=Record)


def read_inside(folder: Path, name: str) -> bytes:
    """A file of a bank, run or sweep. A link that leads out of the folder is refused."""
    path = folder / name
    if not path.resolve().is_relative_to(folder.resolve()):
        raise StoreError(f"{path} leads outside its folder, so it is not read. Replace the link with a copy.")
    try:
        return path.read_bytes()
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.") from error


def read_versioned(kind: type[R], folder: Path, name: str, newest: int) -> R:
    """A JSON file with a `format` number."""
    try:
        content = json.loads(read_inside(folder, name))
        if content["format"] > newest:
            raise StoreError(
                f"{folder / name} has format {content['format']}, and this musexp reads up to {newest}. Upgrade musexp."
            )
        return kind.model_validate(content)
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(folder / name, error) from error


def damaged(path: Path, cause: object) -> StoreError:
    if isinstance(cause, ValidationError):
        first = cause.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
    return StoreError(
        f"{path} is damaged ({cause}). Remove {path.parent} and run the command that made it again: "
        "its stored calls are replayed."
    )


def as_json(record: Record) -> bytes:
    return record.model_dump_json(indent=2).encode() + b"\n"


def folders_with(parent: Path, name: str) -> list[Path]:
    """The published folders under `parent`; hidden ones are drafts."""
    return sorted(path.parent for path in parent.glob(f"*/{name}") if not path.parent.name.startswith("."))
