"""A checked config as plain data, with every default filled in, for the record."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from musexp.config.schema import Config
from musexp.core.hashing import fingerprint
from musexp.core.prompts import Prompts
from musexp.core.settings import INCIDENTAL, Part, Settings
from musexp.core.source import Algorithm, source_digest

_PACKAGE = Path(__file__).parents[1]


def as_plain(value: Any, incidental: bool = True) -> Any:
    """Settings in the form that they are read from. Keys are named by their variables, so no secret is here."""
    match value:
        case Settings():
            kind = type(value)
            target = {"_target_": f"{kind.__module__}.{kind.__qualname__}"} if isinstance(value, Part) else {}
            names = [
                name for name, field in kind.model_fields.items() if incidental or INCIDENTAL not in field.metadata
            ]
            return target | {name: as_plain(getattr(value, name), incidental) for name in names}
        case Prompts():
            return value.path.stem if value.path.is_relative_to(_PACKAGE) else str(value.path)
        case Mapping():
            return {key: as_plain(item, incidental) for key, item in value.items()}
        case list() | tuple():
            return [as_plain(item, incidental) for item in value]
        case Path():
            return str(value)
    return value


def flat_settings(config: Config) -> dict[str, Any]:
    """Each setting that can change this run's result, by its dotted key."""
    settings = dict(_flatten(as_plain(config.in_effect(), incidental=False)))
    settings |= {
        "agent.max_pixels": config.agent.max_pixels,
        "agent.tools": list(config.agent.toolbox),
        "control.name": config.control.name if config.control else "none",
        "ablation.name": config.ablation.name if config.ablation else "none",
    }
    # A reused bank was built under its own settings, whatever these say.
    unused = ".build." if config.bank and not config.online else None
    return {
        key: value
        for key, value in sorted(settings.items())
        if not key.endswith(("._target_", ".applies_to", "benchmark.train_fraction")) and not (unused and unused in key)
    }


def code_digest(config: Config) -> str:
    """Names the source and prompts behind a run, which tells apart runs with equal settings."""
    return fingerprint(sorted(set(_code(config))))[:8]


def _flatten(plain: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in plain.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", value


def _code(value: Any) -> Iterator[str]:
    if isinstance(value, Prompts):
        yield value.digest
    if isinstance(value, Algorithm):
        yield source_digest(type(value).__module__)
    if isinstance(value, Settings | Mapping):
        for item in dict(value).values():
            yield from _code(item)
