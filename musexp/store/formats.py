"""Reading files that may be someone else's, damaged or from a later release."""

from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import Field, PositiveInt, ValidationError

from musexp.core.errors import StoreError
from musexp.core.record import Record

R = TypeVar("R", bound=Record)

Id = Annotated[str, Field(pattern="^[0-9A-Za-z_-]{1,64}$")]
"""The id of a bank or run, which readers join to a path."""


class TooNew(StoreError):
    """Written by a later release, so it is neither read nor replaced."""

    @classmethod
    def of(cls, path: Path, found: int, newest: int) -> "TooNew":
        return cls(f"{path} has format {found}, and this musexp reads up to {newest}. Upgrade musexp.")


class _Versioned(Record):
    format: PositiveInt


def read_inside(folder: Path, name: str) -> bytes:
    """A file of a bank, run or sweep. A link that leads out of the folder is refused."""
    path = folder / name
    try:
        if not path.is_file():
            raise StoreError(
                f"{folder} has no file {name}. If musexp made this folder, remove it and run that command again."
            )
        if not path.resolve().is_relative_to(folder.resolve()):
            raise StoreError(f"{path} leads outside its folder, so it is not read. Replace the link with a copy.")
        return path.read_bytes()
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.") from error


def read_versioned(kind: type[R], folder: Path, name: str, newest: int) -> R:
    """A JSON file with a `format` number."""
    content = read_inside(folder, name)
    try:
        if (found := _Versioned.model_validate_json(content).format) > newest:
            raise TooNew.of(folder / name, found, newest)
        return kind.model_validate_json(content)
    except ValidationError as error:
        raise damaged(folder / name, error) from error


def damaged(path: Path, cause: object) -> StoreError:
    if isinstance(cause, ValidationError):
        first = cause.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
    return StoreError(
        f"{path} is damaged ({cause}). Remove {path.parent} and run the command that made it again, "
        "which replays its stored calls. If it came from elsewhere, copy it again byte for byte."
    )


def as_json(record: Record) -> bytes:
    return record.model_dump_json(indent=2).encode() + b"\n"


def folders_with(parent: Path, name: str) -> list[Path]:
    """The published folders under `parent`; hidden ones are drafts."""
    return sorted(path.parent for path in parent.glob(f"*/{name}") if not path.parent.name.startswith("."))
