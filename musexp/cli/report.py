"""`musexp report WORKSPACE --out DIR`: tables and figures from run records."""

from argparse import Namespace

from musexp.analysis.report import write_report
from musexp.analysis.selection import filter_runs, select
from musexp.analysis.settings import parse_filter
from musexp.runners.console import RESULTS
from musexp.store.workspace import Workspace

_TOO_LONG_TO_PRINT = ("categories", "cost")


def main(arguments: Namespace) -> int:
    workspace, where = Workspace(arguments.workspace.expanduser()), parse_filter(arguments.where)
    chosen = select(workspace, experiment=arguments.experiment, sweep=arguments.sweep, where=where)
    spec = chosen.spec
    if baseline := parse_filter(arguments.baseline or ()):
        filter_runs(chosen.runs, baseline)  # Refuses a baseline that no run matches.
        spec = spec.model_copy(update={"baseline": baseline})
    folder = arguments.out.expanduser()
    report = write_report(chosen.runs, folder, spec, missing=chosen.missing, published=arguments.published)
    for name, table in report.tables.items():
        if name not in _TOO_LONG_TO_PRINT:
            RESULTS.print(table)
    RESULTS.print(f"Tables (.md, .csv, .tex): {', '.join(report.tables)}")
    RESULTS.print(f"Figures (.pdf, .png): {', '.join(report.figures)}")
    RESULTS.print(f"All on one page: {report.page}", soft_wrap=True)
    return 0
