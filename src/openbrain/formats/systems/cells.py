"""A row of a foreign table. JSON has typed values where CSV has PostgreSQL's text for them."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import shorten
from openbrain.domain.fields import as_list
from openbrain.domain.time import DateOrder, parse_recorded
from openbrain.formats.record import whole_number

_ARRAY_ITEM = re.compile(r'"((?:[^"\\]++|\\.)*+)"?|([^,\s"][^,]*)', re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


class Cells:
    """Reads a row's columns by type.

    It remembers which were asked for, so that the rest can be kept as metadata.
    """

    def __init__(self, values: dict[str, Any], date_order: DateOrder | None) -> None:
        self._values = values
        self._date_order = date_order
        self._used: set[str] = set()

    def text(self, column: str) -> str | None:
        value = self._take(column)
        # Reading a CSV file changes line ends, and a row must be the same however it came.
        return None if value is None else re.sub(r"\r\n?", "\n", str(value))

    def word(self, column: str) -> str | None:
        return (self.text(column) or "").strip() or None

    def required(self, column: str) -> str:
        if (text := self.text(column)) is None:
            raise InvalidInputError(f"{column} is empty. Fill it in, or remove the row.")
        return text

    def flag(self, column: str) -> bool:
        return (self.word(column) or "").lower() in ("t", "true", "1", "yes")

    def number(self, column: str) -> int | None:
        word = self.word(column)
        number = whole_number(word)
        if word and number is None:
            raise InvalidInputError(
                f"{column} must be a whole number in plain digits, not {shorten(word, 40)!r}. "
                "Correct the row."
            )
        return number

    def fraction(self, column: str) -> float:
        word = self.required(column)
        try:
            return float(word)
        except ValueError:
            raise InvalidInputError(
                f"{column} must be a number, not {shorten(word, 40)!r}. Correct the row."
            ) from None

    def required_moment(self, column: str) -> datetime:
        return parse_recorded(self.required(column).strip(), self._date_order).start.astimezone(UTC)

    def moment(self, column: str) -> datetime | None:
        return self.required_moment(column) if self.word(column) else None

    def items(self, column: str) -> list[str]:
        value = self._take(column)
        if isinstance(value, str):
            text = value.strip()
            value = _array(text[1:-1]) if text[0] + text[-1] == "{}" else as_list(text)
        listed = value if isinstance(value, list) else [value]
        return [
            each.strip() if isinstance(each, str) else json.dumps(each, ensure_ascii=False)
            for each in listed
            if each not in (None, "")
        ]

    def document(self, column: str) -> Any:
        return _decoded(self._take(column))

    def mapping(self, column: str) -> dict[str, Any]:
        value = self.document(column)
        return value if isinstance(value, dict) else {column: value} if value else {}

    def rest(self) -> dict[str, Any]:
        unused = {k: _decoded(v) for k, v in self._values.items() if k not in self._used}
        return {k: v for k, v in unused.items() if v not in (None, "", [], {})}

    def _take(self, column: str) -> Any:
        self._used.add(column)
        value = self._values.get(column)
        return None if isinstance(value, str) and not value.strip() else value


def _array(inside: str) -> list[str]:
    return [
        bare or _ESCAPE.sub(r"\1", quoted)
        for quoted, bare in _ARRAY_ITEM.findall(inside)
        if bare != "NULL"
    ]


def _decoded(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
