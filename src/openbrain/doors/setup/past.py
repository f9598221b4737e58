"""What Claude Code and Codex already hold on this machine: past sessions, and memory files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from openbrain.base.encoding import decode
from openbrain.base.errors import InvalidInputError
from openbrain.base.project import is_listed
from openbrain.base.transcripts.speech import without_private
from openbrain.base.wording import count
from openbrain.client.brain import Brain
from openbrain.domain.progress import Progress
from openbrain.doors.setup.clients import Client
from openbrain.doors.setup.config_files import ConfigFile, bytes_of
from openbrain.formats.chats import folders_in, project_of
from openbrain.markdown import frontmatter
from openbrain.markdown.document import with_lf

_INDEX_LINE = re.compile(r"(?m)^[-*] \[[^\]\n]{1,200}\]\([^)\n]{1,200}\.md\).*\n?")
_KINDS = {"feedback": "preference", "reference": "reference", "user": "fact"}


@dataclass(frozen=True)
class Past:
    sessions: list[Path]
    memory_files: dict[Path, str | None]  # Each with the folder that it is about, if it has one.

    def __bool__(self) -> bool:
        return bool(self.sessions or self.memory_files)

    def __str__(self) -> str:
        found = {"past session": self.sessions, "memory file": self.memory_files}
        return " and ".join(count(len(each), noun) for noun, each in found.items() if each)


def past_of(clients: list[Client]) -> Past:
    sessions: list[Path] = []
    memory_files: dict[Path, str | None] = {}
    for client in clients:
        if client.name == "codex":
            sessions += sorted(
                client.folder.glob("*sessions/**/rollout-*.jsonl*"), key=lambda e: e.name
            )
        elif client.name == "claude-code":
            # The oldest first, so that what a fork repeats stays with the session that said it.
            sessions += sorted(client.folder.glob("projects/*/*.jsonl"), key=_changed_at)
            memory_files |= dict.fromkeys(client.folder.glob("CLAUDE.md"))
            for folder in sorted(client.folder.glob("projects/*/memory")):
                about = _folder_behind(folder.parent, client)
                memory_files |= dict.fromkeys(sorted(folder.glob("*.md")), about)
    return Past(sessions, memory_files)


def bring_in(
    past: Past, brain: Brain, off: tuple[str, ...], progress: Progress
) -> tuple[str, list[str]]:
    """Import it, but nothing from where hooks are off. Returns what came in, and what did not."""

    def is_off(folder: str | None) -> bool:
        return bool(off and folder and is_listed(folder, project_of(folder), off))

    sessions = turns = kept_out = 0
    problems = []
    for number, file in enumerate(past.sessions, 1):
        progress("Bringing in past sessions", number, len(past.sessions))
        try:
            if off and any(map(is_off, folders_in(file))):
                kept_out += 1
                continue
            done = brain.import_(file, format="chats", no_wait=True)
        except (InvalidInputError, OSError) as error:
            if "No message was found" not in str(error):  # Many sessions end before a word is said.
                problems.append(f"{file} was left out: {error}")
            continue
        sessions, turns = sessions + bool(done.imported), turns + done.imported
        problems += [each.message for each in done.errors]
    wanted = {file: about for file, about in past.memory_files.items() if not is_off(about)}
    kept_out += len(past.memory_files) - len(wanted)
    memories = 0
    for row in _rows(wanted, problems):
        own = brain.acting_as(project=row["project"])
        newest = partial(own.browse, ref=row["ref"], source=row["source"], strict=True, limit=1)
        earlier = [own.fetch(each.id, version=1) for each in newest().memories]
        if any(each.text == row["text"] for each in earlier):
            continue
        done = brain.import_rows(rows=[{"value": row}])
        if earlier and (new := newest().memories[0].id) != earlier[0].id:  # The file was edited.
            own.supersede(old=earlier[0].id, new=new)
        memories += done.imported
        problems += [f"{row['ref']}: {each.message}" for each in done.errors]
    if kept_out:
        problems.append(f"Left out {count(kept_out, 'file')} from where hooks are off.")
    summary = (
        f"{count(sessions, 'session')} with {count(turns, 'turn')}; {count(memories, 'memory')}"
    )
    return summary, problems


def _rows(files: dict[Path, str | None], problems: list[str]) -> Iterator[dict[str, Any]]:
    for file, about in files.items():
        try:
            header, body = frontmatter.split(with_lf(decode(file.read_bytes())))
        except OSError as error:
            problems.append(f"{file} was left out: {error.strerror}.")
            continue
        try:
            values = frontmatter.read(header)
        except frontmatter.BrokenError:
            values, body = {}, header + body
        if file.name == "MEMORY.md":  # It mostly lists the others.
            body = _INDEX_LINE.sub("", body)
        body = without_private(body).strip()
        title = values.get("description") or values.get("name") or ""
        if any(line.strip() and not line.startswith("#") for line in body.splitlines()):
            yield {
                "text": body,
                "title": without_private(str(title))[:200],
                "kind": _KINDS.get(str(values.get("type"))),
                "project": project_of(about),
                "ref": file.name,
                "source": "claude-code",
                "created_at": datetime.fromtimestamp(_changed_at(file), UTC).isoformat(),
            }


def _folder_behind(project: Path, client: Client) -> str:
    """The folder that Claude Code named this one after, with a dash for each sign."""
    known = ConfigFile(client.servers_file, bytes_of(client.servers_file)).get("projects") or ()
    worked_in = (each for file in project.glob("*.jsonl") for each in folders_in(file))
    for folders in (known, worked_in, _folders_called(project.name, Path(Path.home().anchor))):
        for folder in folders:
            if _dashed(folder) == project.name:
                return str(folder)
    return f"/{project.name.lstrip('-')}"  # It is gone, and what it held must not become global.


def _folders_called(name: str, inside: Path) -> Iterator[Path]:
    """The folders on this machine whose paths, with dashes, are the start of that name."""
    with suppress(OSError):
        for each in inside.iterdir():
            if f"{name}-".startswith(f"{_dashed(each)}-") and each.is_dir():
                yield each
                yield from _folders_called(name, each)


def _dashed(folder: object) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


def _changed_at(file: Path) -> float:
    return file.lstat().st_mtime
