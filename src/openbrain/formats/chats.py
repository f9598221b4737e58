"""Finding conversations in a zip, a folder or a file, and reading them as a stream."""

import io
import json
import os
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import IO, Any, NamedTuple, cast

from openbrain.base.encoding import OR_FALLBACK, OR_UNFIT, UNFIT, detect_encoding, named_encoding
from openbrain.base.errors import InvalidInputError, first_line
from openbrain.base.project import detect_project, name_from_url
from openbrain.base.transcripts.lines import read_line
from openbrain.base.transcripts.speech import without_private
from openbrain.base.transcripts.transcript import FROM_AN_AGENT, Transcript
from openbrain.base.wording import count
from openbrain.domain.fields import storable
from openbrain.formats.archives import READ_ERRORS, File, json_files_in_zip, open_zstandard
from openbrain.formats.chat_exports import Conversation, conversation_in, stream_array
from openbrain.formats.lines import LONGEST_JSON_LINE, lines_of
from openbrain.formats.record import BadRecord, Record, without_opening_remarks

_HEAD = 1 << 18
_MOST_TRIED = 200  # Of the JSON files in a folder that also has documents.
_IS_EXPORT = re.compile(
    r'(?<!\\)"(?:mapping"\s*:\s*\{[^{}]*\{[^{}]*"(?:parent|message|children)"|chat_messages"\s*:\s*\[)'
)
_IS_TRANSCRIPT = re.compile(
    r'^\{(?=.*"(?:parentUuid|sessionId)"\s*:)(?=.*"type"\s*:\s*"(?:user|assistant)")(?=.*"message"\s*:\s*\{)'
    r'|^\{.{0,200}"type"\s*:\s*"(?:session_meta|event_msg|response_item)",\s*"payload"'
    r'|^\{"payload"\s*:\s*\{.*"type"\s*:\s*"(?:session_meta|event_msg)"\}',
    re.MULTILINE,
)
_OF_A_TRANSCRIPT = re.compile(
    r'\{.*"(?:parentUuid|leafUuid|isSnapshotUpdate|permissionMode)"\s*:'
    r'|\{"type":\s*"(?:queue-operation|api-request-route|call-started|atis-latch)"'
)
_FOLDER = re.compile(r'"cwd": ?("(?:[^"\\\x00-\x1f]|\\["\\/]|\\u[0-9a-fA-F]{4}){1,1000}")')
_WORKTREE = re.compile(r"[/\\]\.(?:claude[/\\])?worktrees[/\\]")  # What follows names no project.


class ChatTurn(NamedTuple):
    turn: dict[str, Any]
    fields: dict[str, Any]  # Of its memory.


class Chats:
    format = "chats"
    encoding = "utf-8"

    def __init__(
        self, path: Path, encoding: str | None, project: str | None, *, is_local: bool
    ) -> None:
        """The folders that an upload names are on another machine, and are not looked at."""
        self._path, self._named, self._project, self._is_local = path, encoding, project, is_local
        self._left_out: Counter[str] = Counter()  # Messages, by why.
        self._empty = self._unwanted = 0  # Whole conversations.
        self.size = self._done = self._within = 0
        self.records = self._records()

    def position(self) -> int:
        return self._done + self._within

    def notices(self) -> list[str]:
        parts = [
            f"{count(total, 'message')} {why}" for why, total in self._left_out.items() if total
        ]
        if self._empty:
            parts.append(count(self._empty, "empty conversation"))
        if self._unwanted:
            parts.append(f"{count(self._unwanted, 'conversation')} marked not to be remembered")
        return [f"Left out: {'; '.join(parts)}."] if parts else []

    def _records(self) -> Iterator[Record | BadRecord]:
        files = list(_files(self._path))
        self.size = sum(each.size for each in files)
        number = messages = 0
        named = cache(partial(project_of, given=self._project, is_local=self._is_local))
        for file in files:
            try:
                for conversation in self._conversations(file, is_alone=len(files) == 1):
                    number += 1
                    if isinstance(conversation, str):
                        yield BadRecord(number, f"{file.name}: {conversation}")
                        continue
                    project = named(conversation.folder, conversation.remote)
                    for turn in self._turns_of(conversation, project):
                        messages += 1
                        yield Record(number, turn)
            except (InvalidInputError, *READ_ERRORS) as error:
                if not messages and len(files) == 1:
                    raise InvalidInputError(
                        f"Cannot read {file.name}: {first_line(error)}."
                    ) from error
                yield BadRecord(number + 1, f"{file.name}: {first_line(error)}.")
            self._done, self._within = self._done + file.size, 0
        if not messages:
            raise InvalidInputError(" ".join([*self.notices(), _why_empty(self._path)]))

    def _turns_of(self, conversation: Conversation, project: str | None) -> list[ChatTurn]:
        self._left_out.update(conversation.left_out)
        turns = [each for each in conversation.turns if str(each["text"]).strip()]
        if conversation.is_unwanted:
            self._unwanted += 1
            return []
        if not (turns or conversation.left_out.get(FROM_AN_AGENT)):
            self._empty += 1
        title = storable(without_private(str(conversation.title or "")))[:500]
        fields = {
            "session": conversation.id[:200],
            "source": conversation.source,
            "project": project,
            "metadata": {"conversation": title} if title else {},
        }
        return [ChatTurn({"line": n} | each, fields) for n, each in enumerate(turns, 1)]

    def _conversations(self, file: File, *, is_alone: bool) -> Iterator[Conversation | str]:
        if file.name.lower().endswith(".zip"):
            raise InvalidInputError("It is not a whole zip file. Download it again")
        with _text(file, self._named) as text:
            head = text.read(_HEAD)
        if _is_transcript(head):
            transcript, problems = _transcript(file, self._named, of_helper=False)
            if is_alone and not (transcript.turns or transcript.state.get("is_helper")):
                # Claude Code's file for a sub-agent is read when it is named.
                transcript, problems = _transcript(file, self._named, of_helper=True)
            yield _conversation_in(transcript, Path(file.name).stem)
            yield from problems
        elif _IS_EXPORT.search(head) or Path(file.name).name.startswith("conversations"):
            with _text(file, self._named) as text:
                for value in stream_array(text):
                    self._within = min(cast(IO[bytes], text.buffer).tell(), file.size)
                    # Looked for here, as a turn is later rid of half emoji, which look the same.
                    if self._named and UNFIT in json.dumps(value, ensure_ascii=False):
                        yield _not_in(self._named, "This conversation")
                        continue
                    try:
                        yield conversation_in(value) or "This is no conversation."
                    except (TypeError, AttributeError, LookupError):
                        yield "This conversation has a form that is not known."


def project_of(
    folder: str | None,
    remote: str | None = None,
    *,
    given: str | None = None,
    is_local: bool = True,
) -> str | None:
    """The project of a session's folder. What was said in one that is gone must not come to hold
    everywhere, so then it is the `given` one, or the best guess."""
    if not folder:
        return None
    if is_local and (project := detect_project(folder)):
        return project
    if is_local and os.path.exists(folder):  # noqa: PTH110 - the method raises for a name too long.
        return None
    guess = name_from_url(remote) if remote else PureWindowsPath(_WORKTREE.split(folder)[0]).name
    return given or guess[:200] or None


def folders_in(transcript: Path) -> set[str]:
    """Every folder that its session worked in."""
    folders: set[str] = set()
    for file in _files(transcript):
        with _text(file, None) as text:
            folders.update(each for line in text for each in _FOLDER.findall(line))
    return {json.loads(each) for each in folders}


def holds_chats(path: Path, encoding: str | None) -> bool:
    """A zip or a folder that holds nothing else is taken for them, to be told what is missing."""
    if path.is_dir() or path.suffix.lower() in (".zst", ".zip"):
        return True
    if not path.is_file():
        return False
    try:
        if zipfile.is_zipfile(path) and path.suffix.lower() not in (".xlsx", ".docx", ".ods"):
            return True
        with _text(File(path.name, 0, partial(io.FileIO, path)), encoding) as text:
            head = text.read(_HEAD)
    except OSError:
        return False
    return _opens_chats(head, path)


def has_chats_inside(path: Path, encoding: str | None) -> bool:
    """Whether a folder or a zip is an export of chats, which may have pages beside them."""
    with suppress(InvalidInputError, *READ_ERRORS):
        for file in islice(_files(path), _MOST_TRIED):
            with _text(file, encoding) as text:
                if _opens_chats(text.read(_HEAD), Path(file.name)):
                    return True
    return False


def _opens_chats(head: str, path: Path) -> bool:
    is_json = without_opening_remarks(head)[:1] in ("[", "{") and '"openbrain": ' not in head
    if path.name.startswith("conversations") and "".join(head.split()) == "[]":
        return True
    return is_json and bool(_IS_EXPORT.search(head) or _is_transcript(head) or _is_manifest(path))


def _is_transcript(head: str) -> bool:
    return bool(_OF_A_TRANSCRIPT.match(head) or _IS_TRANSCRIPT.search(head))


def _is_manifest(path: Path) -> bool:
    return path.name.startswith("manifest") and path.suffix == ".json"


def _why_empty(path: Path) -> str:
    if _is_manifest(path) or (path.is_dir() and any(map(_is_manifest, path.iterdir()))):
        return (
            "Claude's manifest only lists links. Download the conversations zips that it names "
            "into a folder, and import that folder."
        )
    return (
        f"No message was found in {path}. Name a ChatGPT or Claude export (zip, folder or "
        "conversations.json), Claude Code or Codex transcripts, documents, an export of Notion, "
        "Evernote or Google Keep, or a folder with another system's tables as CSV (with headers) "
        "or JSON."
    )


def _not_in(encoding: str | None, what: str) -> str:
    return f"{what} holds bytes that are not {encoding}. Mend them, or name another --encoding."


def _transcript(
    file: File, encoding: str | None, *, of_helper: bool
) -> tuple[Transcript, list[str]]:
    """The whole transcript, as its last line may take back its first; and what was wrong in it."""
    transcript, problems = Transcript(of_helper=of_helper), []
    too_long: list[BadRecord] = []
    with _text(file, encoding) as text:
        try:
            for number, line in enumerate(lines_of(text, too_long, LONGEST_JSON_LINE), 1):
                if UNFIT in line:
                    problems.append(_not_in(encoding, f"Line {number}"))
                read_line(transcript, b"\n" if UNFIT in line else line.encode(errors="replace"))
        except (InvalidInputError, *READ_ERRORS) as error:
            if not transcript.turns:
                raise
            problems.append(f"{first_line(error)}.")
    problems += [each.message for each in too_long]
    if transcript.damaged_lines:
        problems.append(
            f"Left out {count(transcript.damaged_lines, 'line')} of JSON that is not valid."
        )
    return transcript, problems


def _conversation_in(transcript: Transcript, name: str) -> Conversation:
    state = transcript.state
    transcript.note("folder", state.get("folder"))
    remote = state.get("remote")
    return Conversation(
        state.get("client", ""),
        state.get("session") or name,
        None,
        transcript.take(),
        transcript.skipped,
        folder=state.get("folder"),
        remote=remote if isinstance(remote, str) else None,
    )


def _files(path: Path) -> Iterator[File]:
    for each in sorted(path.rglob("*")) if path.is_dir() else [path]:
        is_named, name = each == path, each.name.lower()
        is_aside = each.parent.name in ("subagents", "__MACOSX") or name.startswith("._")
        if not each.is_file() or (is_aside and not is_named):
            continue
        if (is_named or name.endswith(".zip")) and zipfile.is_zipfile(each):
            yield from json_files_in_zip(each)
        elif is_named or name.endswith((".json", ".jsonl", ".jsonl.zst", ".zip")):
            opener = open_zstandard if name.endswith(".zst") else io.FileIO
            yield File(str(each), each.stat().st_size, partial(opener, each))


def _text(file: File, named: str | None) -> io.TextIOWrapper:
    with file.open() as start:
        head = start.read(4096)
    if named:
        return io.TextIOWrapper(file.open(), named_encoding(named, head), OR_UNFIT)
    encoding = detect_encoding(io.BytesIO(head))
    if encoding.startswith(("utf-16", "utf-32")):
        return io.TextIOWrapper(file.open(), encoding, "replace")
    return io.TextIOWrapper(file.open(), "utf-8-sig", OR_FALLBACK)
