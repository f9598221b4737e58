"""What an endpoint was found to need is kept in the home, so that it is learned only once."""

from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel

from openbrain.base.spool import write_private
from openbrain.domain.memory import digest

Habits = TypeVar("Habits", bound=BaseModel)


class HabitsFile(Generic[Habits]):
    """A cache. If it is lost or cannot be written, the habits are learned again."""

    def __init__(self, home: Path | None, kind: type[Habits], endpoint: str) -> None:
        self._kind = kind
        self._file = home and home / "endpoints" / f"{digest(endpoint)[:16]}.json"

    def read(self) -> Habits:
        with suppress(OSError, ValueError):
            if self._file:
                return self._kind.model_validate_json(self._file.read_bytes())
        return self._kind()

    def write(self, habits: Habits) -> None:
        with suppress(OSError):
            if self._file:
                write_private(str(self._file), habits.model_dump())
