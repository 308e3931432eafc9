"""`musexp check OVERRIDES`: tries each configured model once, and says what to fix."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator

from musexp.config.composer import Composer
from musexp.config.jobs import JobSpec, expand
from musexp.config.overrides import key_of
from musexp.models.backbone import Backbone
from musexp.models.embedder import Embedder
from musexp.models.probe import Finding, probe, probe_embedder
from musexp.pipeline.session import Session
from musexp.runners.console import RESULTS


def main(arguments: Namespace) -> int:
    command = expand(Composer(arguments.config_dir), arguments.overrides, arguments.multirun)
    roles: dict[str, dict[str, Backbone | Embedder]] = defaultdict(dict)
    for job in command.jobs:
        for role, model in _models_of(job):
            roles[repr(model)][role] = model
    passed = [_check(each) for each in roles.values()]
    return 0 if all(passed) else 1


def _models_of(job: JobSpec) -> Iterator[tuple[str, Backbone | Embedder]]:
    """Those that the job would call, and those that were asked for though it would not."""
    config = job.config
    yield from config.roles.items()
    if config.reasoner:
        yield "reasoner", config.reasoner
    if config.memory.methods or any(key_of(text).partition(".")[0] == "embedder" for text in job.overrides):
        yield "embedder", config.embedder


def _check(roles: dict[str, Backbone | Embedder]) -> bool:
    """Tries the one model that fills these roles. Its session is its own, so local models never share memory."""
    model = next(iter(roles.values()))
    RESULTS.print(f"{', '.join(roles)}: {getattr(model, 'model', '')}".rstrip(": "), style="bold", soft_wrap=True)
    with Session() as session:
        if isinstance(model, Backbone):
            findings = session.loop.run(probe(model, model.connect(session.pool)))
        else:
            findings = session.loop.run(probe_embedder(model, session.pool))
    for finding in findings:
        _print(finding)
    return all(finding.ok for finding in findings)


def _print(finding: Finding) -> None:
    verdict, style = ("FAILED", "red") if not finding.ok else ("doubt", "yellow") if finding.fix else ("ok", None)
    RESULTS.print(f"  {finding.tried:<8}{verdict:<8}{finding.fix}".rstrip(), style=style, soft_wrap=True)
