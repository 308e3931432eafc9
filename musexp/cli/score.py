"""`musexp score FILE`: the scorer, applied to replies that were made anywhere."""

from argparse import Namespace

from musexp.config.composer import Composer
from musexp.config.overrides import key_of
from musexp.config.schema import Config
from musexp.core.errors import ConfigError
from musexp.models.calls import Model, Switchboard
from musexp.pipeline.session import Session
from musexp.runners.console import RESULTS, STATUS
from musexp.scoring.replies import score_file
from musexp.scoring.scorer import Scorer

_SETTINGS = ("judge", "workspace", "seed", "concurrency")


def main(arguments: Namespace) -> int:
    for key in map(key_of, arguments.overrides):
        if key.partition(".")[0] not in _SETTINGS:
            raise ConfigError(f"{key} has no effect on scoring. musexp score takes: {', '.join(_SETTINGS)}.")
    config = Composer(arguments.config_dir).config(arguments.overrides)
    with Session() as session:
        scorer = Scorer(session.pool, _judge(config, session))
        summary = session.loop.run(score_file(arguments.file, arguments.benchmark, arguments.out, scorer))
    RESULTS.print(str(summary), soft_wrap=True)
    if not summary.complete:
        STATUS.print(f"Some rows have no verdict. To try them again:\n  {arguments.command_line}", soft_wrap=True)
    return 0 if summary.complete else 1


def _judge(config: Config, session: Session) -> Model | None:
    if config.judge is None:
        return None
    switchboard = Switchboard(session.workspace(config.workspace).calls, config.concurrency)
    return Model(config.judge, config.judge.connect(session.pool), switchboard, seed=config.seed, role="judge")
