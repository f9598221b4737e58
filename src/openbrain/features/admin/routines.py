"""The routines that any long-lived process runs on schedule."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from openbrain.base.errors import InvalidInputError
from openbrain.base.wording import count
from openbrain.core import automatic_backups
from openbrain.core.context import Context
from openbrain.core.routines import routine
from openbrain.core.writer import writing
from openbrain.domain.details import action_items_of
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.features.agents.working_set import erase_expired_items
from openbrain.features.common.erasing import erase_with_episodes
from openbrain.features.common.filters import everything
from openbrain.features.knowledge.conflicts import audit
from openbrain.features.knowledge.wiki import compile_page
from openbrain.features.knowledge.wiki_sources import Subject, common_topics, staleness
from openbrain.store import memories, pages, usage
from openbrain.store.database import Connection

_DAY, _WEEK = timedelta(days=1), timedelta(days=7)
_BATCH = 200
_VITAL = 5
_COLD_KINDS = ("note", "reference", "question")


@routine("backup", automatic_backups.EVERY, for_store_if=automatic_backups.is_on)
def _back_up(context: Context) -> str:
    made = automatic_backups.back_up(context.runtime)
    return f"wrote {made.name}" if made else "nothing has changed since the last backup"


@routine("audit", _DAY)
def _audit(context: Context) -> str:
    done = audit.function(context, limit=context.settings.upkeep.audit_newest)
    return f"judged {count(done.judged, 'pair')}, opened {count(done.opened, 'conflict')}"


@routine("stale-pages", _DAY)
def _refresh_stale_pages(context: Context) -> str:
    with context.reading() as connection:
        states = [
            (staleness(context, connection, p), p)
            for p in pages.latest(connection, context.namespace)
        ]
        # An assistant's draft is worth more than a fresher extract, until a source of it ends.
        due = [
            (state, page)
            for state, page in states
            if state.stale and (page.level != "assistant" or _has_lost_a_source(connection, page))
        ]
    due.sort(key=lambda each: -each[0].changed_sources - each[0].new_memories)
    stale = [Subject(page.namespace, page.project, page.slug) for _, page in due]
    most = context.settings.upkeep.stale_pages_per_run
    return f"refreshed {count(_compile_some(context, stale, most), 'page')}"


@routine("consolidate", _WEEK)
def _give_topics_pages(context: Context) -> str:
    with context.reading() as connection:
        paged = {
            page.slug for page in pages.latest(connection, context.namespace) if not page.project
        }
        settings = context.settings.upkeep
        slugs = common_topics(connection, context.namespace, settings.new_page_from)
    subjects = [Subject(context.namespace, "", each) for each in slugs if each not in paged]
    compiled = _compile_some(context, subjects, settings.new_pages_per_run)
    return f"compiled {count(compiled, 'page')}"


@routine("archive", _DAY)
def _archive_what_has_gone_cold(context: Context) -> str:
    settings, archived = context.settings.upkeep, 0
    for kinds, days in (
        (("action",), settings.archive_resolved_after),
        (_COLD_KINDS, settings.archive_unused_after),
    ):
        if not days:
            continue
        cutoff = context.now - timedelta(days=days)
        # `updated_at` is when the store last learned of it, so an old import gets its full time.
        cold = Selection(
            namespaces=(context.namespace,), kinds=kinds, until=cutoff, untouched_since=cutoff
        )
        with context.reading() as connection:
            numbers = memories.numbers(connection, cold)
        for start in range(0, len(numbers), _BATCH):
            with writing(context, "archive") as writer:
                batch = memories.selected(writer.connection, cold, numbers[start : start + _BATCH])
                used = usage.uses_of(writer.connection, [memory.number for memory in batch])
                going = [m for m in batch if _can_be_archived(m, m.number in used)]
                archived += len(
                    writer.update_all([(m, replace(m, status="archived")) for m in going])
                )
    return f"archived {count(archived, 'memory')}"


@routine("retention", _DAY)
def _erase_what_has_expired(context: Context) -> str:
    settings = context.settings.upkeep
    turns = searches = 0
    if days := settings.keep_turns_for:
        raw = replace(
            everything((context.namespace,)),
            standings=("raw",),
            episodes=False,
            untouched_since=context.now - timedelta(days=days),
        )
        with context.reading() as connection:
            numbers = memories.numbers(connection, raw)
        for start in range(0, len(numbers), _BATCH):
            with writing(context, "expire", embed=False, alone=True) as writer:
                going = memories.selected(writer.connection, raw, numbers[start : start + _BATCH])
                erase_with_episodes(writer, context.namespace, going, remember=False)
                turns += len(going)
    if days := settings.keep_searches_for:
        with context.writing() as connection:
            before = context.now - timedelta(days=days)
            searches = usage.clear_searches(connection, context.namespace, before)
    done = f"erased {count(turns, 'turn')} and {count(searches, 'search')}"
    items = erase_expired_items(context)
    return f"{done}, and {count(items, 'item')} of working sets" if items else done


def _has_lost_a_source(connection: Connection, page: pages.WikiPage) -> bool:
    sources = memories.having(connection, (page.namespace,), "number", page.sources)
    return any(memory.status != "active" for memory in sources)


def _can_be_archived(memory: Memory, was_used: bool) -> bool:
    items = action_items_of(memory)
    if memory.path or memory.salience == _VITAL or any(not item.done for item in items):
        return False
    return bool(items) if memory.kind == "action" else not was_used


def _compile_some(context: Context, subjects: list[Subject], most: int) -> int:
    compiled = 0
    for subject in subjects:
        if compiled < most:
            with suppress(InvalidInputError):  # It is denied, or has too few sources left.
                if compile_page(context, subject).status == "compiled":
                    compiled += 1
    return compiled
