"""The one retry layer, under chat and embeddings alike."""

import asyncio
import logging
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_exponential

from musexp.core.concurrency import SingleFlight
from musexp.core.errors import CallFailed, ModelUnavailable
from musexp.models.endpoint.faults import TRANSIENT, Fault, Kind
from musexp.models.endpoint.service import Service
from musexp.models.endpoint.traffic import Balancer, Throttle

if TYPE_CHECKING:
    from musexp.models.endpoint.transport import Transport

log = logging.getLogger(__name__)

T = TypeVar("T")

_PING_ATTEMPTS = 5


@dataclass(frozen=True)
class Route(Generic[T]):
    path: str
    read: Callable[[bytes], T]
    """Raises `ValueError` for a body that is no reply."""
    ping: bytes
    """A tiny request that any working server answers."""


class Connection(Generic[T]):
    """One model on its servers. Nothing is imported or contacted until the first request."""

    def __init__(self, service: Service, route: Route[T]) -> None:
        self._service, self._route = service, route
        self._throttle = Throttle()
        self._balancer = Balancer(service.base_url, service.retries.longest_wait)
        self._transport: Transport | None = None
        self._opening = asyncio.Lock()
        self._pings: SingleFlight[None] = SingleFlight()
        self._reached = False
        self._successes = 0
        self._outage: str | None = None
        self._mentioned: set[Kind] = set()

    async def post(self, body: bytes) -> T:
        """The reply. An overflow or a refusal raises its `Fault`; any other end is `CallFailed` or `ModelUnavailable`."""
        successes = self._successes
        try:
            return await self._persist(body, self._service.retries.attempts, self._service.wait_for_server)
        except Fault as fault:
            if fault.kind in (Kind.OVERFLOW, Kind.REFUSAL):
                self._mention(fault, "Such requests count against their problems.")
                raise
            if fault.kind in (Kind.FATAL, Kind.UNREACHABLE) or fault.retry_after > self._service.retries.patience:
                raise self._unavailable(fault) from None
            # Successes early in a long series of attempts do not show that the server is still up.
            if fault.kind is not Kind.REJECTED or self._successes == successes:
                await self._pings.run("ping", self._ping)
            raise CallFailed(self._describe(fault)) from None

    async def aclose(self) -> None:
        if self._transport:
            await self._transport.aclose()

    async def _ping(self) -> None:
        """Tells a server that fails every request from a request that fails alone."""
        try:
            await self._persist(self._route.ping, _PING_ATTEMPTS, pinging=True)
        except Fault as fault:
            raise self._unavailable(fault) from None

    async def _persist(self, body: bytes, attempts: int, loading: float = 0.0, *, pinging: bool = False) -> T:
        retries, outage = self._service.retries, self._outage
        backoff = wait_exponential(multiplier=retries.first_wait, max=retries.longest_wait)
        failures: Counter[Kind] = Counter()

        def wait(state: RetryCallState) -> float:
            return _fault(state).retry_after + backoff(state) * random.uniform(0.5, 1)

        def give_up(state: RetryCallState) -> bool:
            fault = _fault(state)
            if fault.kind in (Kind.UNREACHABLE, Kind.NOT_READY) and (state.seconds_since_start or 0) < loading:
                self._mention(fault, f"Waiting up to {loading:g} s for it.")
                return False
            if fault.kind is Kind.RATE_LIMIT:
                self._mention(fault, "Slowing down.")
            failures[fault.kind] += 1
            waited = 0 if fault.kind is not Kind.RATE_LIMIT and loading else state.idle_for
            return (
                failures.total() - (0 if pinging else failures[Kind.RATE_LIMIT]) >= attempts
                or failures[Kind.TIMEOUT] >= (1 if pinging else retries.timeouts)
                or (not self._reached and failures[Kind.UNREACHABLE] > len(self._service.base_url))
                or waited + state.upcoming_sleep > retries.patience
            )

        async def attempt() -> T:
            async with self._throttle.slot():
                if self._outage is not outage:
                    raise ModelUnavailable(self._outage)
                return await self._send(body)

        transient = retry_if_exception(lambda error: isinstance(error, Fault) and error.kind in TRANSIENT)
        return await AsyncRetrying(retry=transient, wait=wait, stop=give_up, reraise=True)(attempt)

    async def _send(self, body: bytes) -> T:
        async with self._opening:
            self._transport = self._transport or await asyncio.to_thread(_open, self._service)
        try:
            with self._balancer.address() as url:
                reply = await self._transport.post(url + self._route.path, body, self._route.read)
        except Fault as fault:
            log.debug(self._describe(fault))
            self._reached |= fault.kind is not Kind.UNREACHABLE
            raise
        self._reached = True
        self._successes += 1
        return reply

    def _unavailable(self, fault: Fault) -> ModelUnavailable:
        """Also ends the requests that are waiting for another attempt."""
        self._outage = self._describe(fault)
        return ModelUnavailable(self._outage)

    def _describe(self, fault: Fault, advice: str = "") -> str:
        where = ", ".join(self._service.base_url)
        return f"{self._service.model} at {where} {fault.cause}. {advice or fault.remedy}".rstrip()

    def _mention(self, fault: Fault, advice: str) -> None:
        if fault.kind not in self._mentioned:
            self._mentioned.add(fault.kind)
            log.warning(self._describe(fault, advice))


def _open(service: Service) -> "Transport":
    from musexp.models.endpoint.transport import Transport

    return Transport(service)


def _fault(state: RetryCallState) -> Fault:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, Fault)
    return fault
