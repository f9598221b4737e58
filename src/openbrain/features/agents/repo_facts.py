"""Facts about a repository's files, and whether they are due to be checked again."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Any
from urllib.parse import unquote

from openbrain.base.errors import InvalidInputError
from openbrain.base.folding import fold
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, paged
from openbrain.core.writer import writing
from openbrain.domain.details import ABOUT_FILE
from openbrain.domain.fields import Name, Object, Query, Text, Title, When
from openbrain.domain.memory import Memory, new_id
from openbrain.features.common.by_role import in_role
from openbrain.features.common.filters import Limit, Offset, OnlyIn
from openbrain.features.common.lookup import MemoryId, find_to_change
from openbrain.features.common.source_files import SourceState, file_of, source_at, source_state
from openbrain.features.common.views import Changed, Quote, changed, quote, summary

_FRESH_FOR = timedelta(days=30)


class Fact(Quote):
    file: str
    source: SourceState
    is_due: bool  # For being verified again.


class FactSaved(Changed):
    is_new: bool


class Facts(Page):
    ITEMS = "facts"

    facts: list[Fact]


@operation(Right.READ, family=Family.RECORDS, help_group=HelpGroup.ASSISTANTS)
def facts(
    context: Context,
    *,
    project: Annotated[Name | None, "Instead of the current project."] = None,
    all_projects: Annotated[bool, "Of every repository."] = False,
    file: Annotated[Title | None, "Only about this file."] = None,
    having: Annotated[Object | None, "Only with these values in the metadata."] = None,
    named: Annotated[Query | None, "Part of its project's name, its file or its subject."] = None,
    namespace: OnlyIn = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Facts:
    """List what was captured about this repository's files, and whether those have changed."""
    context = context.reading_only(namespace)
    with context.reading() as connection:
        found = in_role(connection, context.readable, ABOUT_FILE)
    project = project or (None if all_projects else context.project)
    own = [each for each in found if _is_about(each, project, file, having or {})]
    if named:
        own = [each for each in own if fold(named) in fold(_name(each))]
    shown, position = paged(own[offset:], offset, limit)
    listed = [
        Fact(
            **dict(quote(e)),
            file=file_of(e)["path"],
            source=source_state(context, e) or "unchecked",
            is_due=is_due(context, e),
        )
        for e in shown
    ]
    return Facts(facts=listed, **position)


@operation(
    Right.WRITE, destructive=True, may_spool=True, family=Family.RECORDS, commands=("facts save",)
)
def facts_save(
    context: Context,
    text: Annotated[Text, "The fact."],
    *,
    project: Annotated[Name, "The repository, as owner/name."],
    file: Annotated[Title, "The file that it is about."],
    subject: Annotated[Title, "What in that file, such as a symbol."],
    type: Annotated[Name, "What sort of fact, such as gotcha."],
    commit: Annotated[Name | None, "The commit at which it was verified."] = None,
    url: Annotated[Text | None, "Where to see the file at that commit."] = None,
    verified_at: Annotated[When | None, "When, if not now."] = None,
    metadata: Annotated[
        Object | None, "With staleness_policy refresh_required, it is due after 30 days."
    ] = None,
) -> FactSaved:
    """Save a fact about a file, in place of the one with the same subject and type."""
    project, verified = project.lower(), context.start_of(verified_at) or context.now
    if verified > context.now:
        raise InvalidInputError("verified_at is in the future. Give when the fact was checked.")
    for part in filter(None, (project, commit, file)):
        if url and part.lower() not in unquote(url).lower():
            raise InvalidInputError(
                f"The URL does not name {part!r}. Link to the file at that commit."
            )
    key = {"subject": subject, "fact_type": type}
    pinned = {"source_commit": commit, "source_url": url, "verified_at": verified.isoformat()}
    metadata = (metadata or {}) | key | pinned
    with writing(context, "fact") as writer:
        found = in_role(writer.connection, (context.namespace,), ABOUT_FILE)
        before = next((each for each in found if _is_about(each, project, file, key)), None)
        if before:
            saved = writer.update(before, replace(before, text=text, metadata=metadata))
        else:
            draft = Memory(
                id=new_id(),
                namespace=context.namespace,
                text=text,
                kind="fact",
                details={ABOUT_FILE: {"path": file}},
                metadata=metadata,
                project=project,
                author=context.author,
                source=context.caller.source,
                created_at=context.now,
                valid_from=context.now,
                updated_at=context.now,
            )
            (saved,) = writer.create([writer.secrets.mask(draft)])
    change = None if saved == before else writer.change.id
    return FactSaved(**summary(saved), is_new=before is None, change=change)


@operation(Right.WRITE, may_spool=True, family=Family.RECORDS, commands=("facts verify",))
def facts_verify(
    context: Context,
    id: MemoryId,
    *,
    file: Annotated[Title | None, "Where the file is now, if it has moved."] = None,
) -> Changed:
    """Say that a fact still holds for its file as that is now."""
    with writing(context, "verify") as writer:
        before = find_to_change(context, writer.connection, id)
        if not (path := file or file_of(before).get("path")):
            raise InvalidInputError(f"{before.short_id} is about no file. Name one.")
        after = writer.update(
            before, replace(before, details=before.details | {ABOUT_FILE: source_at(context, path)})
        )
    return changed(before, after, writer.change.id)


def is_due(context: Context, fact: Memory) -> bool:
    if fact.metadata.get("staleness_policy") != "refresh_required":
        return False
    with suppress(InvalidInputError):
        return (
            context.now - context.period(str(fact.metadata.get("verified_at"))).start > _FRESH_FOR
        )
    return True


def _name(fact: Memory) -> str:
    subject = fact.metadata.get("subject") or fact.metadata.get("symbol") or ""
    return f"{fact.project or ''}:{file_of(fact)['path']}:{subject}"


def _is_about(fact: Memory, project: str | None, file: str | None, having: dict[str, Any]) -> bool:
    metadata = {"subject": fact.metadata.get("symbol")} | fact.metadata  # As an import may have it.
    return (
        bool(file_of(fact))
        and project in (None, fact.project)
        and file in (None, file_of(fact)["path"])
        and having.items() <= metadata.items()
    )
