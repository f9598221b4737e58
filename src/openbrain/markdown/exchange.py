"""Pulling and pushing. A merge is built in git's object store and reaches the working tree as a
fast-forward, so the user's files never hold a marker and nothing is stashed or rebased."""

import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from openbrain.markdown.git import GitError, Repository
from openbrain.markdown.merge import merged

CONFLICT_COPY = re.compile(r" \(conflict [0-9a-f]{7}\)(?=\.[^./]*$|$)")


class UncommittedError(GitError):
    def __init__(self, files: str) -> None:
        super().__init__(
            f"Another machine changed {files}, which has uncommitted edits here; "
            "`brain vault sync --all` commits and merges them"
        )
        self.files = files


class Remote(NamedTuple):
    name: str
    branch: str

    @property
    def tracking(self) -> str:
        return f"refs/remotes/{self.name}/{self.branch}"


class _File(NamedTuple):
    path: str
    mode: str
    blob: str


class _Change(NamedTuple):
    old: _File | None
    new: _File | None


def remote_of(repository: Repository) -> Remote | None:
    branch = repository.branch()
    remotes = repository.text("remote").split()
    named = repository.text_or_none("config", f"branch.{branch}.remote") or "origin"
    upstream = repository.text_or_none("config", f"branch.{branch}.merge") or branch
    name = named if named in remotes else next(iter(remotes), None)
    return Remote(name, upstream.removeprefix("refs/heads/")) if name else None


def commit_named(repository: Repository, name: str) -> str | None:
    return repository.text_or_none("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")


def merge_commit(repository: Repository, remote: Remote) -> tuple[str | None, list[str]]:
    """A commit that holds both sides, unless HEAD does; and what a person should know of it."""
    ours, theirs = (commit_named(repository, name) for name in ("HEAD", remote.tracking))
    if not (ours and theirs):
        return theirs, []
    base = repository.text_or_none("merge-base", ours, theirs)
    if base in (ours, theirs):
        return None if base == theirs else theirs, []
    base = base or repository.text("mktree")  # Two clones of an empty repository share nothing.
    merge = _Merge(repository, base, ours, theirs)
    with tempfile.TemporaryDirectory() as folder:
        index = str(Path(folder) / "index")
        repository.run("read-tree", ours, GIT_INDEX_FILE=index)
        repository.run(
            "update-index", "-z", "--index-info", feed=merge.entries(), GIT_INDEX_FILE=index
        )
        tree = repository.text("write-tree", GIT_INDEX_FILE=index)
    message = f"brain: merge {remote.name}/{remote.branch}"
    commit = repository.text(
        "commit-tree",
        tree,
        "-p",
        ours,
        "-p",
        theirs,
        "-m",
        message,
        **repository.identity(),  # type: ignore[arg-type]
    )
    return commit, merge.remarks


def fast_forward(repository: Repository, commit: str) -> None:
    """Fast-forward to the commit.

    Git refuses, and changes nothing, if that would overwrite an uncommitted edit.
    """
    try:
        repository.run(
            "merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "-q", commit
        )
    except GitError as error:
        if blocked := re.search(r"would be overwritten by merge: (.*?)(?: Please|$)", str(error)):
            raise UncommittedError(blocked[1]) from error
        raise


class _Merge:
    """Their changes since the base, laid over our tree."""

    def __init__(self, repository: Repository, base: str, ours: str, theirs: str) -> None:
        self.remarks: list[str] = []
        self._repository = repository
        self._their_commit = theirs
        self._removed: list[_File] = []
        self._added: list[_File] = []
        mine = self._changes(base, ours)
        self._made_here = {each.new.path: each.new for each in mine if each.new}
        by_old_path = {each.old.path: each for each in mine if each.old}
        for change in self._changes(base, theirs):
            own = by_old_path.get(change.old.path) if change.old else None
            self._take(change, own.new if own else change.old)

    def entries(self) -> bytes:
        gone = [f"0 {'0' * len(each.blob)}\t{each.path}\0" for each in self._removed]
        return os.fsencode(
            "".join([*gone, *(f"{e.mode} {e.blob}\t{e.path}\0" for e in self._added)])
        )

    def _take(self, change: _Change, ours: _File | None) -> None:
        base, theirs = change
        if theirs is None:
            if ours and ours == base:
                self._removed.append(ours)
            elif ours:
                self.remarks.append(
                    f"{ours.path} was deleted on another machine but changed here, so it stays."
                )
            return
        if base and ours is None:
            self.remarks.append(
                f"{theirs.path} was deleted here but changed on another machine, so it is back."
            )
        if ours is None or base is None or (ours.path == base.path != theirs.path):
            namesake = self._made_here.get(theirs.path)
            if namesake and ours:  # They moved it to where we have made another.
                theirs = theirs._replace(path=ours.path)
            elif namesake:
                base, ours = None, namesake
        if ours is None:
            self._added.append(theirs)
            return
        path = theirs.path if base and ours.path == base.path else ours.path
        blob = self._merged_blob(base, ours, theirs)
        self._removed.append(ours)
        self._added.append(_File(path, ours.mode, blob or ours.blob))
        if blob is None:
            stem, suffix = os.path.splitext(path)  # noqa: PTH122
            copy = f"{stem} (conflict {self._their_commit[:7]}){suffix}"
            self._added.append(theirs._replace(path=copy))
            self.remarks.append(
                f"Two machines changed the same part of {path}. The other's version is {copy}: "
                "take what you need from it, and delete it."
            )

    def _merged_blob(self, base: _File | None, ours: _File, theirs: _File) -> str | None:
        if theirs.blob in (ours.blob, base and base.blob):
            return ours.blob
        if base and ours.blob == base.blob:
            return theirs.blob
        if not ours.path.lower().endswith(".md"):
            return None
        run = self._repository.run
        old = run("cat-file", "blob", base.blob) if base else None
        data = merged(old, run("cat-file", "blob", ours.blob), run("cat-file", "blob", theirs.blob))
        return (
            None
            if data is None
            else self._repository.text("hash-object", "-w", "--stdin", feed=data)
        )

    def _changes(self, base: str, side: str) -> list[_Change]:
        listed = iter(
            self._repository.text("diff-tree", "-r", "-z", "-M40%", base, side).split("\0")[:-1]
        )
        changes = []
        for entry in listed:
            old_mode, new_mode, old_blob, new_blob, letter = entry[1:].split()
            old = _File(next(listed), old_mode, old_blob)
            new = _File(next(listed) if letter[0] == "R" else old.path, new_mode, new_blob)
            changes.append(_Change(None if letter == "A" else old, None if letter == "D" else new))
        return changes
