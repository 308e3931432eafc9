import asyncio

import pytest

from musexp.core.concurrency import Batcher, SingleFlight, gather, map_window


async def test_a_slow_item_holds_up_no_other():
    others_done, finished = asyncio.Event(), []

    async def work(item):
        if item == 0:
            await others_done.wait()
        finished.append(item)
        if item == 9:
            others_done.set()
        return -item

    assert await map_window(work, range(10), 2) == [-item for item in range(10)]
    assert finished == [*range(1, 10), 0]


async def test_after_a_failure_work_under_way_ends_and_no_more_starts():
    finished = []

    async def work(item):
        await asyncio.sleep(0.01 * item)
        if item == 0:
            raise KeyError(item)
        finished.append(item)

    with pytest.raises(KeyError):
        await map_window(work, range(10), 3)
    assert finished == [1, 2]


async def test_concurrent_requests_share_batches_and_each_gets_its_own_result():
    batches = []
    batcher = Batcher(lambda items: batches.append(items) or [-item for item in items], max_size=4)
    assert await gather(map(batcher.submit, range(10))) == [-item for item in range(10)]
    assert list(map(len, batches)) == [4, 4, 2]


async def test_a_failed_batch_fails_its_requests_and_not_later_ones():
    batcher = Batcher(lambda items: [1 / item for item in items], max_size=2)
    results = await asyncio.gather(*map(batcher.submit, [0, 1, 2, 4]), return_exceptions=True)
    assert [type(result) for result in results] == [ZeroDivisionError, ZeroDivisionError, float, float]


async def test_concurrent_requests_for_one_key_do_the_work_once():
    flights, started = SingleFlight(), []

    async def work():
        started.append(1)
        await asyncio.sleep(0)
        return len(started)

    assert await gather(flights.run("key", work) for _ in range(5)) == [1] * 5
    assert await flights.run("key", work) == 2
