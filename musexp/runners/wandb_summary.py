"""What a sweep's summary run holds. Only the child process of `wandb_process` imports this."""

import io
from typing import Any

import wandb
from PIL import Image

from musexp.analysis.comparison import compare
from musexp.analysis.figures import every_figure, render
from musexp.analysis.selection import select
from musexp.analysis.summary import comparison_table
from musexp.store.workspace import Workspace


def summary_of(workspace: Workspace, sweep_id: str) -> dict[str, Any]:
    selection = select(workspace, sweep=sweep_id)
    comparison = compare(selection.runs, selection.spec.baseline, missing=selection.missing)
    table = comparison_table(comparison)
    fields, *lines = table.data()
    figures = every_figure(selection.runs, selection.spec.baseline)
    return {
        "comparison": wandb.Table(fields, lines),
        "notes": wandb.Table(["note"], [[note] for note in table.notes]),
        **{f"figures/{name}": wandb.Image(Image.open(io.BytesIO(render(figure, "png")))) for name, figure in figures},
    }
