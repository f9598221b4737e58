"""From a request that has passed the gate to a call of an operation, and its metrics."""

import threading
import time
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, TypeVar, cast
from urllib.parse import unquote

import anyio
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.requests import Request

from openbrain.base.errors import (
    BrainError,
    IncompatibleError,
    InvalidInputError,
    NotFoundError,
)
from openbrain.base.masking import Masker
from openbrain.base.wording import did_you_mean, shorten
from openbrain.client import wire
from openbrain.client.brain import Brain
from openbrain.core import contract
from openbrain.core.operation import Operation, Result
from openbrain.core.principal import Caller
from openbrain.core.reply import Reply
from openbrain.core.runtime import Runtime
from openbrain.features.access.authentication import Credential
from openbrain.features.access.callers import Claims, caller_for
from openbrain.features.admin.background_jobs import backlogs
from openbrain.features.admin.contract import get_contract
from openbrain.features.catalogue import OPERATIONS

REMOTE = {name: each for name, each in OPERATIONS.items() if not each.local_only}

# How the clients of rodaddy/open-brain name a namespace, on any route.
_ACT_AS, _ACT_AS_SHARED = "x-namespace", "shared-kb"
# Calls at once. Writers have their own, so that those who wait for a lock never stop a read.
_READERS, _WRITERS = 8, 16
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

Answer = TypeVar("Answer")


class Dispatcher:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._threads = anyio.CapacityLimiter(runtime.settings.server.capacity + _READERS)
        self._readers, self._writers = map(threading.Semaphore, (_READERS, _WRITERS))
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._calls = Counter(
            "openbrain_calls", "Calls.", ["operation", "outcome"], registry=registry
        )
        self._seconds = Histogram(
            "openbrain_call_seconds",
            "Their time.",
            ["operation"],
            registry=registry,
            buckets=_BUCKETS,
        )
        self._backlog = Gauge(
            "openbrain_jobs_waiting", "Jobs that wait.", ["kind"], registry=registry
        )

    async def in_thread(self, work: Callable[[], Answer]) -> Answer:
        return await anyio.to_thread.run_sync(work, limiter=self._threads)

    def caller(self, request: Request, door: str) -> Caller:
        address = request.client.host if request.client else ""
        return self.caller_with(request.state.credential, request.headers, door, address)

    def caller_with(
        self, credential: Credential, headers: Mapping[str, str], door: str, address: str = ""
    ) -> Caller:
        def header(name: str) -> str | None:
            return _text(headers.get(name, "")) or None

        namespace, act_as = header(wire.NAMESPACE), header(_ACT_AS)
        if act_as == _ACT_AS_SHARED:
            act_as = self.runtime.settings.shared_namespace
        size = header(wire.REPLY_TOKENS) or ""
        claims = Claims(
            door=door,
            address=address,
            namespace=namespace or act_as,
            as_its_own_agent=not namespace,
            agent=header(wire.AGENT),
            source=header(wire.SOURCE),
            project=header(wire.PROJECT),
            session=header(wire.SESSION),
            request=headers.get(wire.REQUEST),
            at=_moment(header(wire.ASKED_AT)),
            reply_tokens=int(size) if size.isdecimal() else None,
        )
        return caller_for(self.runtime, credential, claims)

    def brain(self, caller: Caller) -> Brain:
        """The operations as methods, counted and limited as `call` does."""
        return _ServedBrain(self, caller)

    def call(self, caller: Caller, name: str, arguments: Mapping[str, Any]) -> Reply:
        if name not in REMOTE:
            raise NotFoundError(
                "This server has no operation "
                f"{shorten(name, 60)!r}.{did_you_mean(name, REMOTE)} get_contract lists them."
            )
        started, outcome = time.perf_counter(), "internal"
        try:
            with self._readers if REMOTE[name].read_only else self._writers:
                reply: Reply = REMOTE[name].run(self.runtime, caller, arguments)
            outcome = "ok"
        except BrainError as error:
            outcome = error.code
            raise
        finally:
            self._calls.labels(name, outcome).inc()
            self._seconds.labels(name).observe(time.perf_counter() - started)
        return reply

    def metrics(self) -> bytes:
        for kind, waiting in backlogs(self.runtime).items():
            self._backlog.labels(kind).set(waiting)
        return generate_latest(self._registry)


class _ServedBrain(Brain):
    def __init__(self, dispatcher: Dispatcher, caller: Caller) -> None:
        super().__init__(dispatcher.runtime, caller)
        self._dispatcher = dispatcher

    def _run(self, operation: Operation[..., Result], arguments: Mapping[str, Any]) -> Result:
        return cast(Result, self._dispatcher.call(self.caller, operation.name, arguments))


def check_contract(headers: Mapping[str, str], operation: str | None = None) -> None:
    """Refuse a client of another contract version, unless it asks what the contract is.

    Another hash alone is no reason to refuse: the server may just have more.
    """
    declared = headers.get(wire.CONTRACT, contract.VERSION).partition(";")[0].strip()
    if declared != contract.VERSION and operation != get_contract.name:
        raise IncompatibleError(
            f"The client speaks contract {shorten(declared, 40)}, and this server "
            f"{contract.VERSION}. "
            "Upgrade the older one; get_contract with your shapes lists each difference."
        )


def _text(header: str) -> str:
    return Masker().text("".join(filter(str.isprintable, unquote(header))).strip())[:200]


def _moment(text: str | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text) if text else None
    except ValueError:
        moment = None
    if text and not (moment and moment.tzinfo and moment.year > 2000):
        raise InvalidInputError(
            f"{wire.ASKED_AT} must be a time with its zone, as in 2030-01-31T09:00:00Z."
        )
    return moment
