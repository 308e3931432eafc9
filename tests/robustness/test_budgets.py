import json
from contextlib import ExitStack
from pathlib import Path

from musexp.config.schema import BudgetLimits
from musexp.core.errors import BudgetSpent
from musexp.sweep.budget import SharedBudget
from tests.robustness.harness import Command, findings

PRICED = ("backbone.price.input=1000", "backbone.price.output=1000")


def test_a_budget_holds_across_a_sweep_and_raising_it_continues_the_work(musexp):
    sweep = ("-m", "agent=cot", "seed=0,1,2")
    whole = musexp(*sweep, workspace="whole")
    each = whole.runs[0].results.calls.made

    stopped = musexp(*sweep, f"budget.calls={each + 1}", fails=True)
    assert len(stopped.requests) == each + 1
    assert [run.results.status for run in stopped.runs] == ["complete", "incomplete"]
    assert stopped.runs[1].results.outcomes["errored"] == each - 1
    for words in (f"budget.calls={each + 1} is spent", "1 of 3 jobs did not run", "To resume"):
        assert words in stopped.output

    raised = musexp(*sweep, f"budget.calls={2 * each - 1}")
    assert len(raised.requests) == 2 * each - 1
    assert findings(raised.workspace.root) == findings(whole.workspace.root)


def test_dollars_stop_a_build_without_a_bank_and_the_rest_is_paid_once(musexp):
    typed = ("memory=muse", "concurrency=2", *PRICED)
    whole = musexp(*typed, workspace="whole")
    limit = sum(usage.usd for usage in whole.results.usage if usage.phase == "build") / 3
    dearest = max(len(json.dumps(body)) for body in whole.requests) / 4 / 1000

    stopped = musexp(*typed, f"budget.usd={limit:f}", fails=True)
    assert limit <= stopped.results.usd < limit + 2 * dearest
    assert (stopped.results.status, stopped.results.accuracy) == ("incomplete", None)
    assert not stopped.workspace.banks.exists()

    raised = musexp(*typed, "budget.usd=1000")
    assert len(stopped.requests) + len(raised.requests) == len(whole.requests)
    assert findings(raised.workspace.root) == findings(whole.workspace.root)


def spend_all(arguments):
    """Prints a mark for every call that the budget in a folder admits."""
    budget = SharedBudget(BudgetLimits(calls=300), Path(arguments[0]))
    try:
        while True:
            budget.admit()
            print("+", end="")
    except BudgetSpent:
        return 0


def test_processes_together_make_exactly_the_calls_of_their_budget(tmp_path):
    with ExitStack() as running:
        jobs = [running.enter_context(Command([tmp_path], tmp_path / f"{n}.log", spend_all)) for n in range(4)]
        assert [job.status() for job in jobs] == [0] * 4
    assert "".join(job.output for job in jobs) == "+" * 300
