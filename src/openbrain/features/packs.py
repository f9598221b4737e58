"""The context pack: what an assistant should know before it starts."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from openbrain.base.errors import NotAllowedError
from openbrain.base.folding import fold
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.filing.naming import called
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.domain.details import ABOUT_FILE, is_approved
from openbrain.domain.fields import Name, Names, Query, Scope, as_list
from openbrain.domain.memory import Memory, short_id
from openbrain.domain.selection import Selection
from openbrain.domain.task import UNFINISHED
from openbrain.features.filters import selected
from openbrain.features.finder import Finder
from openbrain.features.packing import Item, Pack, Part, Section, as_parts, packed
from openbrain.features.records import is_due
from openbrain.features.roles import in_role
from openbrain.features.sessions import ANYONE, events_of, lane_of
from openbrain.features.sharing import OnlyIn, read_only_in
from openbrain.features.sources import file_of, source_state
from openbrain.features.task_homes import (
    Placed,
    project_of_repo,
    project_status,
    projects_in,
    repos_of,
    tasks_with,
)
from openbrain.search.query import Found
from openbrain.store import judgements, memories
from openbrain.store.database import Connection
from openbrain.vault import sections

_SEARCHED = 30
_RECENT = 100
_SOON = timedelta(days=7)
_LOG_LINES = 3
_MOST_ITEMS = 40
_MOST_RECALLED, _RECALL_BUDGET = 3, 500
_CLEARLY_RELEVANT_FROM = 0.0  # The reranker's score.
_SAYS_THE_SAME_FROM = 0.8  # The share of the prompt's words, where there is no reranker.
_SHOWN_ELSEWHERE = ("rule", "handoff", "task", "daily", "project")
_WEIGHTIER = ("decision", "correction", "insight")
_PAGE, _MOST_POINTERS = 10, 20

PartName = Literal["rules", "preferences", "session", "memories", "facts", "pointers"]


class Parts(Reply):
    parts: list[Part]
    next_offset: int | None  # Of the memories.
    refusal: str | None  # Why the session was withheld.


@operation(Right.READ, "context")
def context(
    context: Context,
    query: Annotated[Query | None, "The task at hand."] = None,
    *,
    budget: Annotated[int, Field(ge=50, le=20_000), "In tokens."] = 2000,
    project: Annotated[Name | None, "Instead of the current one."] = None,
    session: Annotated[Name | None, "Add this session's events."] = None,
    scope: Annotated[Scope | None, "That session's, if it has one."] = None,
) -> Pack:
    """Get what to know before starting: rules, the last hand-off, projects, tasks and memories."""
    lens = selected(context, {"project": project} if project else {})
    if most := context.caller.reply_tokens:  # The citations take as much again as the text.
        budget = min(budget, most // 2)
    hits = _search(context, query, lens) if query else []
    with context.reading() as connection:
        standing = _standing(context, connection, lens)
        rules = [each for each in standing if each.kind == "rule"]
        parts = [
            Section(
                "rules",
                "Rules that the user has approved: follow these",
                [Item(e, e.text, is_signed=False) for e in rules if is_approved(e)],
                3,
                is_whole=True,
            ),
            Section(
                "preferences",
                "Preferences",
                [Item(e, e.text) for e in standing if e.kind == "preference"],
            ),
            Section("handoff", "Last hand-off", _handoff(context, standing, lens), 2, 2000),
            Section(
                "session",
                "This session, newest first",
                _session(context, connection, session, scope),
                2,
            ),
            *_work(context, connection, lens),
            Section("facts", "About this repository", _facts(context, standing, hits)),
        ]
        shown = {item.memory.id for part in parts for item in part.items}
        if query:
            items = [Item(each.memory, each.passage) for each in hits if each.memory.kind != "rule"]
        else:
            items = [Item(each, each.text) for each in _recent(connection, lens)]
        items = [
            each for each in items if each.memory.id not in shown and _is_for(context, each.memory)
        ]
        title = "Relevant memories" if query else "Recent memories"
        parts.append(
            Section(
                "memories", title, items[:_MOST_ITEMS], 4 if query else 2, 700 if query else 300
            )
        )
        for part in parts:
            part.items = _with_doubts(connection, part.items)
    waiting = sum(not is_approved(each) for each in rules)
    footnote = f"Not approved yet: {count(waiting, 'rule')} (`brain rules`)." if waiting else ""
    return _noted(context, packed(parts, budget, lens.project, footnote))


@operation(Right.READ, "sessions")
def context_parts(
    context: Context,
    query: Annotated[Query | None, "The task at hand."] = None,
    *,
    parts: Annotated[
        Annotated[list[PartName], BeforeValidator(as_list)] | None,
        "Only these; pointers are further hits, with no text.",
    ] = None,
    max_chars: Annotated[Annotated[int, Field(ge=0)] | None, "Of all the entries, as JSON."] = None,
    project: Annotated[Name | None, "Whose rules and facts, instead of the current one's."] = None,
    session: Annotated[Name | None, "Add this session's events."] = None,
    scope: Annotated[Scope | None, "That session's, if it has one."] = None,
    exclude: Annotated[
        Annotated[list[Name], BeforeValidator(as_list)] | None,
        "Ids that the assistant has seen already.",
    ] = None,
    offset: Annotated[int, Field(ge=0, le=1000), "How many of the memories to skip."] = 0,
    namespace: OnlyIn = None,
) -> Parts:
    """Get a context as data, for an agent that writes its own prompt. Memories come from every
    project."""
    read_only_in(context, namespace)
    wanted = [each for each in get_args(PartName) if parts is None or each in parts]
    lens, seen = selected(context, {"project": project} if project else {}), set(exclude or ())
    hits, refusal = [], None
    if query and {"memories", "pointers"} & {*wanted}:
        depth = offset + len(seen) + _PAGE + _MOST_POINTERS
        hits = (
            Finder(context, query, "hybrid", "best").find(replace(lens, project=None), depth).found
        )
    found = [
        Item(e.memory, e.passage)
        for e in hits
        if e.memory.id not in seen and e.memory.kind != "rule" and _is_for(context, e.memory)
    ][offset:]
    page = found[:_PAGE] if "memories" in wanted else []
    with context.reading() as connection:
        standing = _standing(context, connection, lens)
        has_session = "session" in wanted
        if has_session and context.namespace not in context.readable:
            has_session, refusal = False, "Only the sessions of your own namespace can be read."
        try:
            events = _session(context, connection, session if has_session else None, scope, True)
        except NotAllowedError as error:
            events, refusal = [], str(error)
        sections = {
            "rules": [Item(e, e.text) for e in standing if e.kind == "rule" and is_approved(e)],
            "preferences": [Item(e, e.text) for e in standing if e.kind == "preference"],
            "session": events,
            "memories": _with_doubts(connection, page),
            "facts": _facts(context, [e for e in standing if e.project == lens.project], hits),
            "pointers": [replace(e, text="") for e in found[len(page) :][:_MOST_POINTERS]],
        }
    fitted = as_parts({name: sections[name] for name in wanted}, max_chars)
    served = sum(len(each.entries) for each in fitted if each.name == "memories")
    if context.caller.leaves_traces:
        context.runtime.usage.record([each.memory.number for each in page[:served]], context.now)
    next_offset = offset + served if 0 < served < len(found) else None
    return Parts(parts=fitted, next_offset=next_offset, refusal=refusal)


@operation(Right.READ, "sessions")
def recall(
    context: Context,
    query: Annotated[Query, "A prompt."],
    *,
    exclude: Annotated[Names | None, "Ids that the assistant has seen already."] = None,
) -> Pack:
    """Get the few memories that are clearly relevant to a prompt; usually none."""
    lens = selected(context, {})
    items = [
        Item(each.memory, each.passage)
        for each in _search(context, query, lens)
        if (
            each.coverage >= _SAYS_THE_SAME_FROM
            if each.judgement is None
            else each.judgement >= _CLEARLY_RELEVANT_FROM
        )
        and each.memory.id not in (exclude or ())
        and each.memory.kind != "rule"
        and _is_for(context, each.memory)
    ]
    with context.reading() as connection:
        section = Section(
            "memories", "Possibly relevant", _with_doubts(connection, items[:_MOST_RECALLED])
        )
    return _noted(context, packed([section], _RECALL_BUDGET, lens.project))


def _search(context: Context, query: str, lens: Selection) -> list[Found]:
    return Finder(context, query, "hybrid", "best").find(lens, _SEARCHED).found


def _standing(context: Context, connection: Connection, lens: Selection) -> list[Memory]:
    """Outside a project, what holds only inside one is not to be acted on."""
    found = in_role(connection, context.readable, "rule", "preference", "handoff", ABOUT_FILE)
    return [
        each for each in found if each.project in (lens.project, None) and _holds(context, each)
    ]


def _holds(context: Context, memory: Memory) -> bool:
    return not (memory.valid_until and memory.valid_until < context.now)


def _is_for(context: Context, memory: Memory) -> bool:
    """It still holds, and was not handed to another agent."""
    to, agent = (
        memory.details.get("to", ANYONE) if memory.kind == "handoff" else ANYONE,
        context.caller.agent,
    )
    return _holds(context, memory) and (agent is None or to in (ANYONE, agent))


def _handoff(context: Context, standing: list[Memory], lens: Selection) -> list[Item]:
    own = [
        e
        for e in standing
        if e.kind == "handoff" and e.project == lens.project and _is_for(context, e)
    ]
    return [Item(e, e.text, f"for {e.details.get('to', ANYONE)}") for e in own[:1]]


def _session(
    context: Context,
    connection: Connection,
    session: str | None,
    scope: str | None,
    any_project: bool = False,
) -> list[Item]:
    if not (lane := lane_of(context, connection, session, scope, any_project) if session else None):
        return []
    summary = [Item(lane, lane.text, "summary", is_signed=False)] * bool(
        lane.details.get("summarised")
    )
    events = events_of(connection, lane, 0, _MOST_ITEMS)
    return summary + [Item(each, each.text, str(each.details.get("type", ""))) for each in events]


def _work(context: Context, connection: Connection, lens: Selection) -> list[Section]:
    """The project's own notes and tasks; outside any, the active projects and all tasks."""
    projects = projects_in(connection, context.readable)
    tasks = [e for e in tasks_with(connection, context.readable, UNFINISHED) if not e.is_shelved]
    owner = project_of_repo(projects, lens.project)
    named = [
        e
        for e in projects
        if lens.project
        and fold(e.display_title) in (fold(lens.project), fold(lens.project).rpartition("/")[2])
    ]
    own = [owner] if owner else _for_folder(context, connection) or named[:1]
    if lens.project:
        own += [
            e
            for e in projects
            if e not in own and fold(lens.project) in repos_of(e, "related_repos")
        ]
    if own or lens.project:
        ids = {each.id for each in own}

        def is_own(each: Placed) -> bool:
            return (each.holder is not None and each.holder.id in ids) or (
                each.task.repo is not None and each.task.repo == lens.project
            )

        def is_pressing(each: Placed) -> bool:
            due = each.task.due
            return not (each.project or each.task.repo) and bool(
                due and abs(due - context.today) <= _SOON
            )

        tasks = [*filter(is_own, tasks), *(e for e in tasks if is_pressing(e) and not is_own(e))]
    else:
        own = [each for each in projects if project_status(each) == "active"]
    return [
        Section(
            "project",
            "Projects",
            [Item(e, _state_of(e), is_signed=False) for e in own],
            1,
            900 if len(own) < 3 else 200,
        ),
        Section(
            "tasks",
            "Open tasks",
            [Item(e.memory, e.task.text, _task_remark(e), False) for e in tasks],
            1,
            200,
        ),
    ]


def _for_folder(context: Context, connection: Connection) -> list[Memory]:
    """The notes that the vault's settings name for the deepest folder around the caller's."""
    if not (context.vault and context.caller.folder):
        return []
    here = Path(context.caller.folder).resolve()
    rules = [
        e
        for e in context.vault.layout.config.context.paths
        if here.is_relative_to(Path(e.path).expanduser().resolve())
    ]
    rule = max(rules, key=lambda each: len(Path(each.path).expanduser().parts), default=None)
    names = [*rule.projects, *rule.notes] if rule else []
    found = (note for name in names for note in called(connection, (context.namespace,), name)[:1])
    return [note for note in found if note.status == "active" and note.kind != "rule"]


def _state_of(note: Memory) -> str:
    if note.kind != "project":
        return f"{note.display_title}: {note.text}"
    log = [
        line
        for line in sections.section_text(note.text, "log").split("\n")
        if line.startswith("- ")
    ]
    summary = sections.section_text(note.text, "summary", "overview", "goal")
    latest = f" Latest: {' | '.join(line[2:] for line in log[::-1][:_LOG_LINES])}" * bool(log)
    return f"{note.display_title} ({project_status(note)}). {summary[:400]}{latest}"


def _task_remark(each: Placed) -> str:
    task = each.task
    facts = (task.due and f"due {task.due}", task.status != "open" and task.status, task.assignee)
    return ", ".join(fact for fact in facts if fact)


def _facts(context: Context, standing: list[Memory], hits: list[Found]) -> list[Item]:
    rank = {each.memory.id: position for position, each in enumerate(hits)}
    own = [e for e in standing if file_of(e) and e.kind not in ("rule", "preference")]
    warnings = {
        "changed": ", CHANGED since: check it",
        "gone": ", which is GONE",
        "unchecked": ", not checked",
    }
    return [
        Item(
            each,
            each.text,
            file_of(each)["path"]
            + warnings.get(source_state(context, each) or "", "")
            + ", due to be verified again" * is_due(context, each),
        )
        for each in sorted(own, key=lambda each: rank.get(each.id, len(rank)))[:_MOST_ITEMS]
    ]


def _recent(connection: Connection, lens: Selection) -> list[Memory]:
    """The project's own before the global ones, and decisions before the rest."""
    found: dict[str, Memory] = {}
    for project in dict.fromkeys((lens.project, None)):
        own = replace(lens, project=project, strict=True)
        newest = memories.page(connection, own, oldest_first=False, offset=0, limit=_RECENT)
        newest.sort(key=lambda each: -(each.salience or 3) - (each.kind in _WEIGHTIER))
        fitting = [each for each in newest if each.kind not in _SHOWN_ELSEWHERE]
        found |= {each.id: each for each in fitting[: 5 if lens.project and not project else 20]}
    return list(found.values())


def _with_doubts(connection: Connection, items: list[Item]) -> list[Item]:
    """The older side of an open conflict says so."""
    disputes = (
        judgements.open_touching(connection, [e.memory.number for e in items]) if items else []
    )
    spaces = tuple({each.namespace for each in disputes})
    newer = (
        {
            m.number: m.id
            for m in memories.having(connection, spaces, "number", [e.newer for e in disputes])
        }
        if disputes
        else {}
    )
    doubts = {each.older: f"may be outdated by {short_id(newer[each.newer])}" for each in disputes}
    return [
        replace(e, remark="; ".join(filter(None, (doubts.get(e.memory.number), e.remark))))
        for e in items
    ]


def _noted(context: Context, pack: Pack) -> Pack:
    if context.caller.leaves_traces and pack.citations:
        with context.reading() as connection:
            cited = memories.having(
                connection, context.readable, "id", [e.id for e in pack.citations]
            )
        context.runtime.usage.record([each.number for each in cited], context.now)
    return pack
