"""Putting what was said and done into the spool. The store is not opened."""

from __future__ import annotations

import os
import time

from openbrain.base.masking import Masker
from openbrain.base.spool import Spool, read_or_none, write_private
from openbrain.base.transcripts import Transcript, paragraph_checksums

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from openbrain.doors.hooks.event import Event

_CHARACTERS_PER_ENTRY = 50_000  # With one long turn on top, it still fits a server's limit.
_TURNS_PER_ENTRY = 200
_LONGEST_COMMAND = 500


def record_turns(event: Event) -> None:
    """Spool the transcript's new turns.

    Progress is noted only after the spool has them, so a crash repeats and never loses.
    """
    path, progress_file = event.text("transcript_path"), event.progress_file("read")
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    progress = read_or_none(progress_file) or {}
    transcript = Transcript(progress if progress.get("offset", 0) <= size else {})
    if event.is_off:  # What was said meanwhile must not be recorded later either.
        write_private(progress_file, transcript.state | {"offset": size})
        return
    turns: list[dict[str, Any]] = []
    offset, held = transcript.state.get("offset", 0), 0
    if size:
        with open(path, "rb") as file:
            file.seek(offset)
            for line in file:
                found = transcript.read(line)
                if not (found or line.endswith(b"\n")):
                    break  # It is still being written.
                offset += len(line)
                turns += [each for each in found if _is_wanted(event, transcript, each)]
                held += sum(len(turn["text"]) for turn in found)
                if held > _CHARACTERS_PER_ENTRY or len(turns) >= _TURNS_PER_ENTRY:
                    _spool(event, turns, transcript)
                    write_private(progress_file, transcript.state | {"offset": offset})
                    turns, held = [], 0
    reply = event.text("last_assistant_message")
    if reply and not transcript.ends_with_reply(reply):  # The transcript can lag behind.
        turns += transcript.turns("assistant", reply, counts=not path)
        transcript.state["early"] = paragraph_checksums(reply)
    _spool(event, turns, transcript)
    write_private(progress_file, transcript.state | {"offset": offset})


def _is_wanted(event: Event, transcript: Transcript, turn: dict[str, Any]) -> bool:
    """Whether to record the turn.

    Not if it was said where the hooks are off, nor if it is part of a reply that came early.
    """
    if isinstance(transcript.folder, str) and event.is_off_in(transcript.folder):
        return False
    if turn["role"] == "user":
        transcript.state.pop("early", None)
    early = transcript.state.get("early")
    return not (early and set(paragraph_checksums(turn["text"])) < set(early))


def record_tool_use(event: Event) -> None:
    given = event.given.get("tool_input")
    if not isinstance(given, dict):
        return
    command = given.get("command") or ""
    command = " ".join(command) if isinstance(command, list) else str(command)
    files = [str(given[key]) for key in ("file_path", "notebook_path") if given.get(key)]
    if event.text("tool_name") == "apply_patch":
        files = [
            line.partition(" File: ")[2]
            for line in command.splitlines()
            if line.startswith("*** ") and " File: " in line
        ]
    if files and event.text("tool_name") != "Read":
        text = f"Edited {', '.join(each.removeprefix(event.folder + os.sep) for each in files)}"
    elif command:
        # Masked first, as a secret that is cut in two would not be recognised.
        text = f"Ran: {(Masker().text(command) if event.masks else command)[:_LONGEST_COMMAND]}"
    else:
        return
    key = event.text("tool_use_id") or os.urandom(8).hex()
    _spool(event, [{"role": "tool", "text": text, "key": key}], Transcript())


def _spool(event: Event, turns: list[dict[str, Any]], transcript: Transcript) -> None:
    masker, now = Masker(), str(int(time.time()))
    for turn in turns:
        turn["text"] = masker.text(turn["text"]) if event.masks else turn["text"]
        turn["at"] = turn.get("at") or now
    if turns:
        session = event.session or transcript.state.get("session") or "unknown"
        arguments = {
            "turns": turns,
            "session": session,
            "agent": event.client,
            "project": event.project,
        }
        entry = {
            "operation": "record",
            "arguments": arguments,
            "namespace": event.setting("namespace"),
        }
        Spool(event.home, event.setting("url"), event.setting("token")).put(entry)
