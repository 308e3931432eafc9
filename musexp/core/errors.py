"""Every failure that musexp expects, sorted by how far it reaches."""


class MusexpError(Exception):
    """Ends a run. The message gives the cause and the remedy, and is shown without a traceback."""


class ConfigError(MusexpError):
    """A setting is unknown, has a bad value or does not fit the others."""


class DataError(MusexpError):
    """Problems, images or a split cannot be used as they are."""


class StoreError(MusexpError):
    """Something in a workspace is missing, damaged or too new."""


class BuildError(MusexpError):
    """A bank cannot be published, as too much of its training data failed."""


class SweepStopped(MusexpError):
    """Ends every job of a command, since the next would fail in the same way."""


class ModelUnavailable(SweepStopped):
    """A bad key, an unknown model, exhausted quota or a server that stays down."""


class BudgetSpent(SweepStopped):
    """The command's new calls have reached `budget.calls` or `budget.usd`."""


class WriteFailed(SweepStopped, StoreError):
    """The disk takes no more, so any further call would be paid for and lost."""


class CallFailed(Exception):
    """One call failed after its retries. Its problem is `errored`, and the next run tries it again."""


class MalformedReply(Exception):
    """No attempt gave a reply of the form asked for. The item is counted and skipped."""


class Interrupted(BaseException):
    """The process received SIGINT or SIGTERM."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.signal_number = signal_number
