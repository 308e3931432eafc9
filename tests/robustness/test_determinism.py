"""Neither failing requests nor concurrency change a result."""

import random

import pytest

from tests.robustness.harness import findings
from tests.support.fixtures import ROOT
from tests.support.providers import QUICK_RETRIES, error, hang_up

MEMORIES = sorted(path.stem for path in (ROOT / "conf" / "memory").glob("*.yaml"))
FAULTS = [lambda _: error(429), lambda _: error(500), hang_up]


@pytest.mark.parametrize("memory", ["muse", "dgmem"])
def test_one_request_in_five_failing_changes_nothing(musexp, server, memory):
    clean = musexp(f"memory={memory}", workspace="clean")
    rng, failed = random.Random(0), []

    def fail_at_random(http, body):
        if rng.random() >= 0.2:
            return None
        failed.append(body)
        return rng.choice(FAULTS)(http)

    server.guard = fail_at_random
    troubled = musexp(f"memory={memory}", *QUICK_RETRIES, workspace="troubled")
    assert len(failed) >= 5
    assert troubled.results.outcomes["errored"] == 0
    assert findings(troubled.workspace.root) == findings(clean.workspace.root)
    assert len(troubled.requests) == troubled.results.calls.made == clean.results.calls.made


@pytest.mark.parametrize("setup", [*MEMORIES, "muse protocol=online protocol.window=2"])
def test_concurrency_changes_neither_banks_nor_predictions(musexp, server, setup):
    typed = f"memory={setup}".split()
    serial = musexp(*typed, "concurrency=1", workspace="serial")
    assert server.most_in_flight == 1
    parallel = musexp(*typed, "concurrency=64", workspace="parallel")
    assert findings(parallel.workspace.root) == findings(serial.workspace.root)
    assert len(parallel.requests) == len(serial.requests)
    assert serial.results.advised or not serial.results.banks
