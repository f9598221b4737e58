"""Saving a new memory."""

from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Any

from pydantic import Field

from openbrain.base.errors import ConflictError, InvalidInputError, StoreBusyError
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.core.secrets import Masked, Secrets
from openbrain.core.writer import Writer, writing
from openbrain.domain.details import (
    ACTION_ITEMS,
    ENTITIES,
    INFERABLE,
    ActionItem,
    Entities,
    action_items_of,
    awaits_reading,
    inferred_of,
    is_approved,
    with_details,
)
from openbrain.domain.fields import Id, Name, Names, Object, Tags, Text, Title, When, Word
from openbrain.domain.memory import SUPERSEDES, Memory, digest, new_id
from openbrain.features.common.endings import may_end
from openbrain.features.common.lookup import find_to_change
from openbrain.features.common.neighbours import alike, comparable_with
from openbrain.features.common.source_files import source_at
from openbrain.features.common.views import Mention, Quote, Summary, mention, summary
from openbrain.features.memories.inferring import (
    NEIGHBOURS,
    infer_at_once,
    read_after_saving,
    with_inferred,
)
from openbrain.features.memories.superseding import (
    judge_sentences,
    read_what_is_left,
    supersede_claim_or_all,
)
from openbrain.language.deadlines import deadline_in
from openbrain.search.query import Found
from openbrain.store import erasure, memories, postings, vectors
from openbrain.store.database import PATIENCE_SECONDS, Connection, ahead

_SPOOLED_AFTER_SECONDS = 3
_DUPLICATE_WITHIN = timedelta(days=1)
_DESCRIPTIVE_FIELDS = (
    *("text", "title", "ref", "tags", "people", "author"),
    *("salience", "metadata", "valid_until"),
)

Salience = Annotated[
    Annotated[int, Field(ge=1, le=5)] | None, "How much it matters, from 1 to 5; 3 is usual."
]
Global = Annotated[bool, "It holds in every project."]


class Twin(Mention):
    similarity: float


class Captured(Summary, Reply):
    salience: int | None
    action_items: list[str]
    inferred: dict[str, str]  # By field, the level that filled it in.
    duplicate: bool
    near_duplicate: Twin | None
    may_end: list[Quote]
    masked: list[str]
    pending_vectors: int
    change: str | None
    in_spool: bool = False  # The store was busy. It is safe on disk, and the next call stores it.


@operation(
    Right.CAPTURE,
    may_spool=True,
    family=Family.MEMORY,
    commands=("capture", "add"),
    help_group=HelpGroup.EVERYDAY,
    help_line='Save a memory; brain "some text" does too',
    starts_alone=True,
)
def capture(
    context: Context,
    text: Annotated[Text, "One self-contained statement, with its names and reasons."],
    *,
    title: Annotated[Title | None, "A short title."] = None,
    kind: Annotated[
        Word | None,
        "note, decision, insight, meeting, action, reference, question, fact, preference, "
        "rule, or your own.",
    ] = None,
    tags: Annotated[Tags | None, "Topics."] = None,
    people: Annotated[Names | None, "Who it is about."] = None,
    salience: Salience = None,
    action_items: Annotated[Names | None, "Things still to be done."] = None,
    entities: Annotated[Entities | None, "The things that it names."] = None,
    project: Annotated[Name | None, "Instead of the current project."] = None,
    global_: Global = False,
    supersedes: Annotated[Id | None, "The id of a memory that this one replaces."] = None,
    file: Annotated[Title | None, "The repository file that it is about."] = None,
    ref: Annotated[Title | None, "Your own label for it."] = None,
    author: Annotated[Name | None, "Who said it."] = None,
    source: Annotated[Name | None, "Through what."] = None,
    session: Annotated[Name | None, "In which conversation."] = None,
    created_at: Annotated[When | None, "When it was said, if not now."] = None,
    valid_from: Annotated[When | None, "When it became true, if not when it was said."] = None,
    valid_until: Annotated[When | None, "When it stops being true."] = None,
    metadata: Annotated[Object | None, "Any JSON object."] = None,
    idempotency_key: Annotated[Title | None, "A repeat with this key saves nothing."] = None,
) -> Captured:
    """Save a memory. Secrets are masked, and what you leave out is inferred. The reply's may_end
    names earlier memories that this one probably makes untrue: supersede those that it does."""
    said = context.start_of(created_at) or context.now
    draft = Memory(
        id=new_id(),
        namespace=context.namespace,
        ref=ref or None,
        text=text.replace("\r\n", "\n") if context.vault else text,
        title=title or None,
        kind=kind or "note",
        tags=tuple(tags or ()),
        people=tuple(people or ()),
        salience=salience,
        metadata=metadata or {},
        project=chosen_project(project, global_, context.project),
        author=author or context.author,
        source=source or context.caller.source,
        session=session or None,
        idempotency_key=digest(f"capture {idempotency_key}") if idempotency_key else None,
        created_at=said,
        valid_from=context.start_of(valid_from) or said,
        valid_until=context.end_of(valid_until),
        updated_at=context.now,
    )
    given: dict[str, Any] = {
        "kind": kind,
        "tags": tags,
        "people": people,
        "salience": salience,
        ENTITIES: entities,
    }
    given[ACTION_ITEMS] = action_items and [
        ActionItem(text=item, due=deadline_in(item, said)) for item in action_items
    ]
    in_details = {name: given[name] or [] for name in (ACTION_ITEMS, ENTITIES)}
    details = with_details(draft, **in_details, about_file=file and source_at(context, file))
    left_out = [name for name in INFERABLE if given[name] is None]
    return save(context, replace(draft, details=details), left_out, supersedes)


def save(
    context: Context, draft: Memory, left_out: list[str], supersedes: str | int | None
) -> Captured:
    """Store a draft unless it is a duplicate, inferring the fields that are `left_out`."""
    secrets = Secrets(context)
    as_given = secrets.mask(draft)
    vector = context.embedding.passage_vector_if_ready(as_given)
    left_out = left_out if context.settings.enrich else []
    inferred = infer_at_once(context, as_given, vector, reads=bool(left_out))
    similar = inferred.similar
    filled_in: Memory = as_given
    if left_out:
        filled_in = with_inferred(as_given, inferred.values, left_out, inferred.level)

    chances = {}
    if supersedes:
        context.require(Right.WRITE, "Superseding")
        with context.reading() as connection:
            older = find_to_change(context, connection, supersedes)
        chances = judge_sentences(context, as_given, older)

    # The disk of a server on PostgreSQL may not outlast it.
    is_fleet = context.caller.is_remote and context.runtime.database.is_shared
    may_spool = not (supersedes or is_fleet)
    patience = _SPOOLED_AFTER_SECONDS if may_spool else PATIENCE_SECONDS
    spooled, change, late_vector = False, None, None
    try:
        with writing(context, "capture", patience=patience) as writer:
            same_text, duplicate = _twins(writer.connection, as_given)
            memory = duplicate or _create(context, writer, filled_in, vector)
            if supersedes:
                older = find_to_change(context, writer.connection, supersedes)
                memory, older = supersede_claim_or_all(context, writer, memory, older, chances)
        change, late_vector = writer.change.id, next(iter(writer.vectors), None)
    except StoreBusyError:
        if not may_spool:
            raise
        memory, same_text, duplicate = _spool(context, Masked(filled_in))
        spooled = not memory.number
    if duplicate and context.principal.has(Right.READ):
        _explain_duplicate(context, duplicate, as_given)
    secrets.report()
    if supersedes:
        read_what_is_left(context, older)
    if memory.kind == "rule" and not is_approved(memory):
        context.notice(
            "It enters every context once the user approves it with `brain rules approve`."
        )

    if awaits_reading(memory) and not (duplicate or spooled):
        memory = read_after_saving(context, memory)
    with context.embedding.caught_up(context.readable, vector or late_vector) as (
        connection,
        state,
    ):
        if late_vector and not vector:
            similar = alike(
                context, connection, memory, late_vector, comparable_with(memory), NEIGHBOURS
            )
    is_changed, may_read = memory != duplicate, context.principal.has(Right.READ)
    if duplicate or not may_read:
        similar, same_text = [], []
    if not may_read:  # It hears its own words back: even inferred tags tell of other memories.
        memory = replace(as_given, id=memory.id, number=memory.number, version=memory.version)
    similar = [each for each in similar if each.memory.id not in memory.targets(SUPERSEDES)]
    return Captured(
        **summary(memory),
        salience=memory.salience,
        action_items=[item.text for item in action_items_of(memory)],
        inferred=inferred_of(memory),
        duplicate=duplicate is not None,
        near_duplicate=_near_duplicate(context, memory, same_text, similar),
        may_end=may_end(context, memory, similar, inferred.reading),
        masked=list(secrets.found),
        pending_vectors=state.waiting if may_read else 0,
        change=change if is_changed else None,
        in_spool=spooled,
    )


def chosen_project(project: str | None, is_global: bool, otherwise: str | None) -> str | None:
    if project and is_global:
        raise InvalidInputError("A memory is either global or in a project. Give one of the two.")
    return None if is_global else project or otherwise


def _create(context: Context, writer: Writer, draft: Memory, vector: bytes | None) -> Memory:
    if _was_purged(writer.connection, draft):
        erasure.allow_again(writer.connection, draft.namespace, draft.text)
    path = writer.filing.inbox_path(draft) if context.vault else None
    (memory,) = writer.create([Masked(replace(draft, path=path))])
    if vector and (memory.title, memory.text) == (draft.title, draft.text):
        writer.attach_vector(vector)
    return memory


def _spool(context: Context, draft: Masked) -> tuple[Memory, list[Memory], Memory | None]:
    """Keep a draft for later unless it is a duplicate. Returns the memory, and as `_twins` does."""
    from openbrain.core.waiting_captures import put_aside, waiting_memories

    with context.reading() as connection:
        same_text, duplicate = _twins(connection, draft)
        if not duplicate:
            _was_purged(connection, draft)
    duplicate = duplicate or _duplicate_among(waiting_memories(context), draft)
    if not duplicate:
        put_aside(context, draft)
        context.notice(
            "Another process keeps the store busy, so this waits in the spool. It is safe there, "
            "and is stored and found once the store is free."
        )
    return duplicate or draft, same_text, duplicate


def _twins(connection: Connection, draft: Memory) -> tuple[list[Memory], Memory | None]:
    """The memories with the draft's text, and the one that it is a duplicate of."""
    ahead(
        connection,
        lambda: erasure.purged_texts(connection, draft.namespace, [draft.text]),
        lambda: postings.corpora_in(connection, (draft.namespace,)),
        lambda: vectors.all_models(connection),
    )
    same_text = memories.with_text(connection, draft.namespace, draft.text)
    keys = [draft.idempotency_key] if draft.idempotency_key else []
    keyed = memories.having(connection, (draft.namespace,), "idempotency_key", keys) if keys else []
    return same_text, _duplicate_among([*keyed, *same_text], draft)


def _duplicate_among(others: list[Memory], draft: Memory) -> Memory | None:
    for memory in others:
        if draft.idempotency_key and memory.idempotency_key == draft.idempotency_key:
            return memory
    for memory in (each for each in others if each.text == draft.text):
        # Both times are now, unless the caller gave one: a diary may repeat itself.
        is_recent = abs(draft.created_at - memory.created_at) <= _DUPLICATE_WITHIN
        if is_recent and (memory.project, memory.standing) == (draft.project, draft.standing):
            return memory
    return None


def _explain_duplicate(context: Context, stored: Memory, draft: Memory) -> None:
    if stored.status != "active":
        context.notice(f"Saved earlier as {stored.short_id}, which is now {stored.status}.")
    given = [name for name in _DESCRIPTIVE_FIELDS if getattr(draft, name)]
    if draft.kind != "note":
        given.append("kind")
    if draft.valid_from != draft.created_at:
        given.append("valid_from")
    if ignored := [name for name in stored.differences(draft) if name in given]:
        context.notice(
            f"Already saved, so the new {' and '.join(ignored)} went unused. "
            f"Change {stored.short_id} with update."
        )


def _was_purged(connection: Connection, draft: Memory) -> bool:
    """Whether its text was purged. With a key it is refused, as it may be a replay.

    One without a key is someone saying it again, so the text may come back.
    """
    if not erasure.purged_texts(connection, draft.namespace, [draft.text]):
        return False
    if draft.idempotency_key:
        raise ConflictError(
            "This text was purged, so a replay does not bring it back. "
            "To save it again, capture it without an idempotency_key."
        )
    return True


def _near_duplicate(
    context: Context, memory: Memory, same_text: list[Memory], similar: list[Found]
) -> Twin | None:
    for other in same_text:
        if other.standing == "kept" and (
            not memory.project or other.project in (memory.project, None)
        ):
            return Twin(**mention(other), similarity=1)
    embedder = context.embedding.embedder
    nearest = max(similar, key=lambda each: each.similarity or 0, default=None)
    if embedder and nearest and (nearest.similarity or 0) >= embedder.recipe.near_duplicate:
        return Twin(**mention(nearest.memory), similarity=round(nearest.similarity or 0, 3))
    return None
