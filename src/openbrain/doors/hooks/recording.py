"""Putting what was said and done into the spool. The store is not opened."""

from __future__ import annotations

import os
import time

from openbrain.base.masking import Masker
from openbrain.base.project import branch_of
from openbrain.base.spool import Spool, read_or_none, write_private
from openbrain.base.transcripts.lines import read_line
from openbrain.base.transcripts.speech import without_private
from openbrain.base.transcripts.transcript import Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

    from openbrain.doors.hooks.event import Event

_CHARACTERS_PER_ENTRY = 50_000  # With one long turn on top, it still fits a server's limit.
_TURNS_PER_ENTRY = 200
_LONGEST_COMMAND = 500
_HOLD_USERS_TEXT = ("queue", "tasks", "remote")  # In a transcript's state.


def record_turns(event: Event) -> None:
    """Spool the transcript's new turns.

    Progress is noted only after the spool has them, so a crash repeats and never loses.
    """
    path, progress_file = event.text("transcript_path"), event.progress_file("read")
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    progress = read_or_none(progress_file) or {}
    if progress.get("offset", 0) > size:
        progress = {}
    if event.is_off:  # What was said meanwhile must not be recorded later either.
        passed = {"offset": size, "line": 0, "queue": [], "withholds": True}
        write_private(progress_file, progress | passed)
        return
    transcript = Transcript(progress, is_off_in=event.is_off_in)
    if size:
        with open(path, "rb") as file:
            _read_on(event, transcript, file, progress_file)
    if not transcript.state.get("is_helper"):  # The transcript can lag behind.
        transcript.hear_early(event.text("last_assistant_message"), is_coming=bool(path))
    spool_new(event, transcript, progress_file)


def _read_on(event: Event, transcript: Transcript, file: IO[bytes], progress_file: str) -> None:
    state = transcript.state
    offset = state.setdefault("offset", 0)
    while not state.get("line") and file.tell() < offset:  # Those lines were not counted.
        transcript.line += file.read(min(offset - file.tell(), 1 << 20)).count(b"\n")
    file.seek(offset)
    for line in file:
        before = len(transcript.turns)
        if not read_line(transcript, line):
            return
        state["offset"] += len(line)
        if len(turns := transcript.turns) > before and (
            len(turns) >= _TURNS_PER_ENTRY
            or sum(len(each["text"]) for each in turns) > _CHARACTERS_PER_ENTRY
        ):
            spool_new(event, transcript, progress_file)


def spool_new(event: Event, transcript: Transcript, progress_file: str | None = None) -> None:
    """Spool what has been gathered, and then note how far that was."""
    state = transcript.state
    if transcript.turns or transcript.traces:
        transcript.note("folder", event.folder)
        if "branch" not in state:  # The client does not say.
            transcript.note("branch", branch_of(event.folder))
    _spool(event, transcript.take(), state.get("session"))
    if progress_file:
        masked = {name: _masked(event, state[name]) for name in _HOLD_USERS_TEXT if name in state}
        write_private(progress_file, state | masked)


def record_tool_use(event: Event) -> None:
    given = event.given.get("tool_input")
    if not isinstance(given, dict):
        return
    command = given.get("command") or ""
    command = " ".join(command) if isinstance(command, list) else str(command)
    files = [str(given[key]) for key in ("file_path", "notebook_path") if given.get(key)]
    if event.text("tool_name") == "apply_patch":
        from openbrain.base.transcripts.codex import files_in_patch

        files = files_in_patch(command)
    if files and event.text("tool_name") != "Read":
        text = f"Edited {', '.join(each.removeprefix(event.folder + os.sep) for each in files)}"
    elif command:
        # Masked first, as a secret that is cut in two would not be recognised.
        text = f"Ran: {_masked(event, without_private(command))[:_LONGEST_COMMAND]}"
    else:
        return
    key = event.text("tool_use_id") or os.urandom(8).hex()
    _spool(event, [{"role": "tool", "text": text, "key": key}], None)


def _masked(event: Event, value: Any) -> Any:
    return Masker().value(value) if event.masks else value


def _spool(event: Event, turns: list[dict[str, Any]], session: str | None) -> None:
    if not turns:
        return
    now = f"{time.time():.3f}"
    for turn in turns:
        turn |= {"text": _masked(event, turn["text"]), "at": turn.get("at") or now}
        for trace in turn.get("work", ()):
            trace |= {part: _masked(event, trace[part]) for part in ("name", "text")}
    arguments = {
        "turns": turns,
        "session": event.session or session or "unknown",
        "agent": event.client,
        "project": event.project,
    }
    entry = {"operation": "record", "arguments": arguments, "namespace": event.setting("namespace")}
    Spool(event.home, event.setting("url"), event.setting("token")).put(entry)
