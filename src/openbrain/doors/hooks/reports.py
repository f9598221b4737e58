"""Recording Cursor and Gemini CLI from what their hooks report: neither documents a transcript."""

from __future__ import annotations

import time

from openbrain.base.spool import read_or_none
from openbrain.base.transcripts.commands import note_command
from openbrain.base.transcripts.transcript import Transcript
from openbrain.doors.hooks.recording import spool_new

TYPE_CHECKING = False
if TYPE_CHECKING:
    from openbrain.doors.hooks.event import Event

# By event, the field that holds each speaker's words.
_SPEECH = {
    "beforeSubmitPrompt": {"user": "prompt"},
    "afterAgentResponse": {"assistant": "text"},
    "AfterAgent": {"user": "prompt", "assistant": "prompt_response"},
}
_NO_REPLY = "[no response text]"


def record_report(event: Event) -> None:
    speech = _SPEECH.get(event.name, {})
    # Tools run side by side, so their hooks keep no state.
    progress_file = event.progress_file("read") if speech else None
    transcript = Transcript(read_or_none(progress_file) if progress_file else None)
    transcript.line = time.time_ns() // 1_000_000  # With no file, the clock gives the order.
    transcript.note_origin(event.client, folder=event.folder)
    for role, field in speech.items():
        if event.text(field) != _NO_REPLY:
            transcript.say(role, event.text(field))
    if event.name == "afterFileEdit":
        transcript.note_file(event.text("file_path"))
    elif event.name == "afterShellExecution":
        note_command(transcript, event.text("command"), event.text("output"))
    elif event.name == "AfterTool" and not event.given["tool_response"].get("error"):
        _note_tool(event, transcript)
    if transcript.turns or transcript.traces:
        spool_new(event, transcript, progress_file)


def _note_tool(event: Event, transcript: Transcript) -> None:
    name, given = event.text("tool_name"), event.given["tool_input"]
    if name in ("write_file", "replace"):
        transcript.note_file(given["file_path"])
    elif name == "run_shell_command":
        note_command(transcript, given["command"], str(event.given["tool_response"]["llmContent"]))
    elif name == "write_todos":
        transcript.note_to_dos([(each["description"], each["status"]) for each in given["todos"]])
