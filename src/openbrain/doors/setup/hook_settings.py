"""Our hooks, as each client's settings spell them."""

import re
from dataclasses import dataclass, field
from typing import Any

from openbrain.base.errors import SettingsError

CHOICES = ("hooks", "record", "record_tools", "recall")

_OUR_HOOK = re.compile(
    r"(?:^|[\s/\\'\"])(?:open)?brain(?:\.exe)?['\"]? hook (?:claude|codex|cursor|gemini)\b"
)
_USUAL_SECONDS = 10


@dataclass(frozen=True)
class HookForm:
    events: dict[str, dict[str, str | None]]  # By the choice that installs them, with matchers.
    seconds: dict[str, int] = field(default_factory=dict)  # Where an event allows fewer.
    units_per_second: int = 1
    is_flat: bool = False  # Its file has a version, and an event's handlers are in no groups.

    def entry(self, event: str, matcher: str | None, command: str) -> dict[str, Any]:
        timeout = self.seconds.get(event, _USUAL_SECONDS) * self.units_per_second
        handler = {"command": command, "timeout": timeout}
        if self.is_flat:
            return handler
        return ({"matcher": matcher} if matcher else {}) | {
            "hooks": [{"type": "command"} | handler]
        }


OF_CLAUDE_AND_CODEX = HookForm(
    {
        "hooks": {"SessionStart": None},
        # Before compaction too, so that the session is there to be handed back after it.
        "record": dict.fromkeys(("Stop", "PreCompact", "SessionEnd")),
        "record_tools": {"PostToolUse": "Bash|Edit|Write|MultiEdit|NotebookEdit|apply_patch"},
        "recall": {"UserPromptSubmit": None},
    },
    seconds={"SessionEnd": 3},  # The most that Codex allows there.
)
OF_CURSOR = HookForm(
    {
        "hooks": {"sessionStart": None},
        "record": dict.fromkeys(
            ("beforeSubmitPrompt", "afterAgentResponse", "afterFileEdit", "afterShellExecution")
        ),
    },
    is_flat=True,
)
OF_GEMINI = HookForm(
    {
        "hooks": {"SessionStart": None},
        "record": {
            "AfterAgent": None,
            "AfterTool": "^(write_file|replace|run_shell_command|write_todos)$",
        },
        "recall": {"BeforeAgent": None},
    },
    units_per_second=1000,
)


def without_ours(entries: Any) -> list[Any]:
    """An event's entries without our handlers, whether those stand alone or in groups."""
    if not isinstance(entries, list):
        raise SettingsError(
            "Its hooks are not lists, so they were left alone. Correct them, and try again."
        )
    kept = []
    for entry in (each for each in entries if not _is_ours(each)):
        handlers = entry.get("hooks") or [] if isinstance(entry, dict) else []
        others = [each for each in handlers if not _is_ours(each)]
        if others == handlers:
            kept.append(entry)
        elif others:
            kept.append(entry | {"hooks": others})
    return kept


def _is_ours(handler: Any) -> bool:
    return isinstance(handler, dict) and bool(_OUR_HOOK.search(str(handler.get("command"))))
