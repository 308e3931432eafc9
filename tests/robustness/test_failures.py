"""How far each failure of a provider reaches in a run."""

from tests.support.providers import QUICK_RETRIES, error
from tests.support.server import text_of

EVERY_PROBLEM = ("agent=cot", "split.train_fraction=0", *QUICK_RETRIES)


def test_each_failure_costs_only_its_problem_and_only_an_error_is_asked_again(musexp, server):
    replies = [
        lambda: error(400, "Not allowed.", code="content_policy_violation"),
        lambda: {"content": None, "refusal": "Answer: A is not for me to give."},
        lambda: error(400, "Too long.", code="context_length_exceeded"),
        lambda: {"content": "Answer: A, unless", "finish_reason": "length"},
        lambda: {"content": ""},
        lambda: error(500, "Out of memory."),
        lambda: "Answer: B",
        lambda: "Answer: A",
    ]

    def script(body):
        return next((reply() for n, reply in enumerate(replies) if f"shelf {n}?" in text_of(body)), "OK")

    server.script = script
    first = musexp(*EVERY_PROBLEM, fails=True)
    outcomes = ["unparsed", "unparsed", "truncated", "truncated", "unparsed", "errored", "wrong", "correct"]
    assert {each.id: each.outcome for each in first.run.predictions} == {f"p{n}": o for n, o in enumerate(outcomes)}
    assert (first.results.status, first.results.accuracy) == ("incomplete", 1 / 7)

    server.script = lambda _: "Answer: A"
    again = musexp(*EVERY_PROBLEM)
    assert (len(again.requests), again.results.accuracy) == (1, 2 / 8)


def test_exhausted_quota_stops_the_sweep_and_what_was_paid_for_is_kept(musexp, server):
    sweep = ("-m", *EVERY_PROBLEM, "seed=0,1,2", "concurrency=1")
    server.guard = lambda *_: error(429, type="insufficient_quota") if len(server.requests) >= 3 else None
    stopped = musexp(*sweep, fails=True)
    assert stopped.results.outcomes["errored"] == 5
    for words in ("has no quota left", "2 of 3 jobs did not run", "To resume"):
        assert words in stopped.output

    server.guard = None
    assert len(musexp(*sweep).requests) == 3 * 8 - 3
