"""What operations return."""

import re
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field


class Value(BaseModel):
    """Read it as `value.id` or as `value["id"]`."""

    # Building a validator takes a millisecond, and a command needs few of them.
    model_config = ConfigDict(defer_build=True)

    def __getitem__(self, name: str) -> Any:
        if name not in type(self).model_fields:
            raise KeyError(name)
        return getattr(self, name)


class Reply(Value):
    notices: list[str] = Field(default_factory=list)

    @property
    def is_spooled(self) -> bool:
        """Whether this only says that the write waits for a server; see `Spooled`."""
        return isinstance(self, Spooled)

    def fit(self, tokens: int) -> None:
        """Shrink to about this size, and say what was left out."""

    def failure(self) -> str | None:
        """Why a command that prints this should still end in failure."""

    def cut_text(self, field: str, most_bytes: int, notice: str) -> None:
        encoded = self[field].encode()
        if len(encoded) > most_bytes:
            setattr(self, field, encoded[:most_bytes].decode(errors="ignore"))
            self.notices.append(notice)


class Spooled(Reply):
    """What any write returns while its server is away. Nothing of its result is known yet."""

    spooled: bool = True
    id: None = None
    duplicate: bool = False


class Page(Reply):
    ITEMS: ClassVar[str]  # The name of the list.

    offset: int = 0
    next_offset: int | None = None

    def fit(self, tokens: int) -> None:
        if estimate_tokens(self.model_dump_json()) <= tokens:
            return
        items: list[Value] = self[self.ITEMS]
        if left_out := fit_list(items, tokens):
            self.next_offset = self.offset + len(items)
            self.notices.append(
                f"Left out {left_out} more for length; ask again with offset={self.next_offset}."
            )


def fit_list(items: list[Any], tokens: int) -> int:
    """Cut the list to size, never below one item, and return how many went."""
    for position, item in enumerate(items):
        tokens -= estimate_tokens(item.model_dump_json())
        if tokens < 0 and position:
            left_out = len(items) - position
            del items[position:]
            return left_out
    return 0


def estimate_tokens(text: str) -> int:
    """A high estimate: English takes about four bytes a token, JSON and Chinese three."""
    return len(text.encode()) // 3


def most_tokens(text: str) -> int:
    """An estimate that is high also for ids, code and other scripts, for a strict budget."""
    pieces = len(re.findall(r"[A-Z]?[a-z]{1,4}|\S|\n", text))
    return pieces + (len(text.encode()) - len(text) + 1) // 2


def paged(items: list[Any], offset: int, limit: int) -> tuple[list[Any], dict[str, Any]]:
    """One page, and its offsets. `items` start at `offset`, and pass `limit` if there are more."""
    more = len(items) > limit
    return items[:limit], {"offset": offset, "next_offset": offset + limit if more else None}
