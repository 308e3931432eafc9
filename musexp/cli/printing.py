"""What a command prints when its jobs have ended."""

from musexp.analysis.spec import ReportSpec
from musexp.runners.console import RESULTS, STATUS
from musexp.store.banks import SavedBank
from musexp.store.runs import Run
from musexp.store.sweeps import Sweep
from musexp.store.workspace import Workspace

_MOST_BANKS = 8
_ENTRIES_SHOWN = 4
_ENTRY_WIDTH = 200


def print_ending(sweep: Sweep, report: ReportSpec) -> None:
    workspace = Workspace(sweep.folder.parents[1])
    runs = [Run.open(workspace.runs / run_id) for run_id in dict.fromkeys(job.run for job in sweep.jobs if job.run)]
    bank_ids = list(dict.fromkeys(bank_id for run in runs for bank_id in run.results.banks))
    for bank_id in bank_ids[:_MOST_BANKS]:
        if (workspace.banks / bank_id).exists():
            _print_bank(SavedBank.open(workspace.banks / bank_id))
    for run in runs:
        _print_run(run)
    _print_failures(sweep)


def _print_bank(bank: SavedBank) -> None:
    RESULTS.print(f"\nBank {bank.manifest.id} ({bank.manifest.method}) holds {bank.manifest.size} entries.")
    distinct = {entry.text: entry for entry in bank.entries(with_keys=False)}
    for entry in list(distinct.values())[:_ENTRIES_SHOWN]:
        text = " ".join("".join(filter(str.isprintable, word)) for word in entry.text.split())
        RESULTS.print(f"  [{entry.kind}] {text[:_ENTRY_WIDTH]}", soft_wrap=True)


def _print_run(run: Run) -> None:
    results = run.results
    RESULTS.print(f"\n{results.benchmark}, {results.agent}, memory={results.memory}: {results.status}")
    if results.accuracy is not None and results.interval:
        low, high = results.interval
        label = ", using test labels" if results.uses_test_labels else ""
        RESULTS.print(f"  accuracy {results.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}){label}", style="bold")
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in results.outcomes.items() if count)
    RESULTS.print(f"  {results.n} problems: {outcomes}; {results.advised:.0%} advised")
    cost = "" if results.usd is None else f"; ${results.usd:.2f} in all"
    RESULTS.print(f"  calls: {results.calls.made} made, {results.calls.cached} from the store{cost}")
    RESULTS.print(f"  {run.folder}", soft_wrap=True)


def _print_failures(sweep: Sweep) -> None:
    jobs = sweep.jobs
    for job in jobs:
        if job.error:
            where = f" in the job {' '.join(job.varied)}" if job.varied else ""
            STATUS.print(f"Error{where}: {job.error}", style="red", soft_wrap=True)
    if waiting := sum(job.status == "waiting" for job in jobs):
        STATUS.print(f"{waiting} of {len(jobs)} jobs did not run.", style="red")
    if any(job.status == "incomplete" for job in jobs):
        STATUS.print(f"Finished calls are stored. To resume:\n  {sweep.plan.command}", soft_wrap=True)
