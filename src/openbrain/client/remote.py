"""A server, as a place to run operations. A write that it cannot take waits in the spool."""

import json
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, cast
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from openbrain.base.errors import (
    AlreadyDoneError,
    BrainError,
    IncompatibleError,
    InvalidInputError,
    NotSignedInError,
    ServerAwayError,
    SettingsError,
    StoreError,
    TooManyError,
    first_line,
)
from openbrain.base.masking import Masker
from openbrain.base.spool import Spool
from openbrain.base.wording import count
from openbrain.client import wire
from openbrain.core import contract
from openbrain.core.operation import Operation, Result
from openbrain.core.principal import Caller
from openbrain.core.reply import Spooled

_CONNECT_SECONDS, _ANSWER_SECONDS = 3, 55
_LONGEST_PAUSE_SECONDS = 5
_REPLAY_SECONDS = 2.0
_REPLAY_EVERY_SECONDS = 5
_TRY_LATER = (StoreError, TooManyError)


class Remote:
    def __init__(
        self,
        url: str,
        token: str,
        home: Path,
        project: str | None = None,
        namespace: str | None = None,
    ) -> None:
        if not (
            url.startswith(("http://", "https://"))
            and token.strip().isascii()
            and token.strip().isprintable()
        ):
            raise SettingsError(
                "A server needs a URL such as https://brain.example, and its token. Check both."
            )
        self.url = url.rstrip("/").removesuffix("/mcp")
        self._project = project  # The setting, which takes the caller's place.
        self._namespace = namespace
        self._spool = Spool(str(home), url, token)
        self._replaying, self._closing = threading.Lock(), threading.Event()
        self._http = httpx.Client(
            headers={"authorization": f"Bearer {token.strip()}", wire.CONTRACT: contract.VERSION},
            timeout=httpx.Timeout(_ANSWER_SECONDS, connect=_CONNECT_SECONDS),
        )

    def run(
        self, operation: Operation[..., Result], caller: Caller, arguments: Mapping[str, Any]
    ) -> Result:
        valid = operation.validated(arguments)  # A mistake must not wait in the spool.
        if operation.via_server:
            return cast(Result, operation.via_server(_ServerFor(self, caller), valid))
        if operation.local_only:
            raise InvalidInputError(
                f"{operation.name} works on a machine's own files, so it cannot go to {self.url}. "
                "Run it on the server, or without OPENBRAIN_URL."
            )
        body = json.loads(
            json.dumps({k: v for k, v in arguments.items() if v is not None}, default=_plain)
        )
        headers = self.headers(caller)
        if operation.may_spool:
            headers[wire.REQUEST] = uuid.uuid4().hex
        notices: list[str] = []
        try:
            self._send_spooled(notices, must_be_empty=not operation.read_only)
            answer = self.post(operation.name, body, headers)
        except _TRY_LATER as error:
            if not operation.may_spool:
                raise
            spooled = self._spool_write(operation.name, body, headers, error)
            spooled.notices += notices
            return cast(Result, spooled)
        except (InvalidInputError, IncompatibleError, LookupError) as error:
            if "Unknown argument" in str(error) or "no operation" in str(error):
                self._explain_difference(operation)
            raise
        try:
            reply = operation.output.model_validate(answer)
        except ValidationError as error:
            self._explain_difference(operation)
            raise IncompatibleError(
                f"{self.url} gave a reply that this program cannot read. Upgrade it."
            ) from error
        reply.notices += notices
        if operation.reports_spool and (unsendable := self._count_unsendable()):
            reply.notices.append(
                f"{count(unsendable, 'spooled write')} will not be sent; see `brain spool`."
            )
        return reply

    def headers(self, caller: Caller) -> dict[str, str]:
        given = {
            wire.PROJECT: caller.project if self._project is None else self._project,
            wire.SESSION: caller.session,
            wire.AGENT: caller.agent or (None if caller.is_person else caller.source),
            wire.SOURCE: caller.source,
            wire.NAMESPACE: caller.principal.namespace if caller.principal else self._namespace,
            wire.REPLY_TOKENS: caller.reply_tokens,
        }
        return {name: quote(str(value), errors="replace") for name, value in given.items() if value}

    def post(
        self, name: str, body: Any, headers: dict[str, str], *, wait_if_throttled: bool = False
    ) -> Any:
        """Call an operation. With `wait_if_throttled`, pause and retry when the server asks."""
        while True:
            try:
                with self.answer(name, body, headers) as response:
                    return json.loads(response.read())
            except TooManyError as error:
                if not wait_if_throttled:
                    raise
                time.sleep(min(error.seconds, _LONGEST_PAUSE_SECONDS))
            except json.JSONDecodeError:
                raise ServerAwayError(
                    f"{self.url} does not answer as Open Brain does. Check the URL."
                ) from None

    @contextmanager
    def answer(
        self, name: str, body: Any, headers: dict[str, str], *, no_timeout: bool = False
    ) -> Iterator[httpx.Response]:
        content = json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")
        if len(content) > wire.LARGEST_BODY:
            raise InvalidInputError(
                "That is more than the 1 MiB that a server takes at once. Split it."
            )
        timeout = (
            httpx.Timeout(None, connect=_CONNECT_SECONDS) if no_timeout else self._http.timeout
        )
        try:
            with self._http.stream(
                "POST",
                f"{self.url}{wire.API}/{name}",
                content=content,
                headers=headers | {"content-type": "application/json"},
                timeout=timeout,
            ) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ServerAwayError(
                f"{self.url} does not answer: {first_line(error)}. Check that the server is "
                "running."
            ) from error

    def keep_replaying(self) -> None:
        def replay() -> None:
            while not self._closing.wait(_REPLAY_EVERY_SECONDS):
                with suppress(BrainError, OSError, RuntimeError):
                    self._send_spooled([], must_be_empty=False)

        threading.Thread(target=replay, name="spool", daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        self._http.close()

    def _send_spooled(self, notices: list[str], *, must_be_empty: bool) -> None:
        """Send what waits, in order and briefly. A new write may not overtake what is left."""
        with self._replaying:
            files, deadline = self._spool.waiting(), time.monotonic() + _REPLAY_SECONDS
            sent = 0
            for file in files:
                if time.monotonic() > deadline:
                    break
                try:
                    sent += self._replay(file, notices)
                except _TRY_LATER:
                    if must_be_empty:
                        raise
                    break
            left = len(self._spool.waiting()) if files else 0
        if left and must_be_empty:
            raise ServerAwayError(f"{count(left, 'earlier write')} must go first. Try again.")
        if sent or left:
            waiting = f"; {left:,} still wait" if left else ""
            notices.append(f"Sent {count(sent, 'write')} from the spool{waiting}.")

    def _replay(self, file: str, notices: list[str]) -> bool:
        if (entry := self._spool.read(file)) is None:
            return False
        named = {wire.NAMESPACE: quote(entry["namespace"])} if entry.get("namespace") else {}
        try:
            self.post(
                str(entry.get("operation")), entry.get("arguments"), entry.get("headers") or named
            )
        except AlreadyDoneError:
            pass
        except (*_TRY_LATER, NotSignedInError, IncompatibleError):
            raise
        except BrainError as error:
            self._spool.refuse(file)
            notices.append(
                f"A spooled {entry.get('operation')} was refused. {error} It is kept for "
                "`brain spool --retry`."
            )
            return False
        self._spool.finish(file)
        return True

    def _count_unsendable(self) -> int:
        return len(self._spool.refused()) + len(self._spool.of_other_tokens())

    def _spool_write(
        self, name: str, body: Any, headers: dict[str, str], cause: BrainError
    ) -> Spooled:
        """Keep a write for later. It keeps its key, as the server may have done it silently."""
        headers = headers | {wire.ASKED_AT: quote(datetime.now(UTC).isoformat())}
        try:
            self._spool.put(
                {"operation": name, "arguments": Masker().value(body), "headers": headers}
            )
        except OSError as error:
            raise StoreError(
                f"{cause} Nor can it be spooled: {error.strerror}. Nothing was saved."
            ) from error
        return Spooled(notices=[f"Spooled on this machine, to be sent by a later call. {cause}"])

    def _refusal(self, response: httpx.Response) -> BrainError:
        try:
            given = json.loads(response.read())["error"]
            code, message = given["code"], given["message"]
        except (ValueError, LookupError, TypeError):  # A proxy, or something else altogether.
            code, message = (
                "away",
                f"{self.url} answered with status {response.status_code}. Check the URL and "
                "the server.",
            )
        # What one write causes by itself would come back each time, and block the spool.
        is_away = response.status_code in wire.AWAY and code != "vault"
        error = wire.error_from("away" if is_away else code, message)
        if (
            isinstance(error, TooManyError)
            and (pause := response.headers.get("retry-after", "")).isdigit()
        ):
            error.seconds = int(pause)
        return error

    def _explain_difference(self, operation: Operation[..., Any]) -> None:
        asked = {"shapes": contract.shapes_of({operation.name: operation})}
        if found := self.post("get_contract", asked, {}).get("differences"):
            raise IncompatibleError(
                f"This program and {self.url} differ. {' '.join(found[:5])} Upgrade the older one."
            )


class _ServerFor:
    """The `Server` that an operation's `via_server` is given."""

    largest_body = wire.LARGEST_BODY

    def __init__(self, remote: Remote, caller: Caller) -> None:
        self.progress = caller.progress
        self._remote, self._headers = remote, remote.headers(caller)

    def post(self, operation: str, arguments: dict[str, Any]) -> Any:
        return self._remote.post(operation, arguments, self._headers, wait_if_throttled=True)

    def download(self, operation: str, file: IO[bytes]) -> None:
        with self._remote.answer(operation, {}, self._headers, no_timeout=True) as response:
            file.writelines(response.iter_bytes())


def _plain(value: Any) -> Any:
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)
