"""What the reader of each app is given, and what it gives back."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import IO, Any, NamedTuple

from pydantic import ValidationError

from openbrain.base.encoding import FALLBACK
from openbrain.base.errors import InvalidInputError, first_line
from openbrain.base.wording import count, shorten
from openbrain.domain.details import ACTION_ITEMS
from openbrain.domain.fields import LARGEST_OBJECT, LONGEST_TEXT, LONGEST_TITLE
from openbrain.domain.time import DateOrder, parse_recorded
from openbrain.domain.validation import describe
from openbrain.formats.archives import READ_ERRORS, File
from openbrain.formats.detect import as_text
from openbrain.formats.record import without_opening_remarks
from openbrain.markdown.checkboxes import checkboxes_in

LARGEST_FILE = 200_000_000  # Bytes, of one that is read whole.
LARGEST_NOTE = 20_000_000  # With its markup.

_HEAD = 1 << 16
_ROOM_FOR_ITEMS = LARGEST_OBJECT - 1000  # The marks of what is inferred go beside them.


class Note(NamedTuple):
    title: str
    text: str  # Markdown. Its checkboxes become action items.
    created: object = None  # As the app wrote it.
    tags: Sequence[str] = ()
    metadata: Mapping[str, Any] = {}
    ref: str | None = None
    kind: str | None = None


class Problem(NamedTuple):
    message: str


Item = Note | Problem | dict[str, Any]  # The last is a row that needs no translating.


class Sample:
    """A file, for the apps to tell whether it is theirs. One that cannot be read is nobody's."""

    def __init__(self, file: File, encoding: str | None, *, is_alone: bool) -> None:
        self._file, self._encoding = file, encoding
        self.name, self.is_alone = file.name, is_alone

    @cached_property
    def head(self) -> str:
        start = b""
        with suppress(*READ_ERRORS), self._file.open() as raw:
            start = raw.read(_HEAD)
        return as_text(io.BytesIO(start), self._encoding).read()

    @cached_property
    def value(self) -> Any:
        """The whole file as JSON, or None."""
        if without_opening_remarks(self.head).startswith(("{", "[")):
            with suppress(InvalidInputError):
                return Reading(self._encoding, None).json(self._file)
        return None


class Reading:
    """One pass over an export: opens its files, and keeps count of what is left out."""

    def __init__(self, encoding: str | None, order: DateOrder | None) -> None:
        self._named, self._order = encoding, order
        self._left_out: Counter[tuple[str, str]] = Counter()
        self._undated, self._why_undated = 0, ""
        self.encoding, self.done = "utf-8", 0
        self.remarks: list[str] = []

    def leave_out(self, noun: str, why: str = "", *, number: int = 1) -> None:
        self._left_out[noun, why] += number

    def notices(self) -> list[str]:
        notices = list(self.remarks)
        parts = [
            f"{count(n, noun)} {why}".strip() for (noun, why), n in self._left_out.items() if n
        ]
        if parts:
            notices.append(f"Left out: {'; '.join(parts)}.")
        if self._undated:
            notices.append(
                f"Found no date of writing for {count(self._undated, 'note')}, so the time of the "
                f"import stands in. {self._why_undated}".strip()
            )
        return notices

    @contextmanager
    def open(self, file: File) -> Iterator[IO[str]]:
        try:
            with file.open() as raw, as_text(raw, self._named) as text:
                if text.encoding == FALLBACK:
                    self.encoding = FALLBACK
                yield text
        except READ_ERRORS as error:
            raise InvalidInputError(f"Cannot read it ({first_line(error)}).") from error

    def text(self, file: File, largest: int = LARGEST_NOTE) -> str:
        if file.size > largest:
            raise InvalidInputError(f"It has more than {largest:,} bytes. Split it.")
        with self.open(file) as text:
            return text.read()

    def json(self, file: File) -> Any:
        text = without_opening_remarks(self.text(file, LARGEST_FILE)).rstrip().removesuffix("```")
        try:
            return json.loads(text, strict=False)
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"Not valid JSON ({error}). Export it again.") from None

    def each(self, files: list[File], read: Callable[[File], Iterable[Item]]) -> Iterator[Item]:
        """The items of these files. A file that fails is named, and costs no other."""
        for file in files:
            before = self.done
            try:
                for item in read(file):
                    if isinstance(item, Problem):
                        yield Problem(f"{file.name}: {item.message}")
                    else:
                        yield item
            except InvalidInputError as error:
                yield Problem(f"{file.name}: {error}")
            except ValidationError as error:
                yield Problem(f"{file.name}: {describe(error, ())}")
            self.done = before + file.size

    def row_of(self, item: Item, source: str) -> dict[str, Any] | None:
        """The item as a row of an import, or None if it says nothing."""
        if isinstance(item, Problem):
            raise InvalidInputError(item.message)
        if not isinstance(item, Note):
            return item
        title = " ".join(item.title.split())
        short_title = shorten(title, LONGEST_TITLE)
        text = item.text.strip("\n").rstrip()
        if not text or short_title != title:
            text = f"{title}\n\n{text}".strip()
        if not text:
            self.leave_out("note", "without text")
            return None
        if len(text) > LONGEST_TEXT:
            raise InvalidInputError(too_long(title or text, LONGEST_TEXT))
        items = self._action_items(text)
        row = {
            "text": text,
            "title": short_title,
            "created_at": self._date(item.created),
            "tags": list(item.tags),
            "kind": item.kind,
            "ref": item.ref,
            "source": source,
            "details": items and {ACTION_ITEMS: items},
            "metadata": {name: value for name, value in item.metadata.items() if value},
        }
        return {name: value for name, value in row.items() if value}

    def _date(self, written: object) -> object:
        """A date that cannot be read costs no note. One yet to come would hide it until then."""
        try:
            if written and parse_recorded(written, self._order).start <= datetime.now(UTC):
                return written
        except InvalidInputError as error:
            self._why_undated = self._why_undated or str(error)
        self._undated += 1
        return None

    def _action_items(self, text: str) -> list[dict[str, Any]]:
        items, room = [], _ROOM_FOR_ITEMS
        for _, _, task in checkboxes_in(text):
            item = {
                "text": shorten(task.text, LONGEST_TITLE),
                "done": task.status in ("done", "cancelled"),
                "due": task.due and task.due.isoformat(),
            }
            room -= len(json.dumps(item, ensure_ascii=False)) + 2
            if room > 0:
                items.append(item)
            else:
                self.leave_out("action item", "of a very long checklist, which its text still has")
        return items


class App(NamedTuple):
    name: str  # Also the source of its memories.
    owns: Callable[[Sample], bool]
    read: Callable[[list[File], Reading], Iterator[Item]]
    # Given the names of its files, tells the others that come with them, such as attachments.
    extras: Callable[[list[str]], Callable[[str], bool]] | None = None
    adopts: tuple[str, ...] = ()  # Suffixes of files that are its own too, once most others are.


def too_long(title: str, longest: int) -> str:
    return f"{shorten(title, 60)!r} has more than {longest:,} characters. Split it."


def checkbox(text: str, *, is_done: bool) -> str:
    return f"- [{'x' if is_done else ' '}] {' '.join(text.split())}"
