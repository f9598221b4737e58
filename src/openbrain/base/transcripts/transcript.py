"""The turns and the traces of work that have been read, and the state to go on from."""

from __future__ import annotations

import zlib

from openbrain.base.transcripts.speech import OF_ANOTHER_AGENT, own_words, without_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

CLAUDE_CODE, CODEX, CURSOR, GEMINI = "claude-code", "codex", "cursor", "gemini"

# Why a message is left out, as an import reports it.
FROM_AN_AGENT = "between agents"
FROM_THE_CLIENT = "that the client wrote"
ABANDONED = "on a branch that was abandoned"
SWITCHED_OFF = "from where hooks are off"

OUTLAST_A_REWIND = ("commit", "pull_request", "rewind", "folder", "branch", "purge")
MAY_QUOTE_THE_USER = ("title", "summary", "plan")

_LONGEST_TURN = 100_000
_TWINS_AWAITED = 8


class Transcript:
    """Gathers a session's turns, and gives each a key.

    A turn is known by its words and by how often they were said before in the session. So a hook
    that hears of a reply before the transcript has it, a later hook, and an import of the same file
    all give it the same key.
    """

    def __init__(
        self,
        state: dict[str, Any] | None = None,
        *,
        of_helper: bool = False,
        is_off_in: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """With `of_helper`, a sub-agent's replies count too. Its brief never does."""
        self.state: dict[str, Any] = state or {}
        self.of_helper = of_helper
        self.line: int = self.state.get("line", 0)
        self.folder: str | None = self.state.get("folder")  # Where the last record was made.
        self.turns: list[dict[str, Any]] = []
        self.traces: list[dict[str, Any]] = []
        self.calls: dict[str, Any] = {}  # The uses of tools that await their results.
        self.skipped: dict[str, int] = {}
        self.damaged_lines = 0
        self._is_off_in = is_off_in

    def say(self, role: str, given: str, at: object = None, *, channel: str = "") -> bool:
        """Add a message, and return whether any of it was the speaker's own.

        Clients write some messages twice, in two channels. The second is passed over.
        """
        if not (text := self.public(own_words(given))):
            if given.lstrip().startswith(OF_ANOTHER_AGENT):
                self.skip(FROM_AN_AGENT)
            elif given.strip() and not own_words(given):
                self.skip(FROM_THE_CLIENT)
            return False
        if channel and self._is_twin(role, text, channel):
            return False
        turns = self._turns_of(role, text, at, counts=True)
        whole = _checksum(role, text)
        is_sent_again = role == "user" and self.state.get("whole") == whole
        self.state |= {"whole": whole, "last": _checksum(role, text.rpartition("\n")[2])}
        if role == "user":
            self.state.pop("early", None)
        else:
            self.note("step", "reply")
        if self._is_off():
            self.skip(SWITCHED_OFF)
            self._withhold()
        elif not (is_sent_again or set(_lines_of(text)) < set(self.state.get("early", ()))):
            self.turns += turns
        return True

    def hear_early(self, reply: str, *, is_coming: bool) -> None:
        """Add the last reply as a hook was told it, unless the transcript has it already."""
        text = self.public(own_words(reply))
        if text and self.state.get("last") != _checksum("assistant", text.rpartition("\n")[2]):
            self.turns += self._turns_of("assistant", text, None, counts=not is_coming)
            self.state["early"] = _lines_of(text)
            self.note("step", "reply")

    def note(self, kind: str, text: object, name: object = "") -> None:
        """Add a trace of work. Of those with one kind and name, the latest stands."""
        is_withheld = kind in MAY_QUOTE_THE_USER and self.state.get("withholds")
        if isinstance(text, str) and not (is_withheld or self._is_off()):
            trace = {"kind": kind, "name": without_private(str(name)), "line": self.line}
            self.traces.append(trace | {"text": without_private(text)})

    def note_tool_use(self) -> None:
        self.note("step", "tool")
        self.state.pop("whole", None)  # What is said again after this is meant again.

    def note_file(self, path: object) -> None:
        """Note an edit, by the file's path inside the session's folder."""
        if not (path and isinstance(path, str)):
            return
        name = path.replace("\\", "/")
        for folder in filter(None, (self.state.get("folder"), self.folder)):
            name = name.removeprefix(folder.replace("\\", "/").rstrip("/") + "/")
        is_outside = name == path.replace("\\", "/") and not name.startswith(".")
        if not (is_outside and ("/.claude/" in name or name.startswith("/tmp/"))):  # Scratch.
            self.note("file", "", name)

    def note_to_dos(self, items: list[tuple[str, str]]) -> None:
        """Note a whole list of to-dos, each a text and its status."""
        closed = ("completed", "cancelled", "deleted")
        still_open = (" ".join(text.split()) for text, status in items if status not in closed)
        self.note("to_dos", "\n".join(still_open))

    def note_origin(self, client: str, session: object = None, folder: object = None) -> None:
        for name, value in (("client", client), ("session", session), ("folder", folder)):
            if value and isinstance(value, str):
                self.state.setdefault(name, value)
        if folder and isinstance(folder, str):
            self.folder = folder

    def note_branch(self, branch: object) -> None:
        if branch and isinstance(branch, str) and branch != "HEAD" and not self._is_off():
            self.state["branch"] = branch

    def rewind(self, line: int) -> None:
        """Drop what was said and done since that line. The trace lets the store do the same."""
        kept = [each for each in self.turns if each["line"] < line]
        self.skip(ABANDONED, len(self.turns) - len(kept))
        self.turns = kept
        self.traces = [e for e in self.traces if e["line"] < line or e["kind"] in OUTLAST_A_REWIND]
        self.state.pop("whole", None)
        self.note("rewind", "", line)

    def skip(self, reason: str, total: int = 1) -> None:
        self.skipped[reason] = self.skipped.get(reason, 0) + total

    def take(self) -> list[dict[str, Any]]:
        """The turns since the last call. The last carries the traces, on no text if need be."""
        if (self.turns or self.traces) and "branch" in self.state:
            self.note("branch", self.state["branch"])
        latest = {(each["kind"], each["name"]): each for each in self.traces}
        turns, self.turns, self.traces = self.turns, [], []
        if latest:
            turns = turns or [{"role": "tool", "text": "", "key": ""}]
            turns[-1]["work"] = list(latest.values())
        self.state["line"] = self.line
        return turns

    def _turns_of(self, role: str, text: str, at: object, *, counts: bool) -> list[dict[str, Any]]:
        """Usually one, and several for a very long message."""
        said, turns = self.state.setdefault("said", {}), []
        shared = {"role": role, "at": at, "thread": self.state.get("thread"), "line": self.line}
        for start in range(0, len(text), _LONGEST_TURN):
            part = text[start : start + _LONGEST_TURN]
            checksum = _checksum(role, part)
            turns.append(shared | {"text": part, "key": f"#{said.get(checksum, 0)}"})
            if counts:
                said[checksum] = said.get(checksum, 0) + 1
        return turns

    def _is_twin(self, role: str, text: str, channel: str) -> bool:
        awaited = self.state.setdefault("twins", [])
        checksum = _checksum(role, "".join(text[:400].split())[:200])
        for each in awaited:
            if each[0] == checksum and each[1] != channel:
                awaited.remove(each)
                return True
        self.state["twins"] = [*awaited, [checksum, channel]][-_TWINS_AWAITED:]
        return False

    def public(self, text: str) -> str:
        public = without_private(text)
        if public != text:
            self._withhold()
        return public

    def _withhold(self) -> None:
        """Something is not to be recorded, and a client's summary could quote it."""
        self.state["withholds"] = True
        self.traces = [each for each in self.traces if each["kind"] not in MAY_QUOTE_THE_USER]

    def _is_off(self) -> bool:
        return bool(self.folder and self._is_off_in(self.folder))


def text_of(content: Any) -> str:
    """The text blocks of a message, without those that are all the client's."""
    if isinstance(content, str):
        return content
    kinds = ("text", "Text", "input_text", "output_text")
    texts = [block["text"] for block in content if block.get("type") in kinds]
    return "\n\n".join([each for each in texts if own_words(each)] or texts[:1])


def _lines_of(text: str) -> list[str]:
    return [_checksum("", line) for line in text.split("\n") if line.strip()]


def _checksum(role: str, text: str) -> str:
    return f"{zlib.crc32((role + text).encode(errors='replace')):x}"
