"""Our hooks, as each client's settings spell them."""

import re
import shlex
import sys
from dataclasses import dataclass, field, replace
from typing import Any

from openbrain.base.errors import SettingsError

CHOICES = ("hooks", "record", "record_tools", "recall")

_OUR_HOOK = re.compile(
    r"(?:^|[\s/\\'\"])(?:open)?brain(?:\.exe)?['\"]? hook (?:claude|codex|cursor|gemini)\b"
)
_USUAL_SECONDS = 10
_NEEDS_NO_QUOTES = re.compile(r"[\w:/\\.=-]+")
_SINGLE_QUOTE = re.compile("['‘’‚‛]")  # PowerShell takes the curly ones for quotes too.


@dataclass(frozen=True)
class HookForm:
    events: dict[str, dict[str, str | None]]  # By the choice that installs them, with matchers.
    seconds: dict[str, int] = field(default_factory=dict)  # Where an event allows fewer.
    units_per_second: int = 1
    is_flat: bool = False  # Its file has a version, and an event's handlers are in no groups.
    takes_arguments: bool = False  # It can start a program with no shell between.

    def handler(self, words: list[str], environment: dict[str, str]) -> dict[str, Any]:
        """How the client is to run these words, with these variables.

        On Windows it may use Git Bash, PowerShell or cmd, which set variables in three ways. So
        there they are arguments, which the hook reads.
        """
        if sys.platform != "win32":
            pinned = (f"{name}={shlex.quote(value)}" for name, value in environment.items())
            return {"command": " ".join([*pinned, shlex.join(words)])}
        words = [*words, *(f"{name}={value}" for name, value in environment.items())]
        if self.takes_arguments:
            return {"command": words[0], "args": words[1:]}
        return {"command": _for_powershell(words)}

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> dict[str, Any]:
        timeout = self.seconds.get(event, _USUAL_SECONDS) * self.units_per_second
        handler = handler | {"timeout": timeout}
        if self.is_flat:
            return handler
        return ({"matcher": matcher} if matcher else {}) | {
            "hooks": [{"type": "command"} | handler]
        }


OF_CODEX = HookForm(
    {
        "hooks": {"SessionStart": None},
        # Before compaction too, so that the session is there to be handed back after it.
        "record": dict.fromkeys(("Stop", "PreCompact", "SessionEnd")),
        "record_tools": {"PostToolUse": "Bash|Edit|Write|MultiEdit|NotebookEdit|apply_patch"},
        "recall": {"UserPromptSubmit": None},
    },
    seconds={"SessionEnd": 3},  # The most that Codex allows there.
)
OF_CLAUDE = replace(
    OF_CODEX,
    events=OF_CODEX.events
    | {"record_tools": {"PostToolUse": "Bash|PowerShell|Edit|Write|MultiEdit|NotebookEdit"}},
    takes_arguments=True,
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
    for entry in (each for each in entries if not is_our_hook(each)):
        handlers = entry.get("hooks") or [] if isinstance(entry, dict) else []
        others = [each for each in handlers if not is_our_hook(each)]
        if others == handlers:
            kept.append(entry)
        elif others:
            kept.append(entry | {"hooks": others})
    return kept


def is_our_hook(handler: Any) -> bool:
    return isinstance(handler, dict) and bool(_OUR_HOOK.search(command_line(handler)))


def command_line(handler: dict[str, Any]) -> str:
    """A handler's command, with its arguments if they stand apart."""
    arguments = handler.get("args")
    words = [handler.get("command") or "", *(arguments if isinstance(arguments, list) else ())]
    return " ".join(map(str, words))


def _for_powershell(words: list[str]) -> str:
    """A line for PowerShell. If nothing needs quotes, cmd reads it too."""
    if all(map(_NEEDS_NO_QUOTES.fullmatch, words)):
        return " ".join(words)
    quoted = (
        word if word.isalpha() else "'" + _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word) + "'"
        for word in words
    )
    return f"& {' '.join(quoted)}"  # Without the &, a quoted path is printed and not run.
