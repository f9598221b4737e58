"""Erasing memories for good."""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace
from typing import Annotated, Unpack

from openbrain.base import spool
from openbrain.base.errors import ConflictError, InvalidInputError, NotAllowedError, StoreError
from openbrain.base.wording import count
from openbrain.core import automatic_backups
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.replay import replay
from openbrain.core.reply import Reply
from openbrain.core.vault.naming import backlinks
from openbrain.core.writer import Writer, writing
from openbrain.domain.episodes import episode_of, is_episode
from openbrain.domain.fields import Id, Name
from openbrain.domain.memory import CITES, PART_OF, SUPERSEDES, Status, short_id
from openbrain.features.common.erasing import erase_with_episodes
from openbrain.features.common.filters import Description, described, everything
from openbrain.features.common.lookup import find
from openbrain.features.common.views import Mention, mention
from openbrain.search.analyse import query_terms
from openbrain.search.spelling import typo_candidates
from openbrain.store import chunks, links, memories, postings, usage
from openbrain.store.database import Connection

_MOST_PREVIEWED = 20
_DERIVED = ((PART_OF, "checkbox"), (CITES, "candidate"))  # These go with what they came from.
_BEYOND_ANY_STORE = [
    "exports, markdown copies and backups that you made",
    "the files that it was imported from, and any git history",
    "the transcripts that assistants keep",
    "copies in the shared namespace",
    "lines that were deleted from another note, which that note's history keeps",
]


class Purged(Reply):
    matched: int
    purged: int  # Zero for a preview.
    preview: list[Mention]
    out_of_reach: list[str]


@operation(Right.ADMIN, destructive=True, family=Family.ADMIN, help_group=HelpGroup.CHANGES)
def purge(
    context: Context,
    id: Annotated[Id | None, "One memory; without it, all that the filters match."] = None,
    *,
    confirm: Annotated[bool, "Erase; without it, only show what would go."] = False,
    expect: Annotated[int | None, "Refuse unless exactly this many match."] = None,
    status: Annotated[Status | None, "Only this status; deleted empties the trash."] = None,
    project: Annotated[Name | None, "Only this project's own memories."] = None,
    all_projects: Annotated[bool, "Not only what the current project sees."] = False,
    **description: Unpack[Description],
) -> Purged:
    """Erase memories for good, with their history. There is no undo, so it only previews until
    you confirm."""
    given = [value for value in (status, project, *description.values()) if value is not None]
    # An empty value, as from an unset shell variable, would widen the purge.
    if bool(given) == bool(id) or not all(given):
        raise InvalidInputError(
            "Give either an id, or filters such as status, tags or until, none of them empty."
        )
    selection = described(context, everything((context.namespace,)), description)
    visible_project = project or (None if all_projects else context.project)
    selection = replace(
        selection,
        project=visible_project,
        strict=bool(project),
        standings=("raw", "candidate", "kept"),
        episodes=False,  # They go with their turns.
    )
    if visible_project and not (id or project):
        context.notice(
            f"This covers {visible_project} and the global memories; all_projects covers the rest."
        )
    if status:
        selection = replace(selection, statuses=(status,))

    if confirm:
        store_what_waits(context)
    with ExitStack() as transaction:
        writer = (
            transaction.enter_context(writing(context, "purge", alone=True)) if confirm else None
        )
        connection = writer.connection if writer else transaction.enter_context(context.reading())
        numbers = (
            [_number_to_purge(context, connection, id)]
            if id
            else memories.numbers(connection, selection)
        )
        if selection.session and not numbers:  # It may have left work, but no turn.
            numbers = memories.numbers(connection, replace(selection, episodes=True))
        if expect is not None and len(numbers) != expect:
            raise ConflictError(
                f"The purge matches {count(len(numbers), 'memory')}, not {expect}, so nothing was "
                "erased. Preview it again."
            )
        sample = memories.having(
            connection, selection.namespaces, "number", numbers[:_MOST_PREVIEWED]
        )
        if any(memory.path for memory in sample) and not confirm:
            context.notice("A note's file is erased with it, and does not go to the trash.")
        if writer and numbers:
            context.trail_entry.targets.extend(memory.id for memory in sample)
            signs = _erase(context, writer, numbers)
    if not (confirm and numbers):
        if numbers:
            context.notice("Nothing was erased yet. Repeat with confirm (--yes) to erase for good.")
        preview = [Mention(**mention(memory)) for memory in sample]
        return Purged(
            matched=len(numbers), purged=0, preview=preview, out_of_reach=_BEYOND_ANY_STORE
        )
    out_of_reach = erase_copies(context, signs) + _BEYOND_ANY_STORE
    return Purged(matched=len(numbers), purged=len(numbers), preview=[], out_of_reach=out_of_reach)


def store_what_waits(context: Context) -> None:
    """Store buffered searches and spooled turns, which would otherwise escape an erasure."""
    context.runtime.usage.flush(patience=5)
    replay(context.runtime, None)


def erase_copies(context: Context, signs: Collection[str] | None = None) -> list[str]:
    """Erase the database's free pages, and the automatic backups that hold any of these ids or
    queries, or else all of them. Returns what is out of reach."""
    runtime = context.runtime
    out_of_reach = runtime.database.scrub()
    folder = automatic_backups.folder_of(runtime.home, runtime.settings)
    out_of_reach += [
        f"any automatic backups in {each}, which is not there now"
        for each in automatic_backups.missing_folders(runtime.home)
    ]
    others = automatic_backups.others_holding(runtime, signs) if signs else []
    out_of_reach += [f"{each}, a backup of another store" for each in others]
    try:
        if erased := automatic_backups.replace_those_holding(runtime, signs):
            context.notice(
                f"{count(len(erased), 'automatic backup')} held it too, and gave way to a new one."
            )
    except (StoreError, OSError) as error:
        context.notice(f"The automatic backups were kept, as no new one could be made. {error}")
        out_of_reach.append(
            f"the automatic backups in {folder} (delete them once you have another)"
        )
    return out_of_reach


def _number_to_purge(context: Context, connection: Connection, id: str | int) -> int:
    memory = find(context, connection, id)
    if memory.namespace != context.namespace:
        raise NotAllowedError(f"{memory.short_id} is in {memory.namespace!r}. Purge it from there.")
    if memory.standing == "checkbox" and memory.path:
        raise InvalidInputError(
            f"{memory.short_id} is or was a line of {memory.path}, whose history holds it. Copy "
            "what should stay to a new note, and purge that one."
        )
    if is_episode(memory) and episode_of(memory).turns:
        raise InvalidInputError(
            f"{memory.short_id} is made from its session's turns, and would come back. Purge "
            f"those: `brain purge --session {memory.session}`."
        )
    return memory.number


def _erase(context: Context, writer: Writer, numbers: list[int]) -> set[str]:
    """Erase them, and return the ids and the queries of all that went."""
    namespace, connection = context.namespace, writer.connection
    erased = memories.having(connection, (namespace,), "number", numbers)
    notes = [memory for memory in erased if memory.path]
    linking = {
        e.path or ""
        for note in notes
        for e in backlinks(connection, note)
        if e.number not in numbers
    }
    if linking:
        named = ", ".join(sorted(linking)[:10])
        context.notice(f"These link to what was erased, and so still hold its name: {named}.")
    for note in notes:
        if context.vault or note.status != "deleted":
            writer.filing.erase(note)
    parts = links.incoming(connection, (namespace,), *(memory.id for memory in erased))
    erased += [each.memory for each in parts if (each.type, each.memory.standing) in _DERIVED]
    numbers = [memory.number for memory in erased]
    ids = {memory.id for memory in erased}
    terms = {t for chunk in chunks.of_memories(connection, numbers) for t in chunk.terms.split()}
    derived = erase_with_episodes(writer, namespace, erased, remember=True)
    ids.update(derived)
    spool.erase(str(context.runtime.home), {memory.text for memory in erased})
    if kept := [e.memory.short_id for e in parts if e.type == CITES and e.memory.id not in ids]:
        context.notice(f"These cite what was erased, and may repeat it: {', '.join(kept[:10])}.")
    queries = erase_searches(connection, namespace, ids, terms)
    replaced = sorted(
        {older for memory in erased if not memory.path for older in memory.targets(SUPERSEDES)}
        - ids
    )
    if replaced:
        context.notice(
            f"What they replaced stays superseded ({', '.join(map(short_id, replaced[:10]))}). "
            "`brain undelete ID` makes such a memory current again."
        )
    return ids | queries


def erase_searches(
    connection: Connection, namespace: str, ids: set[str], terms: set[str]
) -> set[str]:
    """Erase searches that returned a purged memory, or name (or misspell) a word only it held.

    Returns the queries of the latter.
    """
    searches = usage.all_searches(connection)
    with_purged_result = {
        key for key, search in searches.items() if not ids.isdisjoint(search.results)
    }
    asked = {
        key: query_terms(search.query)
        for key, search in searches.items()
        if search.namespace == namespace and key not in with_purged_result
    }
    words = {term for each in asked.values() for term in each}
    corpora = postings.corpora_of(connection, everything((namespace,)))
    surviving = postings.occurring(connection, corpora, terms | {term.text for term in words})
    gone = terms - surviving
    revealing = {
        term
        for term in words
        if term.text not in surviving
        and not gone.isdisjoint((term.text, *typo_candidates(term.word)))
    }
    telling = {key for key in asked if revealing.intersection(asked[key])}
    usage.remove_searches(connection, with_purged_result | telling)
    return {searches[key].query for key in telling}
