"""Waiting for a model's download, but no longer than the caller can."""

import threading
import time
from contextlib import suppress
from typing import Protocol

from openbrain.base.errors import ModelUnavailableError


class Downloadable(Protocol):
    @property
    def name(self) -> str:
        """The name that is shown to people."""

    def is_prepared(self) -> bool:
        """Whether it can run without a download."""

    def prepare(self, *, retry: bool = False) -> None:
        """Fetch what is missing. A recent failure is raised again unless `retry` is set."""

    def unload(self) -> None: ...


_running: dict[Downloadable, tuple[threading.Thread, float]] = {}
_starting = threading.Lock()


def wait_until_prepared(model: Downloadable, patience: float | None) -> None:
    """Wait for the model's download.

    With a `patience`, this fails once that time has passed, and the download goes on in the
    background.
    """
    if model.is_prepared():
        return
    if patience is not None:
        with _starting:
            if model not in _running:
                thread = threading.Thread(target=_prepare, args=(model,), daemon=True)
                _running[model] = (thread, time.monotonic())
                thread.start()
            thread, started = _running[model]
        thread.join(max(started + patience - time.monotonic(), 0))
        if thread.is_alive():
            raise ModelUnavailableError(f"{model.name} is still downloading.")
    model.prepare()


def _prepare(model: Downloadable) -> None:
    try:
        with suppress(ModelUnavailableError):  # It is remembered, and raised to the next caller.
            model.prepare()
    finally:
        with _starting:
            del _running[model]
