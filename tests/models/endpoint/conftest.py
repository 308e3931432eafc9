import socket

import pytest

from musexp.core.pool import Pool
from musexp.models.endpoint.backbone import EndpointBackbone
from tests.support.providers import QUICK


@pytest.fixture
async def pool():
    pool = Pool()
    yield pool
    await pool.aclose()


@pytest.fixture
def connect(server, pool):
    """Makes a client of `server`, with the given settings."""

    def make(retries=None, **settings):
        defaults = {"model": "scripted", "base_url": server.url, "retries": QUICK | (retries or {})}
        return EndpointBackbone(**defaults | settings).connect(pool)

    return make


@pytest.fixture
def dead_url():
    """An address whose port is held, so that nothing else can listen there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"
