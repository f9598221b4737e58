"""A tool is a typed function that takes `call`, and gives text or anything that JSON can hold."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, create_model
from pydantic_core import to_jsonable_python

from openbrain.base.errors import SpooledError
from openbrain.core.operation import REQUIRED, validated
from openbrain.core.principal import Right
from openbrain.core.reply import Reply

Function = TypeVar("Function", bound=Callable[..., Any])
Row = dict[str, Any]

_MOST_AT_ONCE = 1000


class Call:
    """Runs operations for one tool, and keeps their notices."""

    def __init__(self, run: Callable[[str, dict[str, Any]], Reply]) -> None:
        self._run = run
        self.notices: list[str] = []

    def __call__(self, operation: str, /, **arguments: Any) -> Any:
        reply = self._run(operation, {k: v for k, v in arguments.items() if v is not None})
        if reply.is_spooled:
            raise SpooledError(reply.notices[0])
        self.notices += [each for each in reply.notices if each not in self.notices]
        return reply

    def every(self, operation: str, /, **arguments: Any) -> list[Any]:
        """The items of all its pages."""
        items, offset = [], 0
        while offset is not None:
            page = self(operation, **arguments, limit=_MOST_AT_ONCE, offset=offset)
            items += page[page.ITEMS]
            offset = page.next_offset
        return items

    def whole(self, memories: list[Any]) -> list[Any]:
        """Lists leave out long texts and the rarer fields."""
        ids = [each.id for each in memories]
        portions = (ids[at : at + _MOST_AT_ONCE] for at in range(0, len(ids), _MOST_AT_ONCE))
        return [each for some in portions for each in self("fetch_many", ids=some).memories]


@dataclass(frozen=True)
class NullMeans:
    """On an argument whose null is a value. Any other null counts as left out."""

    value: Any


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    right: Right  # For listing it; each operation checks its own.
    family: str | None = None  # By which it can be switched off.
    destructive: bool = False

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @property
    def read_only(self) -> bool:
        return self.right in (Right.READ, Right.NONE)

    @cached_property
    def input(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is REQUIRED else each.default)
            for each in list(inspect.signature(self.function).parameters.values())[1:]
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    def run(self, call: Call, arguments: Mapping[str, Any]) -> Any:
        fields = self.input.model_fields
        meant = {
            name: each.value
            for name in fields.keys() & arguments.keys()
            for each in fields[name].metadata
            if isinstance(each, NullMeans) and arguments[name] is None
        }
        given = validated(self.name, self.input, list(fields), {**arguments, **meant})
        return to_jsonable_python(self.function(call, **given))


@dataclass(frozen=True)
class Toolset:
    instructions: str
    failure: Callable[[str], Any] = str  # An error's message, as that system words it.
    tools: dict[str, Tool] = field(default_factory=dict)

    def tool(
        self, right: Right, family: str | None = None, *, destructive: bool = False
    ) -> Callable[[Function], Function]:
        def declare(function: Function) -> Function:
            self.tools[function.__name__] = Tool(function, right, family, destructive)
            return function

        return declare


def renamed(value: Any, *same: str, **other: str) -> Row:
    """The fields in `same` as they are, and each of `other` under its new name."""
    return {name: value[name] for name in same} | {new: value[old] for new, old in other.items()}
