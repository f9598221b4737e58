"""Taking an assistant's answers to a batch of upkeep: all of them, or none."""

from dataclasses import replace
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.core.writer import Writer, writing
from openbrain.domain.episodes import SUMMARY, feeds_an_episode
from openbrain.domain.fields import Id, Name, Names, Tags, Text, Title, Word, as_list
from openbrain.domain.memory import CITES, Link, Memory, new_id
from openbrain.features.agents.distilling import Statements
from openbrain.features.agents.extraction import Extracted
from openbrain.features.common.lookup import find, find_to_change
from openbrain.features.knowledge import prose
from openbrain.features.knowledge.settling import Ruling, Settlement
from openbrain.features.knowledge.wiki import drafted_page, save_page
from openbrain.features.knowledge.wiki_sources import Subject
from openbrain.features.memories.inferring import corrected, open_fields_of
from openbrain.language.statements import StatementKind
from openbrain.models.reader import KINDS
from openbrain.store.database import Connection

_LONGEST_SUMMARY = 1500

Item = TypeVar("Item")
Several = Annotated[list[Item], Field(max_length=100), BeforeValidator(as_list)]


def _not_empty(value: Any) -> Any:
    if not value:
        raise ValueError("has an answer with no text or no citations; give at least one")
    return value


class _Answer(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid")


class SummaryGiven(_Answer):
    id: Id
    text: Text
    citations: Annotated[Names, AfterValidator(_not_empty)]


class CandidateGiven(_Answer):
    kind: StatementKind
    text: Annotated[Title, AfterValidator(_not_empty)]
    citations: Annotated[Names, AfterValidator(_not_empty)]


class LabelsGiven(_Answer):
    id: Id
    kind: Word
    tags: Tags = []
    people: Names | None = None


class PageGiven(_Answer):
    id: Name
    draft: prose.Draft


class Tidied(Reply):
    summaries: int
    candidates: int  # New ones, which wait for a person.
    conflicts: int
    labels: int
    pages: int
    change: str


@operation(Right.WRITE, destructive=True, family=Family.TIDY, help_group=HelpGroup.PLUMBING)
def tidy_apply(
    context: Context,
    *,
    summaries: Annotated[Several[SummaryGiven] | None, "Of sessions."] = None,
    candidates: Annotated[Several[CandidateGiven] | None, "For the user to grade."] = None,
    conflicts: Annotated[Several[Ruling] | None, "Each an id and a decision."] = None,
    labels: Annotated[Several[LabelsGiven] | None, "Of notes."] = None,
    pages: Annotated[Several[PageGiven] | None, "Each an id and a draft."] = None,
) -> Tidied:
    """Save your answers to tidy, as one change."""
    if not (summaries or candidates or conflicts or labels or pages):
        raise InvalidInputError("There is nothing to save. Call tidy, and answer what it gives.")
    context = context.reading_only(context.namespace)
    settlement = Settlement(context, conflicts or [])
    drafts = [drafted_page(context, _subject(context, e.id), e.draft) for e in pages or ()]
    with context.reading() as connection:
        proposed = [_proposed(context, connection, each) for each in candidates or ()]
    statements = Statements(context, proposed)
    with writing(context, "tidy") as writer:
        for summary in summaries or ():
            _sum_up(context, writer, summary)
        for candidate in candidates or ():  # One of its turns may have gone meanwhile.
            _turns(context, writer.connection, candidate.citations)
        outcomes = statements.store(writer, as_one_change=True)
        for each in labels or ():
            _label(context, writer, each)
        settled = settlement.apply(writer)
        if drafts:
            # A page has no history, so it stands or falls with this event, which can be undone.
            text = f"Rewrote {count(len(drafts), 'wiki page')}."
            (receipt,) = writer.add_rows([writer.secrets.mask(_event(context, text, "receipt"))])
            for draft in drafts:
                save_page(context, writer.connection, draft, receipt.number)
    settlement.finish()
    if known := outcomes.total() - outcomes["candidates"]:
        context.notice(f"{count(known, 'candidate')} only repeated what was known, or rejected.")
    return Tidied(
        summaries=len(summaries or ()),
        candidates=outcomes["candidates"],
        conflicts=len(settled),
        labels=len(labels or ()),
        pages=len(drafts),
        change=writer.change.id,
    )


def _sum_up(context: Context, writer: Writer, given: SummaryGiven) -> None:
    last, *cited = _turns(context, writer.connection, [str(given.id), *given.citations])
    if len(given.text) > _LONGEST_SUMMARY:
        raise InvalidInputError(
            f"The summary of {given.id} has more than {_LONGEST_SUMMARY:,} characters. Shorten it."
        )
    summary = replace(
        _event(context, given.text, SUMMARY),
        details={"type": SUMMARY, "until": last.id},
        links=tuple(dict.fromkeys(Link(CITES, each.id) for each in cited)),
        project=last.project,
        session=last.session,
    )
    writer.add_rows([writer.secrets.mask(summary)])
    writer.renew_episode(last.project, last.session or "")


def _proposed(context: Context, connection: Connection, given: CandidateGiven) -> Extracted:
    turns = sorted(_turns(context, connection, given.citations), key=lambda e: e.author != "user")
    return Extracted(given.kind, given.text, turns, "assistant")


def _turns(context: Context, connection: Connection, ids: list[str]) -> list[Memory]:
    """The turns with these ids, which have to be of one session."""
    turns = [find(context, connection, id) for id in ids]
    for each in turns:
        if not (each.kind == "turn" and each.status == "active" and feeds_an_episode(each)):
            raise InvalidInputError(
                f"{each.short_id} is no turn of a conversation, so nothing was saved. Use the ids "
                "that tidy gives."
            )
        if (each.project, each.session) != (turns[0].project, turns[0].session):
            raise InvalidInputError(
                f"{each.short_id} and {turns[0].short_id} are of two sessions, so nothing was "
                "saved. Let each answer cite one."
            )
    return turns


def _label(context: Context, writer: Writer, given: LabelsGiven) -> None:
    """Set the fields that were only guessed. What someone has stated stays."""
    if given.kind not in KINDS:
        raise InvalidInputError(
            f"{given.kind!r} is no kind of note, so nothing was saved. Use {', '.join(KINDS)}."
        )
    note = find_to_change(context, writer.connection, given.id)
    wanted: dict[str, Any] = {"kind": given.kind, "tags": tuple(given.tags)}
    if given.people is not None:
        wanted["people"] = tuple(given.people)
    fields = open_fields_of(writer.connection, note)
    taken = {name: value for name, value in wanted.items() if name in fields}
    if stated := [
        e for e in wanted if e not in taken and wanted[e] and wanted[e] != getattr(note, e)
    ]:
        context.notice(f"{note.short_id} keeps the {' and '.join(stated)} that it was given.")
    writer.update(note, replace(note, **taken, details=corrected(note, taken)))


def _subject(context: Context, page_id: str) -> Subject:
    project, has_mark, slug = page_id.rpartition("#")
    if not (has_mark and (project or slug)):
        raise InvalidInputError(f"{page_id!r} names no page. Use the id that tidy gives.")
    return Subject(context.namespace, project, slug)


def _event(context: Context, text: str, type: str) -> Memory:
    return Memory(
        id=new_id(),
        namespace=context.namespace,
        text=text,
        kind="event",
        standing="raw",
        details={"type": type},
        project=context.project,
        author=context.actor,
        source=context.caller.source,
        created_at=context.now,
        valid_from=context.now,
        updated_at=context.now,
    )
