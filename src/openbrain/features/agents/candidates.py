"""What a candidate carries, and turning one into a kept memory."""

import math
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from openbrain.core.context import Context
from openbrain.core.writer import Writer
from openbrain.domain.details import DISTILLED
from openbrain.domain.memory import CITES, Link, Memory
from openbrain.domain.selection import Selection
from openbrain.store import memories
from openbrain.store.database import Connection

Grade = Literal["promoted", "rejected", "inconclusive", "duplicate"]


class Evidence(BaseModel):
    model_config = ConfigDict(defer_build=True)

    level: str = "local"
    occurrences: int = 1
    sessions: list[str] = []
    grade: Grade | None = None
    graded_by: str | None = None
    note: str | None = None


def live_candidates(connection: Connection, selection: Selection) -> list[Memory]:
    """The candidates, except those whose turns were all forgotten, as by undoing their import."""
    every = memories.selected(connection, selection, memories.numbers(connection, selection))
    cited = memories.having(
        connection, selection.namespaces, "id", {id for e in every for id in e.targets(CITES)}
    )
    forgotten = {each.id for each in cited if each.status == "deleted"}
    return [each for each in every if not forgotten.issuperset(each.targets(CITES))]


def evidence_of(candidate: Memory) -> Evidence:
    try:
        return Evidence.model_validate(candidate.details.get(DISTILLED, {}))
    except ValidationError:
        return Evidence()


def cited_by(connection: Connection, candidate: Memory) -> list[Memory]:
    return memories.having(connection, (candidate.namespace,), "id", candidate.targets(CITES))


def without_forgotten_turns(connection: Connection, candidate: Memory) -> Memory:
    """The candidate as the turns that are left support it, as after an import was undone."""
    cited = cited_by(connection, candidate)
    left = [each for each in cited if each.status != "deleted"]
    if len(left) == len(cited):
        return candidate
    gone = {Link(CITES, each.id) for each in cited if each not in left}
    lost = {e.session or e.id for e in cited} - {e.session or e.id for e in left}
    evidence = evidence_of(candidate)
    return with_evidence(
        replace(candidate, links=tuple(each for each in candidate.links if each not in gone)),
        occurrences=math.ceil(evidence.occurrences * len(left) / len(cited)),
        sessions=[each for each in evidence.sessions if each not in lost],
    )


def with_evidence(candidate: Memory, **values: Any) -> Memory:
    evidence = evidence_of(candidate).model_copy(update=values)
    return replace(
        candidate, details=candidate.details | {DISTILLED: evidence.model_dump(exclude_none=True)}
    )


def graded(
    context: Context,
    writer: Writer,
    candidate: Memory,
    grade: Grade,
    by: str,
    *,
    text: str | None = None,
    note: str | None = None,
) -> Memory:
    """Store a candidate's grade, and keep it as a memory if it is promoted.

    A rejected one is only hidden, so that it is recognised when it comes up again.
    """
    after = with_evidence(
        replace(candidate, text=text or candidate.text), grade=grade, graded_by=by, note=note
    )
    if grade in ("rejected", "duplicate"):
        after = replace(after, status="deleted")
    elif grade == "promoted":
        after = writer.secrets.mask(replace(after, standing="kept"))
        after = replace(after, path=writer.filing.inbox_path(after) if context.vault else None)
    stored = writer.update(candidate, after)
    writer.follow_up([stored])
    return stored
