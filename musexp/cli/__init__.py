"""The command line. Each verb is a module that is imported only when it is used, so that help comes at once."""

import os
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module

from musexp.cli.arguments import parse_arguments
from musexp.core.errors import Interrupted, MusexpError
from musexp.runners.console import STATUS, show_log
from musexp.runners.signals import interruptible


def main(argv: Sequence[str] | None = None) -> int:
    typed = list(sys.argv[1:] if argv is None else argv)
    verb, arguments = parse_arguments(typed)
    arguments.command_line = shlex.join(["musexp", *typed])
    show_log()
    try:
        with interruptible():
            return import_module(f"musexp.cli.{verb}").main(arguments)
    except MusexpError as error:
        STATUS.print(f"Error: {error}", style="red", soft_wrap=True)
        return 1
    except Interrupted as interruption:
        STATUS.print(f"Interrupted. Finished calls are stored. To resume:\n  {arguments.command_line}", soft_wrap=True)
        sys.stdout.flush()
        # A local model may be deep in a batch, and a normal exit would wait for its thread.
        os._exit(128 + interruption.signal_number)
