"""An app's export as the rows of an import."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import count, shorten
from openbrain.domain.time import DateOrder
from openbrain.formats.record import BadRecord, Record

if TYPE_CHECKING:
    from openbrain.formats.apps.recognition import Recognised


class AppExport:
    """In its errors, a line counts notes, and the message names the file."""

    def __init__(self, found: "Recognised") -> None:
        self._reading, self._apps, self._strangers = found
        self.format = ", ".join(app.name for app in self._apps)
        self.size = sum(file.size for files in self._apps.values() for file in files)
        self.records = self._records()

    @classmethod
    def at(cls, path: Path, encoding: str | None, order: DateOrder | None) -> Self | None:
        """The export that a file, a folder or a zip clearly is, if any."""
        from openbrain.formats.apps.recognition import recognise

        found = recognise(path, encoding, order)
        return cls(found) if found else None

    @property
    def encoding(self) -> str:
        return self._reading.encoding

    def position(self) -> int:
        return self._reading.done

    def notices(self) -> list[str]:
        notices = self._reading.notices()
        if self._strangers:
            notices.append(
                f"Left out {count(len(self._strangers), 'other file')}, which you can import "
                f"separately: {shorten(', '.join(self._strangers), 300)}"
            )
        return notices

    def _records(self) -> Iterator[Record | BadRecord]:
        number = 0
        for app, files in self._apps.items():
            for item in app.read(files, self._reading):
                try:
                    row = self._reading.row_of(item, app.name)
                except InvalidInputError as error:
                    yield BadRecord(number := number + 1, str(error))
                else:
                    if row is not None:
                        yield Record(number := number + 1, row)
