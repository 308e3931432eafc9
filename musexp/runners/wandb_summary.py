"""What a sweep's summary run holds. Only the child process of `wandb_process` imports this."""

import io
from typing import Any

import pandas as pd
import wandb

from musexp.analysis.comparison import compare
from musexp.analysis.selection import select
from musexp.analysis.summary import comparison_table
from musexp.store.workspace import Workspace


def summary_of(workspace: Workspace, sweep_id: str) -> dict[str, Any]:
    selection = select(workspace, sweep=sweep_id)
    comparison = compare(selection.runs, selection.spec.baseline, missing=selection.missing)
    table = comparison_table(comparison)
    return {
        "comparison": wandb.Table(dataframe=pd.read_csv(io.StringIO(table.csv()), dtype={"runs": str})),
        "notes": wandb.Table(["note"], [[note] for note in table.notes]),
    }
