"""`musexp check OVERRIDES`: tries each configured model once, and says what to fix."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field

from musexp.config.composer import Composer
from musexp.config.jobs import JobSpec, expand
from musexp.config.overrides import key_of
from musexp.config.schema import Config
from musexp.models.backbone import Backbone
from musexp.models.embedder import Embedder
from musexp.models.probe import Finding, probe, probe_embedder
from musexp.pipeline.session import Session
from musexp.runners.console import RESULTS


@dataclass
class _Candidate:
    """A model, and what all the command's jobs together ask of it."""

    model: Backbone | Embedder
    roles: list[str] = field(default_factory=list)
    unneeded: set[str] = field(default_factory=lambda: {"image", "tool"})


def main(arguments: Namespace) -> int:
    command = expand(Composer(arguments.config_dir), arguments.overrides, arguments.multirun)
    candidates: dict[str, _Candidate] = {}
    for job in command.jobs:
        for role, model in _models_of(job):
            candidate = candidates.setdefault(repr(model), _Candidate(model))
            candidate.roles.append(role)
            candidate.unneeded -= set(_needs(role, job.config))
    passed = [_check(candidate) for candidate in candidates.values()]
    return 0 if all(passed) else 1


def _models_of(job: JobSpec) -> Iterator[tuple[str, Backbone | Embedder]]:
    """Those that the job would call, and those that were asked for though it would not."""
    config = job.config
    yield from config.roles.items()
    if config.reasoner:
        yield "reasoner", config.reasoner
    if config.memory.methods or any(key_of(text).partition(".")[0] == "embedder" for text in job.overrides):
        yield "embedder", config.embedder


def _needs(role: str, config: Config) -> Iterator[str]:
    if role != "judge":
        yield "image"
    # A memory may offer its search as a tool, whatever the agent.
    if role == "solver" and (config.agent.toolbox or config.memory.methods):
        yield "tool"


def _check(candidate: _Candidate) -> bool:
    """Its session is its own, so local models never share memory."""
    model, roles = candidate.model, ", ".join(dict.fromkeys(candidate.roles))
    RESULTS.print(f"{roles}: {getattr(model, 'model', '')}".rstrip(": "), style="bold", soft_wrap=True)
    with Session() as session:
        if isinstance(model, Backbone):
            findings = session.loop.run(probe(model, model.connect(session.pool), candidate.unneeded))
        else:
            findings = session.loop.run(probe_embedder(model, session.pool))
    for finding in findings:
        _print(finding)
    return all(finding.ok for finding in findings)


def _print(finding: Finding) -> None:
    verdict, style = ("FAILED", "red") if not finding.ok else ("doubt", "yellow") if finding.fix else ("ok", None)
    RESULTS.print(f"  {finding.tried:<8}{verdict:<8}{finding.fix}".rstrip(), style=style, soft_wrap=True)
