"""Storing documents. One that comes again from the same place is a new version of its memory."""

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from openbrain.base.errors import ConflictError
from openbrain.core.outline import Outline, outline_of
from openbrain.core.secrets import Masked, Secrets
from openbrain.core.writer import Writer
from openbrain.domain.documents import DOCUMENT, Document, Origin, is_document, origin_of
from openbrain.domain.memory import SUPERSEDES, Link, Memory, digest, new_id
from openbrain.store import erasure, memories
from openbrain.store.database import Connection

Outcome = Literal["new", "changed", "same", "forgotten", "purged"]


class Prepared(NamedTuple):
    document: Document
    draft: Masked
    outline: Outline


class Shelf:
    """Takes in the documents of one import or one look at a folder."""

    def __init__(
        self,
        namespace: str,
        now: datetime,
        secrets: Secrets,
        defaults: Mapping[str, Any],
        *,
        follows: bool = False,
    ) -> None:
        """With `follows`, they are of a folder that is kept indexed."""
        self.outcomes: Counter[Outcome] = Counter()
        self.changed: list[str] = []  # The names of the files that gave a new version.
        self._namespace, self._now, self._secrets = namespace, now, secrets
        self._defaults, self._follows = defaults, follows
        self._project: str | None = defaults.get("project")
        self._seen: set[str] = set()
        self._successors: dict[str, str] = {}  # By the id of each that names one, its place.

    def prepare(self, document: Document) -> Prepared:
        """Mask and outline it, which takes too long to be done inside a transaction."""
        draft = self._draft(document)
        return Prepared(document, draft, outline_of([draft]))

    def store(self, writer: Writer, prepared: Prepared) -> str | None:
        """Store it, and return its memory's id."""
        document = prepared.document
        outcome, before, after = self.compare(writer.connection, prepared)
        if outcome == "new":
            writer.add_rows([after], [prepared.outline])
        elif before and outcome != "purged":
            writer.update(before, after)
            if origin_of(before).superseded_by != origin_of(after).superseded_by:
                self._unlink(writer, before)
        if document.superseded_by and outcome != "purged":
            self._successors[after.id] = document.superseded_by
        return None if outcome == "purged" and not before else after.id

    def compare(
        self, connection: Connection, prepared: Prepared
    ) -> tuple[Outcome, Memory | None, Masked]:
        """What storing it would do: the memory as it is, and as it is to be."""
        document, draft, _ = prepared
        before = self._at(connection, self._project, document.place)
        if not before and self._follows:
            before = self._taken_over(connection, draft)
        # A copy changes nothing: the original's file may still be there, and go its own way.
        twins = () if before or self._follows else self._twins(connection, draft)
        twin = next((each for each in twins if each.status != "deleted"), None)
        is_a_copy = bool(twin) or (draft.id in self._seen and not (before or self._follows))
        if not before and memories.having(connection, (self._namespace,), "id", [draft.id]):
            draft = Masked(replace(draft, id=new_id()))  # Another had these words at first.
        outcome: Outcome = "new"
        after: Memory = draft
        if is_a_copy:
            outcome, after = "same", twin or draft
        elif before:
            outcome, after = _next_version(before, draft, is_dated=bool(document.dated))
            if outcome == "changed" and before.status != "deleted":
                self.changed.append(document.name)
        self._seen.add(after.id)
        if outcome in ("new", "changed") and erasure.purged_texts(
            connection, self._namespace, [draft.text]
        ):
            outcome = "purged"
        self.outcomes[outcome] += 1
        return outcome, before, Masked(after)

    @property
    def has_successors_to_link(self) -> bool:
        return bool(self._successors)

    def link_successors(self, writer: Writer) -> None:
        """Call it once all are stored, as a successor may come after what it supersedes."""
        for id, place in self._successors.items():
            (older,) = memories.having(writer.connection, (self._namespace,), "id", [id])
            newer = self._at(writer.connection, self._project, place)
            if not newer or newer.id == id or id in newer.targets(SUPERSEDES):
                continue
            with suppress(ConflictError):  # Each says that the other supersedes it.
                writer.update(newer, replace(newer, links=(*newer.links, Link(SUPERSEDES, id))))
                end = max(newer.valid_from, older.valid_from)
                writer.update(older, replace(older, valid_until=end))
        self._successors.clear()

    def _unlink(self, writer: Writer, older: Memory) -> None:
        place = origin_of(older).superseded_by
        if place and (newer := self._at(writer.connection, self._project, place)):
            others = tuple(each for each in newer.links if each != Link(SUPERSEDES, older.id))
            writer.update(newer, replace(newer, links=others))

    def _at(self, connection: Connection, project: str | None, place: str) -> Memory | None:
        keys = [_key_of(project, place)]
        found = memories.having(connection, (self._namespace,), "idempotency_key", keys)
        return next(iter(found), None)

    def _twins(self, connection: Connection, draft: Memory) -> Iterator[Memory]:
        """The same document from other places."""
        wanted, texts = (draft.project, origin_of(draft).digest), [digest(draft.text)]
        found = memories.having(connection, (self._namespace,), "text_hash", texts)
        return (each for each in found if (each.project, origin_of(each).digest) == wanted)

    def _taken_over(self, connection: Connection, draft: Memory) -> Memory | None:
        """What a source's new file was before: imported with no project, or under another name."""
        if imported := self._at(connection, None, origin_of(draft).place):
            return imported
        return next((e for e in self._twins(connection, draft) if origin_of(e).had_status), None)

    def _draft(self, document: Document) -> Masked:
        project = self._project
        # Of the masked text, as a hash would let a short secret be guessed.
        text = self._secrets.mask_text(document.text)
        own = document.model_dump_json(include={"title", "dated", "author", "tags"})
        origin = Origin(
            place=document.place,
            digest=digest(f"{own} {text}"),
            url=document.url,
            tags=document.tags,
            superseded_by=document.superseded_by,
            is_followed=self._follows,
        )
        dates = (each for each in (document.dated, document.changed_at) if each)
        date = next((each for each in dates if each <= self._now), self._now)
        draft = Memory(
            id=str(uuid.UUID(digest(f"{self._namespace} {project} {origin.digest}"), version=4)),
            namespace=self._namespace,
            text=text,
            title=document.title,
            ref=document.name,
            kind=self._defaults.get("kind", DOCUMENT),
            tags=tuple(dict.fromkeys([*document.tags, *self._defaults.get("tags", ())])),
            details={DOCUMENT: origin.model_dump(exclude_defaults=True)},
            project=project,
            author=document.author,
            source=self._defaults.get("source", document.name),
            status="active" if document.superseded_by is None else "superseded",
            idempotency_key=_key_of(project, document.place),
            created_at=date,
            valid_from=date,
            updated_at=self._now,
        )
        return self._secrets.mask(draft, ("title", "ref", "tags", "details", "author", "source"))


def in_project(document: Memory, project: str) -> Memory:
    """The document in another project, where its file still finds it."""
    key = document.idempotency_key and _key_of(project, origin_of(document).place)
    return replace(document, project=project, idempotency_key=key)


def _key_of(project: str | None, place: str) -> str:
    return digest(f"{DOCUMENT} {project} {place}")


def forget_gone(writer: Writer, namespace: str, ids: Iterable[str]) -> int:
    """Forget the documents whose files have gone, and return how many."""
    found = memories.having(writer.connection, (namespace,), "id", ids)
    steps = [
        (each, replace(each, status="deleted", details=_with_origin(each, had_status=each.status)))
        for each in found
        if each.status != "deleted" and is_document(each)
    ]
    writer.update_all(steps)
    return len(steps)


def _next_version(before: Memory, draft: Memory, *, is_dated: bool) -> tuple[Outcome, Memory]:
    """What its file says replaces what it said. What people have added or decided stays."""
    old, new = origin_of(before), origin_of(draft)
    is_followed = new.is_followed or _has_file(before)
    origin = new.model_copy(update={"is_followed": is_followed}).model_dump(exclude_defaults=True)
    after = replace(before, details=before.details | {DOCUMENT: origin})
    if before.idempotency_key != draft.idempotency_key:
        moved = {
            name: getattr(draft, name) for name in ("idempotency_key", "ref", "source", "project")
        }
        after = replace(after, **moved)
    is_restated = (old.superseded_by is None) != (new.superseded_by is None)
    if old.had_status and before.status == "deleted":
        after = replace(after, status=old.had_status)
    if is_restated and after.status in ("active", "superseded"):
        end = before.valid_until if draft.status == "superseded" else None
        after = replace(after, status=draft.status, valid_until=end)
    if old.digest != new.digest:
        date = draft.created_at if is_dated else before.created_at
        added_tags = (each for each in before.tags if each not in old.tags)
        after = replace(
            after,
            text=draft.text,
            title=draft.title,
            author=draft.author,
            tags=tuple(dict.fromkeys([*draft.tags, *added_tags])),
            created_at=date,
            valid_from=date,
            valid_until=after.valid_until and max(after.valid_until, date),
        )
    if after.status == "deleted":
        return "forgotten", after
    return "changed" if old.digest != new.digest or after.status != before.status else "same", after


def _has_file(memory: Memory) -> bool:
    """Whether it follows a file that is still there."""
    origin = origin_of(memory)
    return origin.is_followed and not origin.had_status


def _with_origin(memory: Memory, **values: object) -> dict[str, Any]:
    return memory.details | {DOCUMENT: memory.details[DOCUMENT] | values}
