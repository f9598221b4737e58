"""A tool is a typed function that takes `brain`, and gives text or anything that JSON can hold."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypedDict, TypeVar

from pydantic import BaseModel, ConfigDict, create_model
from pydantic_core import to_jsonable_python

from openbrain.base.errors import SpooledError
from openbrain.client.brain import Brain
from openbrain.core.operation import REQUIRED, Operation, Result, validated
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Value
from openbrain.domain.fields import as_list
from openbrain.features.memories.reading import Whole

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
SomePage = TypeVar("SomePage", bound=Page, covariant=True)
Row = dict[str, Any]

_MOST_AT_ONCE = 1000


class HasId(Protocol):
    id: str


class PagedMethod(Protocol[SomePage]):
    def __call__(self, *, limit: int, offset: int) -> SomePage: ...


class GivenFilters(TypedDict, total=False):
    kind: list[str]
    tags: list[str]
    people: list[str]
    project: str
    since: str
    until: str


class ToolBrain(Brain):
    """The brain for one call of a tool. It keeps the notices, as a tool's reply has none."""

    def __init__(self, brain: Brain) -> None:
        super().__init__(brain.target, brain.caller)
        self._brain = brain
        self.notices: list[str] = []

    def _run(self, operation: Operation[..., Result], arguments: Mapping[str, Any]) -> Result:
        reply = self._brain._run(operation, arguments)
        if reply.is_spooled:
            raise SpooledError(reply.notices[0])
        self.notices += [each for each in reply.notices if each not in self.notices]
        return reply

    def fetch_whole(self, memories: Iterable[HasId]) -> list[Whole]:
        """Read each memory in full, as lists leave out long texts and the rarer fields."""
        ids: list[str | int] = [each.id for each in memories]
        portions = (ids[at : at + _MOST_AT_ONCE] for at in range(0, len(ids), _MOST_AT_ONCE))
        return [each for some in portions for each in self.fetch_many(some).memories]


class Outcome(NamedTuple):
    result: Any
    notices: list[str]


@dataclass(frozen=True)
class NullMeans:
    """Marks an argument whose null stands for a value. Any other null counts as left out."""

    value: Any


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    right: Right  # For listing it; each operation checks its own.
    family: str | None = None  # By which it can be switched off.
    destructive: bool = False
    notices_inside: bool = False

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

    def run(self, brain: Brain, arguments: Mapping[str, Any]) -> Outcome:
        fields = self.input.model_fields
        meant = {
            name: each.value
            for name in fields.keys() & arguments.keys()
            for each in fields[name].metadata
            if isinstance(each, NullMeans) and arguments[name] is None
        }
        given = validated(self.name, self.input, list(fields), {**arguments, **meant})
        tool_brain = ToolBrain(brain)
        result, notices = to_jsonable_python(self.function(tool_brain, **given)), tool_brain.notices
        if self.notices_inside and notices and isinstance(result, dict):
            return Outcome(result | {"notices": notices}, [])
        return Outcome(result, notices)


@dataclass(frozen=True)
class Toolset:
    instructions: str
    failure: Callable[[str], Any] = str  # An error's message, as that system words it.
    # For a system whose client reads an object only from a reply with no further text block.
    notices_inside: bool = False
    tools: dict[str, Tool] = field(default_factory=dict)

    def tool(
        self, right: Right, family: str | None = None, *, destructive: bool = False
    ) -> Callable[[Function], Function]:
        def declare(function: Function) -> Function:
            self.tools[function.__name__] = Tool(
                function, right, family, destructive, self.notices_inside
            )
            return function

        return declare


def every(method: PagedMethod[SomePage], items_of: Callable[[SomePage], list[Item]]) -> list[Item]:
    """Collect the items of all the method's pages."""
    items: list[Item] = []
    offset: int | None = 0
    while offset is not None:
        page = method(limit=_MOST_AT_ONCE, offset=offset)
        items += items_of(page)
        offset = page.next_offset
    return items


def filters(
    *,
    kind: str | list[str] | None = None,
    tags: str | list[str] | None = None,
    people: list[str] | None = None,
    project: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> GivenFilters:
    """Keep the filters that have a value, as the operations' types allow no None for them."""
    given = GivenFilters()
    if kind is not None:
        given["kind"] = as_list(kind)
    if tags is not None:
        given["tags"] = as_list(tags)
    if people is not None:
        given["people"] = people
    if project is not None:
        given["project"] = project
    if since is not None:
        given["since"] = since
    if until is not None:
        given["until"] = until
    return given


def renamed(value: Value | Row, *same: str, **other: str) -> Row:
    """Copy the fields in `same` as they are, and each of `other` under its new name."""
    return {name: value[name] for name in same} | {new: value[old] for new, old in other.items()}
