"""Committing what we wrote, and exchanging it with the remote in the background.

Its state is a file in the home, so that one process can report what went wrong in another.
"""

import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from openbrain.base.encoding import decode
from openbrain.base.errors import VaultError
from openbrain.base.files import replacing
from openbrain.base.masking import find_secrets
from openbrain.base.wording import count
from openbrain.markdown.layout import GitConfig

if TYPE_CHECKING:
    from openbrain.markdown.exchange import Remote
    from openbrain.markdown.git import Repository

_PULL_EVERY_SECONDS = 60
_GRACE_SECONDS = 10
_LOCK_PATIENCE_SECONDS = 5
_ROUNDS = 4  # Another machine may push between our fetch and our push.
_UNREPORTED_KEY = "untold"  # As released homes have it in their state file.


@dataclass
class State:
    pending: list[str] = field(default_factory=list)  # Written by us, and not committed yet.
    problems: dict[str, str] = field(default_factory=dict)  # By step: commit or exchange.
    unreported: list[str] = field(default_factory=list)  # Messages for the next reply.
    tried_at: float = 0
    exchanged_at: float | None = None


class Outcome(NamedTuple):
    committed: int
    pulled: bool
    pushed: bool


def holds_secret(file: Path) -> bool:
    return bool(find_secrets(decode(file.read_bytes())))


class GitSync:
    def __init__(self, state_file: Path, root: Path, config: Callable[[], GitConfig]) -> None:
        self._state_file, self._root, self._config = state_file, root, config
        self._guard = threading.Lock()
        self._thread: threading.Thread | None = None
        self._is_wanted = False
        self._action_to_commit: str | None = None
        self._exchanging: Repository | None = None

    def repository(self) -> "Repository | None":
        from openbrain.markdown.git import Repository

        return Repository.around(self._root, self._config())

    def state(self) -> State:
        with suppress(OSError, ValueError, TypeError, AttributeError):
            stored = json.loads(self._state_file.read_bytes())
            return State(unreported=stored.pop(_UNREPORTED_KEY, []), **stored)
        return State()

    def take_messages(self) -> list[str]:
        """Return the messages that no reply has carried yet, and forget them."""
        if not self.state().unreported:
            return []
        with self._changing_state() as state:
            unreported, state.unreported = state.unreported, []
        return unreported

    def after_write(self, paths: list[str], action: str) -> list[str]:
        """Commit and push as the settings ask. A failure is a returned message, never an error."""
        try:
            config = self._config()
            if not (config.auto_commit or self.repository()):
                return []
            with self._changing_state() as state:
                state.pending = sorted({*state.pending, *paths})
            if config.auto_commit:
                # A commit takes longer the more files there are, so in a large vault it follows.
                is_large = bool((repository := self.repository()) and repository.is_large())
                if not is_large:
                    self._commit_quietly(action)
                self._request(commit=action if is_large else None, exchange=config.auto_push)
            return self.take_messages()
        except (OSError, VaultError) as error:
            return [f"Saved, but not committed: {error}"]

    def pull_if_due(self) -> None:
        if self._config().pulls and abs(time.time() - self.state().tried_at) > _PULL_EVERY_SECONDS:
            self._request(exchange=True)

    def exchange(self, *, also: Iterable[str] = (), by_hand: bool = False) -> Outcome:
        """Commit, pull and push: all three `by_hand`, else as far as the settings allow."""
        config = self._config()
        with self._changing_state() as state:
            state.tried_at, state.pending = time.time(), sorted({*state.pending, *also})
        committed = 0
        if by_hand or config.auto_commit:
            with self._recording_problems("commit"):
                committed = self._commit(self._required_repository(), "save")
        with self._recording_problems("exchange"), self._lock("network", 120):
            self._exchanging = repository = self._required_repository()
            done = self._pull_and_push(
                repository, by_hand or config.pulls, by_hand or config.auto_push
            )
        return Outcome(committed, *done)

    def close(self) -> None:
        if thread := self._thread:
            thread.join(_GRACE_SECONDS)
            self._is_wanted = False
            if thread.is_alive() and self._exchanging:
                self._exchanging.cancel_network()
            thread.join(_GRACE_SECONDS)

    def _pull_and_push(
        self, repository: "Repository", pulls: bool, pushes: bool
    ) -> tuple[bool, bool]:
        from openbrain.markdown import exchange
        from openbrain.markdown.git import GitError

        if not (remote := exchange.remote_of(repository)):
            raise GitError("The repository has no remote; add one with `git remote add origin`")
        pulled = pushed = False
        for rounds_left in reversed(range(_ROUNDS)):
            if pulls:
                repository.run("fetch", "--quiet", remote.name)
            try:
                if pulls:
                    pulled |= self._merge(repository, remote)
                head = exchange.commit_named(repository, "HEAD")
                if pushes and head not in (
                    None,
                    exchange.commit_named(repository, remote.tracking),
                ):
                    repository.run(
                        "push", "--quiet", remote.name, f"HEAD:refs/heads/{remote.branch}"
                    )
                    pushed = True
                break
            except GitError:
                if not (rounds_left and pulls):
                    raise
                time.sleep(0.1)
        with self._changing_state() as state:
            state.exchanged_at = time.time()
        return pulled, pushed

    def _merge(self, repository: "Repository", remote: "Remote") -> bool:
        from openbrain.markdown import exchange
        from openbrain.markdown.edits import locked

        with self._lock("local", _LOCK_PATIENCE_SECONDS):
            commit, remarks = exchange.merge_commit(repository, remote)
            if commit:
                try:
                    with locked(self._root):
                        exchange.fast_forward(repository, commit)
                except exchange.UncommittedError as error:
                    for path in (each for each in repository.uncommitted() if each in error.files):
                        if (self._root / path).is_file() and holds_secret(self._root / path):
                            raise VaultError(
                                f"Another machine changed {path}, whose edits here hold a "
                                "secret and are "
                                "never committed, so syncing has stopped. Take the secret "
                                "out, or commit the file yourself"
                            ) from error
                    raise
        if remarks:
            with self._changing_state() as state:
                state.unreported += remarks
        return bool(commit)

    def _commit(self, repository: "Repository", action: str) -> int:
        with self._lock("local", _LOCK_PATIENCE_SECONDS):
            if not (pending := self.state().pending):
                return 0
            present = [path for path in pending if (self._root / path).is_file()]
            held = [path for path in present if holds_secret(self._root / path)]
            # A deletion may be half of a move whose other half is held back.
            paths = set(present).difference(held) if held else set(pending)
            subject = next(iter(paths)) if len(paths) == 1 else count(len(paths), "file")
            committed = repository.commit(paths, f"brain: {action} {subject}")
            with self._changing_state() as state:
                again = paths.intersection(repository.uncommitted())  # Written in the meantime.
                state.pending = [p for p in state.pending if p not in pending or p in again]
                state.unreported += [
                    f"{path} holds a secret, so it was not committed." for path in held
                ]
        return len(committed)

    def _required_repository(self) -> "Repository":
        if not (repository := self.repository()):
            raise VaultError(f"{self._root} is not in a git repository; run `git init` there")
        return repository

    def _commit_quietly(self, action: str) -> None:
        with suppress(VaultError), self._recording_problems("commit"):
            self._commit(self._required_repository(), action)

    def _request(self, *, exchange: bool, commit: str | None = None) -> None:
        """Have a thread exchange, or commit under the name of an action, or both."""
        with self._guard:
            self._is_wanted |= exchange
            self._action_to_commit = commit or self._action_to_commit
            if (exchange or commit) and not self._thread:
                self._thread = threading.Thread(target=self._work, name="git", daemon=True)
                self._thread.start()

    def _work(self) -> None:
        """Work until no request is left. Any number during one round make one more."""
        while True:
            with self._guard:
                action, is_wanted = self._action_to_commit, self._is_wanted
                self._action_to_commit, self._is_wanted = None, False
                if not (action or is_wanted):
                    self._thread = None
                    return
            with suppress(VaultError, OSError):  # It is in the state, for the next reply.
                if action:
                    self._commit_quietly(action)
                if is_wanted:
                    self.exchange()

    @contextmanager
    def _recording_problems(self, step: str) -> Iterator[None]:
        try:
            yield
        except (VaultError, OSError) as error:
            message = (
                f"{str(error).rstrip('.')}. Your notes are saved; `brain vault sync` tries again."
            )
            with self._changing_state() as state:
                state.unreported = [
                    e for e in state.unreported if e != state.problems.get(step)
                ] + [message]
                state.problems[step] = message
            raise VaultError(message) from error
        if step in self.state().problems:
            with self._changing_state() as state:
                solved = state.problems.pop(step, None)
                state.unreported = [each for each in state.unreported if each != solved]

    @contextmanager
    def _changing_state(self) -> Iterator[State]:
        with self._lock("state", _LOCK_PATIENCE_SECONDS):
            state = self.state()
            yield state
            stored = asdict(state)
            stored[_UNREPORTED_KEY] = stored.pop("unreported")
            with replacing(self._state_file) as file:
                file.write(json.dumps(stored).encode())

    @contextmanager
    def _lock(self, name: str, patience: float) -> Iterator[None]:
        from filelock import FileLock, Timeout

        lock = FileLock(self._state_file.with_suffix(f".{name}.lock"))
        try:
            lock.acquire(timeout=patience, poll_interval=0.01)
        except Timeout:
            raise VaultError("Another process is still busy with git") from None
        try:
            yield
        finally:
            lock.release()
