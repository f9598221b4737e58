"""`brain hook CLIENT`. Whatever happens, it exits 0 and soon: it must never stop an agent.

What records a turn uses the standard library alone, and little of that.
"""

from __future__ import annotations

import _thread
import json
import os
import sys
import time

from openbrain.base.errors import first_line
from openbrain.base.transcripts.transcript import CLAUDE_CODE, CODEX, CURSOR, GEMINI
from openbrain.doors.hooks import recording
from openbrain.doors.hooks.event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_CLIENTS = {"claude": CLAUDE_CODE, "codex": CODEX, "cursor": CURSOR, "gemini": GEMINI}
_ENDS_OF_TURNS = ("Stop", "SessionEnd", "PreCompact")
_REPORTS = (
    *("beforeSubmitPrompt", "afterAgentResponse", "afterFileEdit", "afterShellExecution"),
    *("AfterAgent", "AfterTool"),
)
_WANT_CONTEXT = ("SessionStart", "sessionStart", "UserPromptSubmit", "BeforeAgent")
_PATIENCE_SECONDS = 5


def run_hook(arguments: list[str]) -> NoReturn:
    _thread.start_new_thread(_give_up_in_time, ())
    try:
        if not (client := _CLIENTS.get("".join(arguments[:1]))):
            raise ValueError("name the client: claude, codex, cursor or gemini")
        home = arguments[arguments.index("--home") + 1] if "--home" in arguments else None
        for name, _, value in (each.partition("=") for each in arguments):
            if name.startswith("OPENBRAIN_"):  # As set-up writes them on Windows.
                os.environ[name] = value
        data = sys.stdin.buffer.read()
        given = json.loads(data.decode(json.detect_encoding(data), errors="replace"))
        if given.get("hook_event_name") == "beforeSubmitPrompt":
            print('{"continue": true}')  # Cursor waits for this, whatever happens next.
        if client == CURSOR or "cursor_version" not in given:  # It also runs Claude Code's hooks.
            _handle(Event(client, given, home))
    except BaseException as error:
        _exit_hook(f"did nothing: {first_line(error)}")
    _exit_hook()


def _handle(event: Event) -> None:
    if event.name in _ENDS_OF_TURNS and not event.is_reported:
        recording.record_turns(event)
    elif event.is_off:
        return
    elif event.name == "PostToolUse":
        recording.record_tool_use(event)
    elif event.name in _REPORTS:
        from openbrain.doors.hooks.reports import record_report

        record_report(event)
    elif event.name in _WANT_CONTEXT:
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
        from openbrain.doors.hooks.injection import inject

        inject(event)


def _give_up_in_time() -> None:
    time.sleep(_PATIENCE_SECONDS)
    _exit_hook(f"gave up after {_PATIENCE_SECONDS} seconds")


def _exit_hook(complaint: str = "") -> NoReturn:
    try:
        if complaint:
            print(f"brain hook {complaint}.", file=sys.stderr)
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(0)
