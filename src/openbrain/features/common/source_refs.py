"""The documents that a memory rests on, listed in its metadata, and narrowing to one of them."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from openbrain.core.context import Context
from openbrain.domain.fields import Object
from openbrain.domain.selection import Selection
from openbrain.store import memories

SOURCE_REFS = "source_refs"

SourceScope = Annotated[
    Annotated[Object, Field(min_length=1)] | None,
    "Only if one of the source_refs in its metadata has all these values.",
]


def refs_within(metadata: dict[str, Any], scope: dict[str, Any]) -> list[dict[str, Any]]:
    """The references that have all the scope's values. Two that have half each do not count."""
    refs = metadata.get(SOURCE_REFS)
    listed = refs if isinstance(refs, list) else []
    return [each for each in listed if isinstance(each, dict) and scope.items() <= each.items()]


def within_sources(
    context: Context, selection: Selection, scope: dict[str, Any] | None
) -> Selection:
    """The selection, narrowed to the memories with such a reference, before any is ranked."""
    if scope is None:
        return selection
    with context.reading() as connection:
        found = memories.metadata_with(connection, selection.namespaces, SOURCE_REFS)
    return replace(selection, numbers=tuple(n for n, own in found if refs_within(own, scope)))
