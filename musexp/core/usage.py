"""What calls cost, and what they failed to give."""

from musexp.core.record import Record


class Usage(Record):
    """The distinct calls of one role in one phase. Tokens and dollars include the calls replayed from the store."""

    phase: str
    role: str
    model: str
    made: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = None
    """None where the backbone declares no price."""


class Loss(Record):
    """How many items of a stage were skipped because no reply had the right form."""

    skipped: int = 0
    of: int = 0
