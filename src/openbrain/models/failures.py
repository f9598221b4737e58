"""A failure that costs a wait is kept in a file for a while, so that no command waits twice."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class RememberedFailure:
    file: Path
    seconds: float
    circumstances: str  # One line. Under others, it is worth another try.

    def recent(self) -> str | None:
        """Why the last try failed, unless that is old."""
        try:
            age = time.time() - self.file.stat().st_mtime
            circumstances, _, reason = self.file.read_text(encoding="utf-8").partition("\n")
        except OSError:
            return None
        return reason if abs(age) < self.seconds and circumstances == self.circumstances else None

    def record(self, reason: str) -> None:
        with suppress(OSError):
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.write_text(f"{self.circumstances}\n{reason}", encoding="utf-8")

    def clear(self) -> None:
        with suppress(OSError):
            self.file.unlink()
