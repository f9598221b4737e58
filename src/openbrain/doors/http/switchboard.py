"""From a request that has passed the gate to a call of an operation, and its metrics."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar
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

from openbrain.base.agents import agent_name
from openbrain.base.errors import (
    BrainError,
    IncompatibleError,
    InvalidInputError,
    NotAllowedError,
    NotFoundError,
)
from openbrain.base.masking import Masker
from openbrain.base.wording import did_you_mean, shorten
from openbrain.client import wire
from openbrain.core import contract
from openbrain.core.principal import Caller, Right
from openbrain.core.reply import Reply
from openbrain.core.runtime import Runtime
from openbrain.domain.settings import NAMESPACE_PATTERN
from openbrain.doors.mcp.answering import DOWNLOAD_PATIENCE_SECONDS
from openbrain.features.access.authentication import Credential, principal_of
from openbrain.features.admin.background_jobs import backlogs
from openbrain.features.catalogue import OPERATIONS

REMOTE = {name: each for name, each in OPERATIONS.items() if each.family}

_ACT_AS = "x-namespace"  # As the clients of rodaddy/open-brain name a namespace.
_THREADS = 8  # More would only queue for the cores and the write lock.
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

Answer = TypeVar("Answer")


class Switchboard:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._threads = anyio.CapacityLimiter(_THREADS)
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

    def caller(self, request: Request, source: str) -> Caller:
        address = request.client.host if request.client else ""
        return self.caller_with(request.state.credential, request.headers, source, address)

    def caller_with(
        self, credential: Credential, headers: Mapping[str, str], source: str, address: str = ""
    ) -> Caller:
        given = {
            name: _text(headers.get(name, ""))
            for name in (
                wire.PROJECT,
                wire.SESSION,
                wire.AGENT,
                wire.SOURCE,
                wire.NAMESPACE,
                _ACT_AS,
                wire.ASKED_AT,
                wire.REPLY_TOKENS,
            )
        }
        principal = principal_of(self.runtime, credential)
        if given[_ACT_AS] == "shared-kb":  # As the system that has this header calls it.
            given[_ACT_AS] = self.runtime.settings.shared_namespace
        if (namespace := given[wire.NAMESPACE] or given[_ACT_AS]) not in ("", principal.namespace):
            if not principal.has(Right.ADMIN):
                raise NotAllowedError("Only an admin can act in another namespace. Leave it out.")
            if not re.fullmatch(NAMESPACE_PATTERN, namespace):
                raise InvalidInputError(
                    f"{namespace!r} cannot name a namespace. Check its spelling."
                )
            # X-Namespace asks to see what that namespace's own agent would, and no more.
            others = credential.also_reads if given[wire.NAMESPACE] else []
            principal = principal_of(
                self.runtime, replace(credential, namespace=namespace, also_reads=others)
            )
        device = self.runtime.settings.server.devices.get(address)
        app = credential.source if credential.kind == "access" else None
        agent = app or given[wire.AGENT]
        return Caller(
            source=credential.source
            or device
            or (agent_name(given[wire.SOURCE]) if given[wire.SOURCE] else source),
            principal=principal,
            agent=agent_name(agent) if agent else None,
            is_person=credential.is_person and not agent and source != "mcp",
            is_remote=True,
            project=given[wire.PROJECT] or None,
            session=given[wire.SESSION] or None,
            request=headers.get(wire.REQUEST),
            at=_moment(given[wire.ASKED_AT]),
            reply_tokens=max(int(size), 1000)
            if (size := given[wire.REPLY_TOKENS]).isdecimal()
            else None,
            download_patience=DOWNLOAD_PATIENCE_SECONDS,
        )

    def call(self, caller: Caller, name: str, arguments: Mapping[str, Any]) -> Reply:
        if name not in REMOTE:
            raise NotFoundError(
                "This server has no operation "
                f"{shorten(name, 60)!r}.{did_you_mean(name, REMOTE)} get_contract lists them."
            )
        started, outcome = time.perf_counter(), "internal"
        try:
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


def check_contract(headers: Mapping[str, str]) -> None:
    """Another hash alone is no reason to refuse: the server may just have more."""
    declared = headers.get(wire.CONTRACT, contract.VERSION).partition(";")[0].strip()
    if declared != contract.VERSION:
        raise IncompatibleError(
            f"The client speaks contract {shorten(declared, 40)}, and this server "
            f"{contract.VERSION}. "
            "Upgrade the older one; get_contract with your shapes lists each difference."
        )


def _text(header: str) -> str:
    return Masker().text("".join(filter(str.isprintable, unquote(header))).strip())[:200]


def _moment(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text) if text else None
    except ValueError:
        moment = None
    if text and not (moment and moment.tzinfo and moment.year > 2000):
        raise InvalidInputError(
            f"{wire.ASKED_AT} must be a time with its zone, as in 2030-01-31T09:00:00Z."
        )
    return moment
