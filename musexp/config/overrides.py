"""Reading overrides as people type them."""

from functools import cache

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from musexp.core.errors import ConfigError

_NAMES = ("workspace", "data_dir", "bank", "path", "file", "model", "weights", "revision")


def quoted(text: object) -> str:
    """A value that Hydra takes as it stands."""
    return QuotedString(str(text).replace("${", r"\${"), Quote.single).with_quotes()


@cache
def parse(text: str) -> Override:
    """A name or path stays text, even if it looks like a number or has characters that Hydra wants quoted."""
    key, equals, value = text.partition("=")
    is_name = key.lstrip("+").rpartition(".")[2] in _NAMES
    if equals and not value and (is_name or key == "experiment"):
        raise ConfigError(f"{key}= has no value. Is a shell variable unset?")
    try:
        override = OverridesParser.create().parse_override(text)
        if not (is_name and isinstance(override.value(), int | float)):
            return override
    except HydraException as error:
        if not equals:
            raise ConfigError(f"'{text}' is neither a command nor a KEY=VALUE override. See musexp --help.") from error
        if not is_name or value.startswith(("'", '"')):
            raise ConfigError(f"Cannot read the value of {key}. If it is text, quote it: \"{key}='...'\".") from error
    return parse(f"{key}={quoted(value)}")


def key_of(text: str) -> str:
    """What an override sets, whichever way it is spelled."""
    override = parse(text)
    return override.package or override.key_or_group


def choices_of(text: str) -> list[str]:
    """The override itself or, for a sweep such as `a=1,2`, one for each value."""
    override = parse(text)
    if not override.is_sweep_override():
        return [text]
    if not override.is_discrete_sweep():
        raise ConfigError(f"{text} is not a list of values. Sweep over a list, or over range(START,STOP).")
    return [f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()]
