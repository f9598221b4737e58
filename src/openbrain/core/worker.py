"""The background thread of a long-lived process. It ends with the process."""

import logging
import threading
import time

from filelock import FileLock, Timeout

from openbrain.base.errors import BrainError
from openbrain.base.memory_use import release_freed_memory
from openbrain.core.replay import replay
from openbrain.core.routines import run_due_routine, run_follow_ups
from openbrain.core.runtime import Runtime

_TICK_SECONDS = 1.0
_QUIET_SECONDS = 2.0
_PATIENCE_SECONDS = 20.0
_PAUSE_AFTER_FAILURE_SECONDS = 30.0
_UNLOAD_TAGGER_AFTER_SECONDS = 10.0
_UNLOAD_AFTER_SECONDS = 600.0

_log = logging.getLogger(__name__)


class Worker:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="jobs", daemon=True)
        lock_file = runtime.database.worker_lock_file()
        self._worker_lock = FileLock(lock_file, thread_local=False) if lock_file else None
        self._resume_at = 0.0
        self._last_work = self._last_upkeep = time.monotonic()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """End the thread. A batch that does not end soon is abandoned, and comes due again."""
        self._stopping.set()
        self._thread.join(timeout=2)
        if self._worker_lock:
            self._worker_lock.release(force=True)

    def tick(self) -> bool:
        """One round of housekeeping. Returns whether it found a job to do."""
        runtime = self._runtime
        runtime.usage.flush(patience=0)
        if time.monotonic() >= self._resume_at and self._acquire_worker_lock():
            runtime.refresh()
            replay(runtime, _TICK_SECONDS)
            is_indexing = self._refresh_vaults() or self._refresh_sources()
            if is_indexing or runtime.embedding.run_due_batch() or self._run_upkeep():
                self._last_work = time.monotonic()
                return True
        self._unload_idle_models()
        return False

    def _refresh_vaults(self) -> bool:
        """Give each vault a turn. Returns whether one is still being indexed."""
        if not (vaults := self._runtime.vaults.all()):
            return False
        from openbrain.core.vault_refresh import refresh_in_background

        are_behind = [refresh_in_background(self._runtime, vault) for vault in vaults]
        return any(are_behind)

    def _refresh_sources(self) -> bool:
        if not self._runtime.may_follow_documents:
            return False
        from openbrain.core.source_refresh import refresh_in_background

        return refresh_in_background(self._runtime)

    def _unload_idle_models(self) -> None:
        runtime, now = self._runtime, time.monotonic()
        idle = now - max(runtime.last_call, self._last_work)
        loaded = [model for model in runtime.local_models() if model.is_loaded]
        if idle <= _UNLOAD_AFTER_SECONDS:  # The tagger is the largest, and no call waits for it.
            is_done = now - self._last_work > _UNLOAD_TAGGER_AFTER_SECONDS
            loaded = [model for model in loaded if model is runtime.note_models.tagger and is_done]
        for model in loaded:
            model.unload()
        if loaded:
            release_freed_memory()

    def _run_upkeep(self) -> bool:
        """Run a due routine or some follow-ups, and return whether there were any.

        Such work gives way to calls, though not for ever.
        """
        now = time.monotonic()
        if (
            now - self._runtime.last_call < _QUIET_SECONDS
            and now - self._last_upkeep < _PATIENCE_SECONDS
        ):
            return False
        self._last_upkeep = now
        runtime = self._runtime
        return bool(
            run_due_routine(runtime) or run_follow_ups(runtime) or self._embed_for_joiners()
        )

    def _embed_for_joiners(self) -> bool:
        joiners = self._runtime.joiners
        joiners.update(_log.info)
        return any(each.run_due_batch() for each in joiners.joined())

    def _run(self) -> None:
        was_busy = False
        while not self._stopping.wait(0 if was_busy else _TICK_SECONDS):
            try:
                was_busy = self.tick()
            except Exception as error:  # Nothing may end the thread.
                is_a_bug = not isinstance(error, BrainError | OSError)
                _log.warning("Background work is paused: %s", error, exc_info=is_a_bug)
                self._resume_at = time.monotonic() + _PAUSE_AFTER_FAILURE_SECONDS
                was_busy = False

    def _acquire_worker_lock(self) -> bool:
        """Whether this process holds the lock, taking it if it is free.

        It is kept until the process ends, so that only one process loads the models.
        """
        try:
            if self._worker_lock and not self._worker_lock.is_locked:
                self._worker_lock.acquire(blocking=False)
        except Timeout:
            return False
        return True
