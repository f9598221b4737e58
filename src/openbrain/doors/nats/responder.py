"""A subject an operation, with the headers, bodies and errors of REST."""

import asyncio
import json
import logging
import os
import re
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError

from openbrain.base.errors import (
    BrainError,
    InvalidInputError,
    NotSignedInError,
    ReplyTooLargeError,
    SettingsError,
    first_line,
)
from openbrain.client import wire
from openbrain.core.runtime import Runtime
from openbrain.domain.settings import Settings
from openbrain.doors.http.dispatcher import REMOTE, Dispatcher, check_contract
from openbrain.doors.http.rates import Rates
from openbrain.doors.http.replies import for_outsiders
from openbrain.doors.http.rest import arguments_in
from openbrain.features.access.authentication import Credential, authenticate
from openbrain.features.access.preset_tokens import adopt_presets

if TYPE_CHECKING:
    from openbrain.doors.compat.agents.envelope import Exchange

_FIRST_CONNECTION_SECONDS = 5

_log = logging.getLogger(__name__)


class Responder:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._dispatcher = runtime, Dispatcher(runtime)
        self._bus, self._rates = Client(), Rates()
        self._under_way: set[asyncio.Task[None]] = set()
        self._last_error = "no answer"
        self._envelope_subject = _envelope_subject(runtime.settings)

    async def run(self, announce: Callable[[list[str]], None]) -> None:
        """Answer requests until SIGTERM or Ctrl+C; those taken on by then are still answered."""
        stop, prefix = asyncio.Event(), self._runtime.settings.nats.prefix
        await self._dispatcher.in_thread(lambda: adopt_presets(self._runtime, "nats"))
        await self._connect()
        with suppress(NotImplementedError):  # On Windows.
            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        subjects = list(filter(None, (f"{prefix}.*", self._envelope_subject)))
        subscriptions = [
            await self._bus.subscribe(e, queue=prefix, cb=self._accept) for e in subjects
        ]
        await self._bus.flush()
        announce(subjects)
        await stop.wait()
        for subscription in subscriptions:
            with suppress(NatsError, TimeoutError):
                await subscription.drain()  # type: ignore[no-untyped-call]
        await asyncio.gather(*self._under_way)
        with suppress(NatsError, OSError):
            await self._bus.close()

    async def _connect(self) -> None:
        async def note(error: Exception) -> None:
            self._last_error = first_line(error)
            if self._bus.is_reconnecting or self._bus.is_connected:
                _log.warning("NATS: %s", self._last_error)

        settings = self._runtime.settings.nats
        try:
            async with asyncio.timeout(_FIRST_CONNECTION_SECONDS):
                await self._bus.connect(
                    [each.strip() for each in settings.url.split(",")],
                    max_reconnect_attempts=-1,
                    error_cb=note,
                    name="openbrain",
                )
        except (NatsError, OSError, ValueError) as error:
            cause = self._last_error if isinstance(error, TimeoutError) else first_line(error)
            raise SettingsError(
                f"Cannot connect to {re.sub(r'(?<![^/,])[^/,]*@', '', settings.url)}: {cause}. "
                "Check OPENBRAIN_NATS_URL, and that the bus is running."
            ) from error

    async def _accept(self, message: Msg) -> None:
        """Answer the message in a task of its own, as the library would handle one at a time."""
        if len(self._under_way) >= self._runtime.settings.server.capacity:
            await self._refuse(message, "busy", "This responder is at capacity. Try again shortly.")
            return
        task = asyncio.create_task(self._respond(message))
        self._under_way.add(task)
        task.add_done_callback(self._under_way.discard)

    async def _respond(self, message: Msg) -> None:
        try:
            await self._send(message, await self._result(message))
        except BrainError as error:
            await self._refuse(message, error.code, str(for_outsiders(error)))
        except Exception as error:
            _log.exception("%s failed", message.subject)
            await self._refuse(
                message,
                "internal",
                f"An internal error ({type(error).__name__}). Please report it.",
            )

    async def _credential(self, headers: dict[str, str]) -> Credential:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise NotSignedInError("This needs a token. Send it as `Authorization: Bearer TOKEN`.")
        credential = await self._dispatcher.in_thread(
            lambda: authenticate(self._runtime, secret.strip(), "token")
        )
        self._rates.take(credential.id, self._runtime.settings.server.rate)
        return credential

    async def _result(self, message: Msg) -> bytes:
        dispatcher, name = self._dispatcher, message.subject.rpartition(".")[2]
        headers = {key.lower(): value for key, value in (message.headers or {}).items()}
        credential = await self._credential(headers)
        if message.subject == self._envelope_subject:
            brain = dispatcher.brain(dispatcher.caller_with(credential, headers, "nats"))
            answer = partial(_exchange(message).answer, brain)
            return self._checked(await dispatcher.in_thread(answer), has_written=False)
        if len(message.data) > wire.LARGEST_BODY:
            raise InvalidInputError("The request is larger than 1 MiB. Split it.")
        check_contract(headers, name)
        caller = dispatcher.caller_with(credential, headers, "nats")
        arguments = arguments_in(message.data)
        reply = await dispatcher.in_thread(lambda: dispatcher.call(caller, name, arguments))
        return self._checked(
            reply.model_dump_json().encode(), has_written=not REMOTE[name].read_only
        )

    def _checked(self, body: bytes, *, has_written: bool) -> bytes:
        if len(body) > self._bus.max_payload:
            done = " The write itself was carried out." if has_written else ""
            raise ReplyTooLargeError(
                f"The reply has {len(body):,} bytes, and the bus takes {self._bus.max_payload:,}."
                f"{done} Ask for less, or use HTTP."
            )
        return body

    async def _refuse(self, message: Msg, code: str, text: str) -> None:
        headers = {
            "Nats-Service-Error": code,
            "Nats-Service-Error-Code": str(wire.STATUS.get(code, 500)),
        }
        if message.subject == self._envelope_subject:
            body = _exchange(message).refusal(code, text[:1000])
        else:
            body = json.dumps(wire.error_body(code, text[:1000])).encode()
        await self._send(message, body, headers)

    async def _send(self, to: Msg, body: bytes, headers: dict[str, Any] | None = None) -> None:
        """Publish a reply. `Msg.respond` would send the request's headers back, token and all."""
        if to.reply:
            with suppress(NatsError):  # The bus is gone, and the caller's timeout says so.
                await self._bus.publish(to.reply, body, headers=headers)


def _envelope_subject(settings: Settings) -> str | None:
    """Where the agents of rodaddy/open-brain ask, or None for someone who never used it.

    The bus may have that system's own server on it too.
    """
    usual = "dev" if settings.server.toolset == "agents" else ""
    name = re.sub(r"[\s.]+", "-", os.environ.get("OPENBRAIN_NATS_ENV", "").strip().lower()) or usual
    if not re.fullmatch(r"[\w-]*", name):
        raise SettingsError("OPENBRAIN_NATS_ENV cannot start a subject. Use a word, such as prod.")
    return f"{name}.ob.memory.context_pack" if name else None


def _exchange(message: Msg) -> "Exchange":
    from openbrain.doors.compat.agents.envelope import Exchange

    return Exchange(message.data)
