"""Running git, and the two things that need no remote: committing, and dating files."""

import os
import re
import signal
import subprocess
import sys
import time
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from openbrain.base.errors import VaultError
from openbrain.base.masking import Masker
from openbrain.base.wording import shorten
from openbrain.markdown.layout import GitConfig
from openbrain.markdown.sync_tools import is_offloaded, stood_for

_TIMEOUT_SECONDS = 20
_INDEX_PATIENCE_SECONDS = 2
_LARGE_INDEX = 100_000  # Bytes.
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_SETTINGS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_OPTIONAL_LOCKS": "0",  # Looking must not write the index.
    "LC_ALL": "C",
}


class GitError(VaultError):
    pass


class Repository:
    """The git repository around a vault.

    Paths that go in and out are relative to the vault, which may be a folder inside it.
    """

    def __init__(self, top: Path, root: Path, config: GitConfig) -> None:
        self.top = top
        self.prefix = "" if root == top else f"{root.relative_to(top).as_posix()}/"
        self._config = config
        self._waiting_on_network: subprocess.Popen[bytes] | None = None
        self._is_cancelled = False

    @classmethod
    def around(cls, root: Path, config: GitConfig) -> "Repository | None":
        top = next((each for each in (root, *root.parents) if (each / ".git").exists()), None)
        return cls(top, root, config) if top else None

    def run(self, *arguments: str, feed: bytes = b"", **environment: str) -> bytes:
        deadline = time.monotonic() + _INDEX_PATIENCE_SECONDS
        while True:
            try:
                return self._run(arguments, feed, environment)
            except GitError as error:
                if "index.lock" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def text(self, *arguments: str, feed: bytes = b"", **environment: str) -> str:
        return os.fsdecode(self.run(*arguments, feed=feed, **environment)).rstrip("\n")

    def text_or_none(self, *arguments: str) -> str | None:
        """Git's output, or None if it fails: for a question that git answers "none" by failing."""
        with suppress(GitError):
            return self.text(*arguments)
        return None

    def is_large(self) -> bool:
        """Whether it tracks more than about a thousand files."""
        with suppress(OSError):
            return (self.top / ".git" / "index").stat().st_size > _LARGE_INDEX
        return False

    def branch(self) -> str:
        folder = self.top / self.text("rev-parse", "--git-dir")
        branch = self.text_or_none("symbolic-ref", "--short", "HEAD")
        if branch is None or any((folder / name).exists() for name in _UNDER_WAY):
            raise GitError("A merge or rebase is under way, or no branch is checked out")
        return branch

    def uncommitted(self) -> list[str]:
        listed = self.text(
            "status", "--porcelain", "-z", "-uall", "--no-renames", "--", self.prefix or "."
        )
        paths = (entry[3:] for entry in listed.split("\0") if entry)
        # To git, a file that is offloaded is deleted, and its placeholder is new.
        here = (path for path in paths if not is_offloaded(self.top, stood_for(path)))
        return [path.removeprefix(self.prefix) for path in here]

    def commit(self, paths: Collection[str], message: str) -> list[str]:
        """Commit those of the paths that have changed, and return them.

        Whatever else the user has changed or staged stays as it is.
        """
        self.branch()
        wanted = set(map(_composed, paths))
        changed = [path for path in self.uncommitted() if _composed(path) in wanted]
        if changed:
            self.run(
                "update-index", "--add", "--remove", "-z", "--stdin", feed=self._listed(changed)
            )
            options = ("--only", "--pathspec-from-file=-", "--pathspec-file-nul", "--quiet")
            self.run(
                "commit", *options, "-m", message, feed=self._listed(changed), **self.identity()
            )
        return changed

    def identity(self) -> dict[str, str]:
        """The variables that name a commit's author.

        None are set, so that git uses its own, unless the vault names another or git has none.
        """
        name, email = self._config.author_name, self._config.author_email
        if not (name and email) and self.text_or_none("var", "GIT_AUTHOR_IDENT") is None:
            name, email = name or "Open Brain", email or "openbrain@localhost"
        given = {"NAME": name, "EMAIL": email}
        return {
            f"GIT_{role}_{k}": v for role in ("AUTHOR", "COMMITTER") for k, v in given.items() if v
        }

    def dates(self) -> dict[str, tuple[float, float]]:
        """When each file was first and last committed. A clone resets the files' own times."""
        log = (
            self.text_or_none("log", "--format=%x01%at", "--name-only", "--no-renames", "-z") or ""
        )
        dates: dict[str, tuple[float, float]] = {}
        for commit in log.split("\x01")[1:]:
            when, *paths = commit.split("\0")
            for path in (each.removeprefix("\n").removeprefix(self.prefix) for each in paths):
                dates[path] = (float(when), dates.get(path, (0, float(when)))[1])
        with suppress(GitError):
            for path in dates.keys() & self.uncommitted():
                dates[path] = (dates[path][0], time.time())
        return dates

    def line_dates(self, path: str) -> dict[str, float]:
        """By the text of each line, when it was last changed."""
        blamed = self.text_or_none("blame", "--line-porcelain", "--", self.prefix + path) or ""
        times = re.findall(r"^author-time (\d+)", blamed, re.MULTILINE)
        lines = [line[1:].rstrip("\r") for line in blamed.split("\n") if line.startswith("\t")]
        return dict(zip(lines, map(float, times), strict=False))

    def cancel_network(self) -> None:
        """End a fetch or a push, and start no other. Local steps are left to finish."""
        self._is_cancelled = True
        if self._waiting_on_network:
            _end(self._waiting_on_network)

    def _listed(self, paths: Iterable[str]) -> bytes:
        return b"".join(os.fsencode(f"{self.prefix}{path}\0") for path in paths)

    def _run(self, arguments: tuple[str, ...], feed: bytes, environment: dict[str, str]) -> bytes:
        inherited = {k: v for k, v in os.environ.items() if k not in _OF_ANOTHER_REPOSITORY}
        is_remote = arguments[0] in ("fetch", "push")
        if is_remote and self._is_cancelled:
            raise GitError(f"There was no time left for git {arguments[0]}")
        try:
            process = subprocess.Popen(
                # Left to itself, git may start a housekeeper that outlives us.
                [
                    "git",
                    "-c",
                    "gc.autoDetach=false",
                    "-c",
                    "maintenance.autoDetach=false",
                    *arguments,
                ],
                cwd=self.top,
                env=inherited | _SETTINGS | environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # With no terminal, ssh cannot stop to ask for a password.
            )
        except OSError as error:
            raise GitError(f"Cannot run git: {error.strerror}") from error
        if is_remote:
            self._waiting_on_network = process
        try:
            output, stderr = process.communicate(feed, _TIMEOUT_SECONDS * (6 if is_remote else 1))
        except subprocess.TimeoutExpired:
            output, stderr = b"", b"it took too long"
        finally:
            _end(process)
            process.wait()
        if process.returncode:
            said = Masker().text((stderr or output).decode(errors="replace"))
            lines = [line for line in said.splitlines() if not line.startswith("hint:")]
            cause = shorten(" ".join(lines), 300).rstrip(".") or "it did not finish"
            raise GitError(f"git {arguments[0]} failed: {cause}")
        return output


def _composed(path: str) -> str:
    """The path with composed accents, as git on macOS spells it whatever the disk does."""
    return unicodedata.normalize("NFC", path)


def _end(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            if sys.platform == "win32":
                process.terminate()
            else:
                os.killpg(process.pid, signal.SIGTERM)  # Git removes its locks on this one.
