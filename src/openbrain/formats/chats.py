"""Finding conversations in a zip, a folder or a file, and reading them as a stream."""

import io
import json
import os
import re
import zipfile
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import IO, Any, NamedTuple, cast

from openbrain.base.encoding import OR_FALLBACK, OR_UNFIT, UNFIT, detect_encoding, named_encoding
from openbrain.base.errors import InvalidInputError, first_line
from openbrain.base.project import detect_project
from openbrain.base.transcripts import Transcript
from openbrain.base.wording import count
from openbrain.formats.archives import READ_ERRORS, File, json_files_in_zip, open_zstandard
from openbrain.formats.chat_exports import Conversation, conversation_in, stream_array
from openbrain.formats.lines import LONGEST_JSON_LINE, lines_of
from openbrain.formats.record import BadRecord, Record, without_opening_remarks

_HEAD = 1 << 18
_IS_EXPORT = re.compile(
    r'(?<!\\)"(?:mapping"\s*:\s*\{[^{}]*\{[^{}]*"(?:parent|message|children)"|chat_messages"\s*:\s*\[)'
)
_IS_TRANSCRIPT = re.compile(
    r'^\{(?=.*"(?:parentUuid|sessionId)"\s*:)(?=.*"type"\s*:\s*"(?:user|assistant)")(?=.*"message"\s*:\s*\{)'
    r'|^\{.{0,200}"type"\s*:\s*"(?:session_meta|event_msg)",\s*"payload"',
    re.MULTILINE,
)
_OF_A_TRANSCRIPT = re.compile(
    r'\{.*"(?:parentUuid|leafUuid|isSnapshotUpdate|permissionMode)"\s*:|\{"type":\s*"queue-operation"'
)
_TURNS_AT_ONCE = 500


class ChatTurn(NamedTuple):
    turn: dict[str, Any]
    fields: dict[str, Any]  # Of its memory.


class Chats:
    format = "chats"
    encoding = "utf-8"

    def __init__(self, path: Path, encoding: str | None, *, is_local: bool) -> None:
        """The folders that an upload names are on another machine, and are not looked at."""
        self._path, self._named, self._is_local = path, encoding, is_local
        self.size = self._done = self._within = 0
        self.records = self._records()

    def position(self) -> int:
        return self._done + self._within

    def _records(self) -> Iterator[Record | BadRecord]:
        files = list(_files(self._path))
        self.size = sum(each.size for each in files)
        number = messages = 0
        project_of = cache(_project_of if self._is_local else _name_of)
        for file in files:
            try:
                for conversation in self._conversations(file, is_alone=len(files) == 1):
                    number += 1
                    if isinstance(conversation, str):
                        yield BadRecord(number, f"{file.name}: {conversation}")
                        continue
                    title = (
                        str(conversation.title or "")[:500]
                        .encode(errors="replace")
                        .decode()
                        .replace("\0", "")
                    )
                    fields = {
                        "session": conversation.id[:200],
                        "source": conversation.source,
                        "project": project_of(conversation.folder),
                        "metadata": {"conversation": title} if title else {},
                    }
                    for turn in conversation.turns:
                        if str(turn["text"]).strip():
                            messages += 1
                            yield Record(number, ChatTurn(turn, fields))
            except (InvalidInputError, *READ_ERRORS) as error:
                if not messages and len(files) == 1:
                    raise InvalidInputError(
                        f"Cannot read {file.name}: {first_line(error)}."
                    ) from error
                yield BadRecord(number + 1, f"{file.name}: {first_line(error)}.")
            self._done, self._within = self._done + file.size, 0
        if not messages:
            raise InvalidInputError(_why_empty(self._path))

    def _conversations(self, file: File, *, is_alone: bool) -> Iterator[Conversation | str]:
        if file.name.lower().endswith(".zip"):
            raise InvalidInputError("It is not a whole zip file. Download it again")
        with _text(file, self._named) as text:
            head = text.read(_HEAD)
        if _is_transcript(head):
            found = False
            # A subagent's transcript is all side chain; it is read only when it is asked for.
            for side_chains in (False, True)[: 1 + is_alone]:
                for each in () if found else _transcript(file, self._named, side_chains):
                    found = found or isinstance(each, Conversation)
                    yield each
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


def _project_of(folder: str | None) -> str | None:
    """What was said in a folder that is gone must not come to hold everywhere."""
    if not folder or (project := detect_project(folder)):
        return project if folder else None
    is_there = os.path.exists(folder)  # noqa: PTH110 - the method raises for a name too long.
    return None if is_there else _name_of(folder)


def _name_of(folder: str | None) -> str | None:
    return PureWindowsPath(folder or "").name[:200] or None


def holds_chats(path: Path, encoding: str | None) -> bool:
    """A zip, or a folder without dumps, can hold nothing else that we import."""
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
        "conversations.json), Claude Code or Codex transcripts, or a folder with another "
        "system's tables as CSV (with headers) or JSON. For a folder of notes, use "
        "`brain vault attach`."
    )


def _not_in(encoding: str | None, what: str) -> str:
    return f"{what} holds bytes that are not {encoding}. Mend them, or name another --encoding."


def _transcript(
    file: File, encoding: str | None, side_chains: bool
) -> Iterator[Conversation | str]:
    transcript = Transcript(side_chains=side_chains)
    unfit: list[int] = []

    def lines(text: IO[str]) -> Iterator[bytes]:
        for number, line in enumerate(lines_of(text, LONGEST_JSON_LINE), 1):
            if UNFIT in line:
                unfit.append(number)
            else:
                yield line.encode(errors="replace")

    with _text(file, encoding) as text:
        turns = (turn for line in lines(text) for turn in transcript.read(line))
        while some := list(islice(turns, _TURNS_AT_ONCE)):
            state = transcript.state
            session = state.get("session") or Path(file.name).stem
            yield Conversation(state["client"], session, None, some, state.get("folder"))
    for number in unfit:
        yield _not_in(encoding, f"Line {number}")
    if transcript.damaged_lines:
        yield f"Left out {count(transcript.damaged_lines, 'line')} of JSON that is not valid."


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
