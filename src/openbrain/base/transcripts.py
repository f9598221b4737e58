"""The prompts and replies in a Claude Code or Codex transcript, a line at a time.

Neither format is stable, so whatever is not recognised is passed over.
"""

from __future__ import annotations

import json
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CLAUDE_CODE, CODEX = "claude-code", "codex"

_UUID_LENGTH = 36
_LONGEST_TURN = 100_000
_WORTH_PARSING = (b'"user"', b'"assistant"', b"_message", b"Message", b"session_meta")
_NOT_SPEECH_FLAGS = ("isMeta", "isCompactSummary", "isApiErrorMessage")
HARNESS_PREFIXES = (
    *("<command-", "<local-command-", "<bash-", "<task-notification", "[Request interrupted"),
    *("<environment_context", "<user_instructions", "<ide_", "<turn_aborted"),
)
_CODEX_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}


class Transcript:
    """Reads turns from a transcript's lines, and gives each a key.

    A turn is known by its words and by how often they were said before in the session. So a hook
    that hears of a reply before the transcript has it, a later hook, and an import of the same file
    all give it the same key.
    """

    def __init__(self, state: dict[str, Any] | None = None, *, side_chains: bool = False) -> None:
        self.state: dict[str, Any] = state or {}
        self.folder: object = None  # Where the last record was made, if it says.
        self.damaged_lines = 0
        self._side_chains = side_chains

    def read(self, line: bytes) -> list[dict[str, Any]]:
        if not any(sign in line for sign in _WORTH_PARSING):
            return []
        try:
            record = json.loads(line.decode(errors="replace").lstrip("\ufeff"), strict=False)
            role, text = self._codex(record) if "payload" in record else self._claude(record)
        except (ValueError, RecursionError):
            if line.endswith(b"\n"):  # Else it is still being written.
                self.damaged_lines += 1
            return []
        except (TypeError, LookupError, AttributeError):
            return []
        return self.turns(role, text, record.get("timestamp"))

    def turns(
        self, role: str, text: str, at: object = None, *, counts: bool = True
    ) -> list[dict[str, Any]]:
        """The turns of one message.

        Usually one; none for the harness's own text, and several for a very long one.
        """
        text = _without_reminders(text)
        text = text.encode(errors="replace").decode().replace("\0", " ").strip()
        if not text or text.startswith(HARNESS_PREFIXES):
            return []
        said = self.state.setdefault("said", {})
        turns = []
        for start in range(0, len(text), _LONGEST_TURN):
            part = text[start : start + _LONGEST_TURN]
            checksum = _checksum(role, part)
            key = f"#{said.get(checksum, 0)}"
            turns.append(
                {
                    "role": role,
                    "text": part,
                    "key": key,
                    "at": at,
                    "thread": self.state.get("thread"),
                }
            )
            if counts:
                said[checksum] = said.get(checksum, 0) + 1
        if counts:
            self.state["last"] = _checksum(role, text.rpartition("\n")[2])
        return turns

    def ends_with_reply(self, text: str) -> bool:
        return bool(
            self.state.get("last") == _checksum("assistant", text.strip().rpartition("\n")[2])
        )

    def _claude(self, record: dict[str, Any]) -> tuple[str, str]:
        is_aside = record.get("isSidechain") and not self._side_chains
        if (
            record["type"] not in ("user", "assistant")
            or is_aside
            or any(map(record.get, _NOT_SPEECH_FLAGS))
        ):
            return "", ""
        self._note(CLAUDE_CODE, record.get("sessionId"), record.get("cwd"))
        self.folder = record.get("cwd")
        # A fork is another session that starts with a copy of the same records.
        if not self.state.get("said") and len(str(record.get("uuid"))) == _UUID_LENGTH:
            self.state["thread"] = record["uuid"]
        return record["type"], _text_of(record["message"]["content"])

    def _codex(self, record: dict[str, Any]) -> tuple[str, str]:
        payload = record["payload"]
        if record["type"] == "session_meta":
            self._note(CODEX, payload.get("id"), payload.get("cwd"))
        if record["type"] != "event_msg":
            return "", ""
        self._note(CODEX, None, None)
        item = payload.get("item", payload)
        return _CODEX_ROLES[item["type"]], _text_of(item.get("message") or item["content"])

    def _note(self, client: str, session: object, folder: object) -> None:
        for name, value in (("client", client), ("session", session), ("folder", folder)):
            if value and isinstance(value, str):
                self.state.setdefault(name, value)


def paragraph_checksums(text: str) -> list[str]:
    return [_checksum("", line) for line in text.split("\n") if line.strip()]


def _without_reminders(text: str) -> str:
    *closed, rest = text.split("</system-reminder>")
    parts = (each.partition("<system-reminder>") for each in closed)
    kept = (said if opened else f"{said}</system-reminder>" for said, opened, _ in parts)
    return "".join(kept) + rest


def _text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    texts = (block["text"] for block in content if block.get("type") in ("text", "Text"))
    return "\n\n".join(text for text in texts if not text.lstrip().startswith(HARNESS_PREFIXES))


def _checksum(role: str, text: str) -> str:
    return f"{zlib.crc32((role + text).encode(errors='replace')):x}"
