"""Saving a new memory."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from openbrain.base.errors import ConflictError, InvalidInputError
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.core.writer import Writer, embed_written, new_id, writing
from openbrain.domain.fields import Id, Name, Names, Object, Tags, Text, Title, When, Word
from openbrain.domain.memory import Memory, digest
from openbrain.domain.selection import Selection
from openbrain.features.links import end_with
from openbrain.features.lookup import find_to_change
from openbrain.features.views import Mention, Summary, mention, summary
from openbrain.store import chunks, erasure, memories
from openbrain.store.database import Connection
from openbrain.store.vectors import Model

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
    duplicate: bool
    near_duplicate: Twin | None
    masked: list[str]
    pending_vectors: int
    change: str | None


@operation(Right.CAPTURE, "memory")
def capture(
    context: Context,
    text: Annotated[Text, "One self-contained statement, with its names and reasons."],
    *,
    title: Annotated[Title | None, "A short title."] = None,
    kind: Annotated[
        Word, "note, decision, insight, meeting, action, reference, question, fact, or your own."
    ] = "note",
    tags: Annotated[Tags | None, "Topics."] = None,
    people: Annotated[Names | None, "Who it is about."] = None,
    salience: Salience = None,
    project: Annotated[Name | None, "Instead of the current project."] = None,
    global_: Global = False,
    supersedes: Annotated[Id | None, "The id of a memory that this one replaces."] = None,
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
    """Save a memory. Secrets are masked. The reply names a near-duplicate, if there is one:
    supersede it if this memory replaces it."""
    said = context.start_of(created_at) or context.now
    draft = Memory(
        id=new_id(),
        namespace=context.namespace,
        ref=ref or None,
        text=text,
        title=title or None,
        kind=kind,
        tags=tuple(tags or ()),
        people=tuple(people or ()),
        salience=salience,
        metadata=metadata or {},
        project=chosen_project(project, global_, context.project),
        author=author or context.settings.author,
        source=source or context.caller.source,
        session=session or None,
        idempotency_key=digest(f"capture {idempotency_key}") if idempotency_key else None,
        created_at=said,
        valid_from=context.start_of(valid_from) or said,
        valid_until=context.end_of(valid_until),
        updated_at=context.now,
    )
    with writing(context, "capture") as writer:
        masked = writer.secrets.mask(draft)
        same_text = memories.with_text(writer.connection, context.namespace, masked.text)
        duplicate = _duplicate_of(writer, masked, same_text)
        if duplicate:
            memory = duplicate
            _explain_duplicate(context, duplicate, masked)
        else:
            _respect_purge(writer.connection, masked)
            (memory,) = writer.create([masked])
        if supersedes:
            context.require(Right.WRITE, "Superseding")
            older = find_to_change(context, writer.connection, supersedes)
            memory, _ = end_with(writer, memory, older)

    vectors = embed_written(context, writer)
    with context.embedding.caught_up(context.readable, vectors[0] if vectors else None) as reading:
        connection, (model, pending, _) = reading
        twin = None if duplicate else _twin(context, connection, memory, same_text, vectors, model)
    return Captured(
        **summary(memory),
        duplicate=duplicate is not None,
        near_duplicate=twin,
        masked=list(writer.secrets.found),
        pending_vectors=pending,
        change=None if memory == duplicate else writer.change.id,
    )


def chosen_project(project: str | None, is_global: bool, otherwise: str | None) -> str | None:
    if project and is_global:
        raise InvalidInputError("A memory is either global or in a project. Give one of the two.")
    return None if is_global else project or otherwise


def _duplicate_of(writer: Writer, draft: Memory, same_text: list[Memory]) -> Memory | None:
    if key := draft.idempotency_key:
        keyed = memories.having(writer.connection, (draft.namespace,), "idempotency_key", [key])
        if keyed:
            return keyed[0]
    for memory in same_text:
        # Both times are now, unless the caller gave one: a diary may repeat itself.
        is_recent = abs(draft.created_at - memory.created_at) <= _DUPLICATE_WITHIN
        if is_recent and (memory.project, memory.standing) == (draft.project, draft.standing):
            return memory
    return None


def _explain_duplicate(context: Context, stored: Memory, draft: Memory) -> None:
    if stored.status != "active":
        context.notice(f"Saved earlier as {stored.short_id}, which is now {stored.status}.")
    given = [name for name in _DESCRIPTIVE_FIELDS if getattr(draft, name)]
    given += ["kind"] * (draft.kind != "note") + ["valid_from"] * (
        draft.valid_from != draft.created_at
    )
    if ignored := [name for name in stored.differences(draft) if name in given]:
        context.notice(
            f"Already saved, so the new {' and '.join(ignored)} went unused. "
            f"Change {stored.short_id} with update."
        )


def _respect_purge(connection: Connection, draft: Memory) -> None:
    """A keyed capture may be a replay. One without a key is someone saying it again."""
    if not erasure.purged_texts(connection, draft.namespace, [draft.text]):
        return
    if draft.idempotency_key:
        raise ConflictError(
            "This text was purged, so a replay does not bring it back. "
            "To save it again, capture it without an idempotency_key."
        )
    erasure.allow_again(connection, draft.namespace, draft.text)


def _twin(
    context: Context,
    connection: Connection,
    memory: Memory,
    same_text: list[Memory],
    vectors: list[bytes],
    model: Model | None,
) -> Twin | None:
    if Right.READ not in context.principal.rights:
        return None
    lens = Selection(namespaces=(context.namespace,), project=memory.project)
    numbers = [each.number for each in same_text]
    if numbers and (identical := memories.selected(connection, lens, numbers)):
        return Twin(**mention(max(identical, key=lambda each: each.number)), similarity=1)
    embedder = context.embedding.embedder
    if not (vectors and embedder and model):
        return None
    index = context.runtime.database.vector_index()
    nearest = index.nearest(connection, model, vectors[0], lens, len(vectors) + 1)
    close = {c: cosine for c, cosine in nearest.items() if cosine >= embedder.recipe.near_duplicate}
    others = [
        chunk for chunk in chunks.with_ids(connection, close) if chunk.memory != memory.number
    ]
    if not others:
        return None
    best = max(others, key=lambda chunk: close[chunk.id])
    (twin,) = memories.selected(connection, lens, [best.memory])
    return Twin(**mention(twin), similarity=round(close[best.id], 3))
