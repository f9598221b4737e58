"""Messages go to the spool before Slack is acknowledged, and from there to the operations."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from openbrain.base.errors import (
    AlreadyDoneError,
    ConflictError,
    InvalidInputError,
    NotAllowedError,
    NotFoundError,
    SettingsError,
    StoreError,
    VaultError,
)
from openbrain.base.masking import Masker
from openbrain.base.spool import SLACK, Spool
from openbrain.client.brain import Brain
from openbrain.core.principal import Right
from openbrain.core.runtime import Runtime
from openbrain.domain.memory import short_id
from openbrain.doors.slack.events import Message, message_in, with_names
from openbrain.doors.slack.workspace import Workspace
from openbrain.features.access.callers import slack_caller
from openbrain.features.access.receipts import claim_once
from openbrain.features.memories.capture import Captured
from openbrain.features.memories.reading import Fetched

_RETRY_SECONDS = 5

_log = logging.getLogger(__name__)


class Listener:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.workspace = Workspace(runtime.settings.slack)
        self._spool = Spool(str(runtime.home), door=SLACK)
        self._arrived, self._closing = threading.Event(), threading.Event()

    def receive(self, payload: Any) -> None:
        """Spool the message in an event, if its channel is one of ours.

        Once this returns, the message is on disk. It needs neither the store nor a model.
        """
        with suppress(SettingsError):
            self._runtime.refresh()
        settings, message = self._runtime.settings, message_in(payload)
        if message and (namespace := settings.slack.channels.get(message.channel)):
            text = Masker().text(message.text) if settings.mask_secrets else message.text
            self._spool.put({"namespace": namespace, "arguments": dict(message) | {"text": text}})
            self._arrived.set()

    @contextmanager
    def working(self) -> Iterator[None]:
        thread = threading.Thread(target=self._work, name=SLACK, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._closing.set()
            self._arrived.set()
            thread.join()

    def _work(self) -> None:
        while not self._closing.is_set():
            self._arrived.clear()
            try:
                held_up: set[str] = set()
                for file in self._spool.waiting():
                    if not self._closing.is_set():
                        self._handle(file, held_up)
            except (StoreError, SettingsError, OSError) as error:
                _log.warning("Slack's messages wait in the spool. %s", error)
            self._arrived.wait(_RETRY_SECONDS)

    def _handle(self, file: str, held_up: set[str]) -> None:
        """Act on one spooled message.

        The messages of a namespace whose vault is away keep waiting, in their order.
        """
        if (entry := self._spool.read(file)) is None or entry.get("namespace") in held_up:
            return
        try:
            message = Message(**entry["arguments"])
            if reply := self._outcome(message, entry["namespace"]):
                self.workspace.reply(message, reply)
        except (StoreError, SettingsError):
            raise
        except VaultError as error:
            _log.warning("Slack's messages wait in the spool. %s", error)
            held_up.add(entry["namespace"])
        except Exception:
            _log.exception("A message was set aside for `brain spool --retry`: %s", file)
            self._spool.refuse(file)
        else:
            self._spool.finish(file)

    def _outcome(self, message: Message, namespace: str) -> str | None:
        caller = slack_caller(self._runtime, namespace, f"{message.ref} {message.edited_ts}")
        brain, text = Brain(self._runtime, caller), with_names(message.text, self.workspace.name_of)
        try:
            if message.edited_ts and (stored := _stored(brain, message)):
                _correct(brain, stored, message, text)
                return None
            if not message.is_question:
                return self._remember(brain, message, text) if caller.may(Right.CAPTURE) else None
            reply = _answer(brain, text)
        except AlreadyDoneError:
            return None
        except (InvalidInputError, NotAllowedError, ConflictError) as error:
            reply = f"That did not work. {error}"
        with suppress(AlreadyDoneError):  # Those left no receipt, and Slack sends a mention twice.
            claim_once(self._runtime, caller, "slack_reply")
            return reply
        return None

    def _remember(self, brain: Brain, message: Message, text: str) -> str:
        """Capture a message, and return the reply.

        All its wordings share one key, so that no edit brings a purged message back.
        """
        saved = brain.acting_as(request=message.ref).capture(
            text,
            ref=message.ref,
            author=self.workspace.name_of(message.user),
            created_at=datetime.fromtimestamp(float(message.ts), UTC),
            metadata=message.metadata,
        )
        return _classification(saved)


def _correct(brain: Brain, stored: Fetched, message: Message, text: str) -> None:
    if float(message.edited_ts or 0) > float(stored.metadata.get("slack_edited_ts", 0)):
        brain.update(stored.id, text=text, metadata=stored.metadata | message.metadata)


def _stored(brain: Brain, message: Message) -> Fetched | None:
    with suppress(NotFoundError, NotAllowedError):
        found = brain.fetch(message.ref)
        return found if found.status != "deleted" else None
    return None


def _answer(brain: Brain, question: str) -> str:
    found = brain.ask(question)
    return "\n".join([found.answer.replace("[[#", "[").replace("]]", "]"), *found.gaps]).strip()


def _classification(saved: Captured) -> str:
    verb = "Already saved" if saved.duplicate else "Saved"
    lists = {"Topics": saved.tags, "People": saved.people, "To do": saved.action_items}
    lines = [
        f"{verb} as {saved.kind} [{short_id(saved.id)}].",
        *(f"{label}: {', '.join(items)}" for label, items in lists.items() if items),
        *(f"It may end: {each.text} [{short_id(each.id)}]" for each in saved.may_end),
    ]
    return "\n".join(lines)
