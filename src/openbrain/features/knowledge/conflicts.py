"""Listing, finding and settling conflicts."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.writer import writing
from openbrain.domain.fields import LONGEST_NAME, Id, Name, Text, Title, When, as_list
from openbrain.domain.memory import SUPERSEDES, SUPERSEDES_PART, Memory
from openbrain.domain.selection import Selection
from openbrain.features.common.conflict_judging import Tally, check
from openbrain.features.common.filters import Limit, Offset
from openbrain.features.common.lookup import find
from openbrain.features.common.views import Quote, quote
from openbrain.features.knowledge.settling import Decision, Ruling, Settlement, one_conflict
from openbrain.language.change import claim_at
from openbrain.store import jobs, judgements, memories
from openbrain.store.database import Connection
from openbrain.store.judgements import SETTLING_LINKS as SETTLING_LINKS
from openbrain.store.judgements import ConflictStatus, Judgement

_BATCH = 100


def _joined(ids: object) -> object:
    return ",".join(map(str, ids)) if isinstance(ids, list) else ids


Rulings = Annotated[list[Ruling], Field(max_length=500), BeforeValidator(as_list)]


class Conflict(Value):
    id: str
    status: ConflictStatus
    older: Quote
    newer: Quote
    reason: str
    severity: int
    confidence: float
    level: str
    detected_at: datetime
    settled_at: datetime | None  # The last change of the side that settled it.
    note: str | None
    decision: Decision | None  # None while it is open, or if something else has ended a side.


class Conflicts(Page):
    ITEMS = "conflicts"

    conflicts: list[Conflict]
    total: int


class Resolved(Conflict, Reply):
    """Of several, the first."""

    settled: int
    change: str


class Audit(Reply):
    checked: int
    judged: int
    judged_before: int
    judged_by_llm: int
    opened: int
    open: int


@operation(
    Right.READ,
    family=Family.CONFLICTS,
    unlisted=("id",),
    commands=("conflicts", "conflicts list"),
    help_group=HelpGroup.KNOWLEDGE,
    help_line="List and settle memories that disagree",
)
def conflicts_list(
    context: Context,
    *,
    status: Annotated[
        Literal["open", "resolved", "both_true", "ignored", "all"], "Which to list."
    ] = "open",
    since: Annotated[When | None, "Only those found since then."] = None,
    id: Annotated[Name | None, "Only this one."] = None,
    limit: Limit = 50,
    offset: Offset = 0,
    all_projects: Annotated[bool, "See every project."] = False,
) -> Conflicts:
    """List pairs of memories that seem to contradict each other."""
    with context.reading() as connection:
        found = judgements.conflicts(
            connection,
            context.readable,
            status=None if status == "all" else status,
            project=None if all_projects else context.project,
            since=context.start_of(since),
            id_prefix=id and id.lower(),
        )
        shown, position = paged(found[offset:], offset, limit)
        return Conflicts(conflicts=described(connection, shown), total=len(found), **position)


@operation(
    Right.WRITE,
    destructive=True,
    may_spool=True,
    family=Family.CONFLICTS,
    commands=("conflicts resolve",),
)
def conflicts_resolve(
    context: Context,
    id: Annotated[
        Annotated[Text, BeforeValidator(_joined)], "The conflict's id, or several with commas."
    ],
    decision: Annotated[Decision, "Which one is true now, or that both are."],
    *,
    more: Annotated[Rulings | None, "Others, each with its own decision."] = None,
    note: Annotated[Title | None, "Why."] = None,
) -> Resolved:
    """Settle conflicts. The winner supersedes the loser; undo reopens them."""
    ids = id.replace(",", " ").split() or [id]
    rulings = [Ruling(id=each[:LONGEST_NAME], decision=decision) for each in ids]
    settlement = Settlement(context, rulings + (more or []))
    with writing(context, "resolve") as writer:
        settled = settlement.apply(writer, note)
        (first,) = described(
            writer.connection, [one_conflict(context, writer.connection, settled[0])]
        )
    settlement.finish()
    return Resolved(**dict(first), settled=len(settled), change=writer.change.id)


@operation(Right.WRITE, family=Family.ADMIN, help_group=HelpGroup.KNOWLEDGE)
def audit(
    context: Context,
    id: Annotated[Id | None, "Check only this memory."] = None,
    *,
    all_: Annotated[bool, "Check every memory."] = False,
    since: Annotated[When | None, "Check those said since then."] = None,
    limit: Annotated[Limit, "How many of the newest to check."] = 100,
) -> Audit:
    """Check memories for conflicts. A pair is judged once, so a second audit is quick."""
    namespaces = (context.namespace,)
    selection = Selection(namespaces=namespaces, since=context.start_of(since))
    with context.reading() as connection:
        numbers = (
            [find(context, connection, id).number]
            if id
            else memories.numbers(connection, selection)
        )
    numbers = numbers if all_ or since else numbers[-limit:]
    tally = Tally()
    for start in range(0, len(numbers), _BATCH):
        with context.reading() as connection:
            batch = memories.selected(connection, selection, numbers[start : start + _BATCH])
        check(context, batch, tally)
        _finish_checks(context, batch)
        context.caller.progress("Checking", start + len(batch), len(numbers))
    with context.reading() as connection:
        still_open = len(judgements.conflicts(connection, namespaces, status="open"))
    return Audit(
        checked=tally.checked,
        judged=tally.judged,
        judged_before=tally.judged_before,
        judged_by_llm=tally.by_llm,
        opened=tally.opened,
        open=still_open,
    )


def _finish_checks(context: Context, checked: list[Memory]) -> None:
    """Take their jobs off the queue, but for any that has been edited meanwhile."""
    texts = {memory.number: memory.text for memory in checked}
    with context.writing(durable=False) as connection:
        found = memories.having(connection, (context.namespace,), "number", texts)
        jobs.finish(connection, jobs.CHECK, [m.number for m in found if m.text == texts[m.number]])


def described(
    connection: Connection, found: list[tuple[Judgement, ConflictStatus]]
) -> list[Conflict]:
    sides = _sides(connection, [judgement for judgement, _ in found])
    return [_described(e, status, sides[e.older], sides[e.newer]) for e, status in found]


def _described(judged: Judgement, status: ConflictStatus, older: Memory, newer: Memory) -> Conflict:
    decision = _decision(status, older, newer)
    return Conflict(
        id=judged.id,
        status=status,
        older=_claim(older, judged.older_at),
        newer=_claim(newer, judged.newer_at),
        reason=judged.reason,
        severity=judged.severity,
        confidence=judged.confidence,
        level=judged.level,
        detected_at=judged.judged_at,
        settled_at=_settled_at(status, older, newer),
        note=judged.note if status != "open" and judged.note_for in (None, decision) else None,
        decision=decision,
    )


def _decision(status: ConflictStatus, older: Memory, newer: Memory) -> Decision | None:
    if status == "both_true":
        return "both_true"
    if status == "ignored":
        return "ignore"
    if status == "resolved" and _ends(newer, older):
        return "newer"
    if status == "resolved" and _ends(older, newer):
        return "older"
    return None


def _ends(winner: Memory, loser: Memory) -> bool:
    return loser.id in (*winner.targets(SUPERSEDES), *winner.targets(SUPERSEDES_PART))


def _claim(memory: Memory, at: int | None) -> Quote:
    return quote(memory, text=claim_at(memory.text, at))


def _settled_at(status: ConflictStatus, older: Memory, newer: Memory) -> datetime | None:
    if status == "open":
        return None
    return newer.updated_at if older.status == "active" else older.updated_at


def _sides(connection: Connection, found: list[Judgement]) -> dict[int, Memory]:
    namespaces = tuple({each.namespace for each in found})
    numbers = [number for each in found for number in (each.older, each.newer)]
    read = memories.having(connection, namespaces, "number", numbers) if found else []
    return {memory.number: memory for memory in read}
