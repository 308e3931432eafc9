"""Mirrors runs to Weights & Biases."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from musexp.runners.tracker import Tracker, Tracking
from musexp.store.runs import Run
from musexp.store.workspace import Workspace


class WandbTracker(Tracker):
    project: str = "musexp"
    entity: str | None = None
    mode: Literal["auto", "online", "offline"] = "auto"

    @contextmanager
    def track(
        self, workspace: Workspace, settings: Mapping[str, Any], name: str, group: str | None
    ) -> Iterator[Tracking]:
        import wandb
        from pytorch_lightning.loggers import WandbLogger

        run = wandb.init(
            project=self.project,
            entity=self.entity,
            name=name,
            group=group,
            config=dict(settings),
            dir=workspace.root,
            mode="online" if self.mode == "online" else "offline",
            reinit="create_new",
            settings=wandb.Settings(silent=True, console="off"),
        )
        try:
            yield _Tracking(run, [WandbLogger(experiment=run)])
        finally:
            run.finish()


@dataclass
class _Tracking:
    run: Any
    loggers: list[Any]

    def publish(self, run: Run) -> None:
        import wandb

        rows = [[each.id, each.outcome, each.extracted, each.gold] for each in run.predictions]
        self.run.log({"predictions": wandb.Table(["id", "outcome", "extracted", "gold"], rows)})
        self.run.summary.update({"accuracy": run.results.accuracy, "advised": run.results.advised})
