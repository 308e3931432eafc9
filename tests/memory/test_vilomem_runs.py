"""Whole runs in scripted worlds. Their accuracies test the method's logic, and are not results."""

import asyncio

import pytest

from tests.support.dgmem import case_of
from tests.support.server import schema_of, text_of
from tests.support.vilomem import Streams, pictured

VILOMEM = ("memory=vilomem", "agent=cot")
ONLINE = (*VILOMEM, "protocol=online", "split.train_fraction=0")


@pytest.fixture
def world(musexp):
    musexp.server.script = Streams()
    musexp.use_problems(pictured(8, ["clock", "map"]))
    return musexp


def test_each_ablation_withholds_its_stream_and_reuses_the_bank(world):
    full = world(*VILOMEM)
    assert (full.results.thresholds.keys(), full.results.uses_test_labels) == ({"logical", "visual"}, False)
    for ablation, shown in {"no_visual": ["THINK"], "no_logical": ["LOOK"]}.items():
        done = world(*VILOMEM, f"ablation={ablation}")
        assert done.results.banks == full.results.banks
        marks = [[mark for mark in ("THINK", "LOOK") if mark in text_of(body)] for body in done.requests]
        assert marks == [shown] * done.results.n


def test_an_online_run_learns_from_a_problem_only_after_scoring_its_window_and_is_labelled(world):
    done = world(*ONLINE, "protocol.window=3", "memory.retrieval.threshold=0.2")
    assert (done.results.protocol, done.results.uses_test_labels) == ("online", True)
    assert "test labels" in done.output

    predictions = done.run.predictions
    window = {f"custom/{each.id}": each.window for each in predictions}
    assert sorted(window.values()) == [0, 0, 0, 1, 1, 1, 2, 2]
    assert all(window[uid] < each.window for each in predictions for advice in each.advice for uid in advice.sources)
    assert not any(each.correct for each in predictions if each.window == 0)
    assert all(each.correct for each in predictions if each.window == 2)

    # In the order of sending: a window's solver calls, and only then the calls that show its golds.
    sent = [body for body in done.requests if not schema_of(body) or "right answer" in text_of(body)]
    order = [(window[f"custom/p{case_of(text_of(body))}"], "right answer" in text_of(body)) for body in sent]
    assert order == sorted(order)
    assert (0, True) in order
    assert not any("right answer" in text_of(body) for body in sent if not schema_of(body))


def test_the_seed_orders_an_online_run_and_concurrency_does_not(world):
    async def early_cases_last(body):
        await asyncio.sleep(0.005 * (8 - case_of(text_of(body))))
        return Streams()(body)

    def course(done):
        return [(each.id, each.window, each.outcome, each.advice) for each in done.run.predictions]

    narrow = world(*ONLINE, "protocol.window=2", "concurrency=1", workspace="narrow")
    world.server.script = early_cases_last
    wide = world(*ONLINE, "protocol.window=2", "concurrency=16", workspace="wide")
    assert course(narrow) == course(wide)
    assert narrow.bank.manifest.digests == wide.bank.manifest.digests
    reseeded = world(*ONLINE, "protocol.window=2", "seed=1")
    assert [each.window for each in reseeded.run.predictions] != [each.window for each in wide.run.predictions]
