"""What each section of a context may hold, before any budget is applied."""

import json
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from openbrain.base.folding import fold
from openbrain.base.wording import count, shorten
from openbrain.core.context import Context
from openbrain.core.vault.naming import notes_called
from openbrain.domain.details import ABOUT_FILE
from openbrain.domain.documents import DOCUMENT
from openbrain.domain.episodes import episode_of
from openbrain.domain.memory import Memory, short_id
from openbrain.domain.selection import Selection
from openbrain.domain.task import UNFINISHED
from openbrain.features.agents.candidates import live_candidates
from openbrain.features.agents.episodes import latest_episodes
from openbrain.features.agents.lanes import events_of, lane_of
from openbrain.features.agents.pack_budget import Item, Section
from openbrain.features.agents.repo_facts import is_due
from openbrain.features.agents.sessions import ANYONE
from openbrain.features.common.by_role import in_role
from openbrain.features.common.former_projects import under_former_names
from openbrain.features.common.repositories import repos_of
from openbrain.features.common.source_files import file_of, source_state
from openbrain.features.planning.open_actions import current_actions
from openbrain.features.planning.task_homes import (
    LocatedTask,
    project_of_repo,
    project_status,
    projects_in,
    tasks_with,
)
from openbrain.language.episodes import EDITED, facts_of, headline
from openbrain.markdown import sections
from openbrain.search.query import Found
from openbrain.store import judgements, memories
from openbrain.store.database import Connection

_RECENT, _NEWEST = 100, 10
_EARLIER_SESSIONS = _LATEST_FILES = 4
_LONGEST_PLACE = 72  # A branch and a folder have to fit one remark.
_MOST_HANDOFFS, _SIDE_BY_SIDE = 5, timedelta(days=14)
_SOON = timedelta(days=7)
_LOG_LINES = 3
_MOST_ACTIONS = 8
DUE = "due to be verified again"
MOST_ITEMS = 40
_SHOWN_ELSEWHERE = ("rule", "handoff", "task", "project")
_ONLY_WHEN_RELEVANT = (DOCUMENT,)  # A folder of them would crowd out every note.
_WEIGHTIER = ("decision", "correction", "insight")


def standing_memories(
    context: Context, connection: Connection, selection: Selection
) -> list[Memory]:
    """The valid rules, preferences, hand-offs and file facts that are global or this project's.

    Outside a project, what holds only inside one is not to be acted on.
    """
    found = in_role(connection, context.readable, "rule", "preference", "handoff", ABOUT_FILE)
    return [
        each
        for each in found
        if each.project in (selection.project, None) and _is_still_valid(context, each)
    ]


def _is_still_valid(context: Context, memory: Memory) -> bool:
    return not (memory.valid_until and memory.valid_until < context.now)


def applies_to_caller(context: Context, memory: Memory) -> bool:
    """Whether it is still valid, and was not handed to another agent."""
    to, agent = (
        memory.details.get("to", ANYONE) if memory.kind == "handoff" else ANYONE,
        context.caller.agent,
    )
    return _is_still_valid(context, memory) and (agent is None or to in (ANYONE, agent))


def episode_sections(
    context: Context, connection: Connection, project: str | None, running: str | None, weight: int
) -> list[Section]:
    """The last session in full, and a line each for a few before it."""
    if not (episodes := latest_episodes(context, connection, project, running)):
        return []
    last, *earlier = episodes
    facts = facts_of(episode_of(last))
    files = [each.name for each in episode_of(last).traces("file")]
    if files[_LATEST_FILES:]:  # So that they leave room for where it stopped.
        facts[EDITED] = ", ".join(files[:_LATEST_FILES])
        facts["Edited before"] = ", ".join(files[_LATEST_FILES:])
    items = [_episode_line(last), *(Item(last, text, label=name) for name, text in facts.items())]
    title = "This session so far" if last.session == running else "Last session"
    lines = [_episode_line(each, with_files=True) for each in earlier[:_EARLIER_SESSIONS]]
    return [
        Section("episode", f"{title} (unreviewed)", items, weight, 950),
        Section("episodes", "Other recent sessions (unreviewed)", lines, weight / 4, 340),
    ]


def _episode_line(memory: Memory, *, with_files: bool = False) -> Item:
    episode = episode_of(memory)
    text = episode.title if with_files else headline(episode)
    if with_files and (files := episode.traces("file")[:2]):
        text += f" - edited {', '.join(each.name for each in files)}"
    if with_files and episode.stopped:
        text += f" - ended: {episode.stopped}"
    places = {"branch": episode.noted("branch")}
    places["in"] = "" if memory.project else episode.noted("folder")
    shown = {word: shorten(name, _LONGEST_PLACE) for word, name in places.items() if name}
    named = (f"{word} {json.dumps(name, ensure_ascii=False)}" for word, name in shown.items())
    return Item(memory, text, ", ".join(named))


def handoffs(context: Context, standing: list[Memory], selection: Selection) -> list[Item]:
    """The project's last hand-off, and those of sessions that ran beside it."""
    own = [
        e
        for e in standing
        if e.kind == "handoff" and e.project == selection.project and applies_to_caller(context, e)
    ]
    recent = [each for each in own if own[0].created_at - each.created_at <= _SIDE_BY_SIDE]
    return [Item(e, e.text, f"for {e.details.get('to', ANYONE)}") for e in recent[:_MOST_HANDOFFS]]


def what_waits(context: Context, connection: Connection, project: str | None, rules: int) -> str:
    """One line on what is left for a person to decide."""
    own = (context.namespace,) if context.namespace in context.readable else ()
    lens = Selection(namespaces=own, standings=("candidate",), project=project)
    candidates = len(live_candidates(connection, lens)) if own else 0
    conflicts = len(judgements.conflicts(connection, own, status="open", project=project))
    parts = {
        f"{count(candidates, 'candidate')} to grade (`brain grade`)": candidates,
        f"{count(conflicts, 'conflict')} to settle (the tidy tool)": conflicts,
        f"{count(rules, 'rule')} to approve (`brain rules`)": rules,
    }
    waiting = ", ".join(part for part, total in parts.items() if total)
    lines = [f"Waiting: {waiting}."] if waiting else []
    return " ".join([*lines, *under_former_names(context, connection, project)])


def session_items(
    context: Context,
    connection: Connection,
    session: str | None,
    scope: str | None,
    any_project: bool = False,
) -> list[Item]:
    if not (lane := lane_of(context, connection, session, scope, any_project) if session else None):
        return []
    summary = []
    if lane.details.get("summarised"):
        summary.append(Item(lane, lane.text, "summary", is_signed=False))
    events = events_of(connection, lane, 0, MOST_ITEMS)
    return summary + [Item(each, each.text, str(each.details.get("type", ""))) for each in events]


def work_sections(context: Context, connection: Connection, selection: Selection) -> list[Section]:
    """The project's own notes and tasks; outside any, the active projects and all tasks."""
    projects = projects_in(connection, context.readable)
    tasks = [
        e
        for e in tasks_with(connection, context.readable, UNFINISHED)
        if not e.is_in_closed_project
    ]
    owner = project_of_repo(projects, selection.project)
    named = [
        e
        for e in projects
        if selection.project
        and not repos_of(e)  # One that names its repositories is not every "backend".
        and fold(e.display_title)
        in (fold(selection.project), fold(selection.project).rpartition("/")[2])
    ]
    own = [owner] if owner else _for_folder(context, connection) or named[:1]
    if selection.project:
        own += [
            e
            for e in projects
            if e not in own and fold(selection.project) in repos_of(e, "related_repos")
        ]
    if own or selection.project:
        ids = {each.id for each in own}

        def is_own(each: LocatedTask) -> bool:
            return (each.holder is not None and each.holder.id in ids) or (
                each.task.repo is not None and each.task.repo == selection.project
            )

        def is_pressing(each: LocatedTask) -> bool:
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


def action_section(context: Context, connection: Connection, selection: Selection) -> Section:
    """The open action items in the lens: those that are pressing, then the project's own."""
    today = context.today
    found = [
        each
        for each in current_actions(connection, selection, today)
        if applies_to_caller(context, each.memory)
    ]
    found.sort(
        key=lambda each: (
            not (each.item.due and abs(each.item.due - today) <= _SOON),
            each.memory.project != selection.project,
        )
    )
    items = [
        Item(e.memory, e.item.text, ", ".join([*e.facts, f"handle {e.handle}"]))
        for e in found[:_MOST_ACTIONS]
    ]
    return Section("actions", "Open action items (task_update takes a handle)", items, 1, 200)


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
    found = (
        note for name in names for note in notes_called(connection, (context.namespace,), name)[:1]
    )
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
    latest = f" Latest: {' | '.join(line[2:] for line in log[::-1][:_LOG_LINES])}" if log else ""
    return f"{note.display_title} ({project_status(note)}). {summary[:400]}{latest}"


def _task_remark(each: LocatedTask) -> str:
    task = each.task
    facts = (task.due and f"due {task.due}", task.status != "open" and task.status, task.assignee)
    return ", ".join(fact for fact in facts if fact)


def fact_items(context: Context, standing: list[Memory], hits: list[Found]) -> list[Item]:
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
            + (f", {DUE}" if is_due(context, each) else ""),
        )
        for each in sorted(own, key=lambda each: rank.get(each.id, len(rank)))[:MOST_ITEMS]
    ]


def recent_memories(connection: Connection, selection: Selection) -> list[Memory]:
    """The newest memories of any kind, and then the weightier of the rest.

    The project's come before the global ones, but for the first few of those.
    """
    found = []
    for project in dict.fromkeys((selection.project, None)):
        own = replace(selection, project=project, strict=True, not_kinds=_ONLY_WHEN_RELEVANT)
        newest = memories.page(connection, own, oldest_first=False, offset=0, limit=_RECENT)
        fitting = [each for each in newest if each.kind not in _SHOWN_ELSEWHERE]
        rest = sorted(fitting[_NEWEST:], key=lambda e: -(e.salience or 3) - (e.kind in _WEIGHTIER))
        found.append(fitting[:_NEWEST] + rest)
    own_first, others = found[0], found[1] if selection.project else []
    return own_first[:_NEWEST] + others[:3] + own_first[_NEWEST:] + others[3:]


def with_conflict_warnings(connection: Connection, items: list[Item]) -> list[Item]:
    """The items, with a remark on each that is the older side of an open conflict."""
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
    warnings = {
        each.older: f"may be outdated by {short_id(newer[each.newer])}" for each in disputes
    }
    return [
        replace(e, remark="; ".join(filter(None, (warnings.get(e.memory.number), e.remark))))
        for e in items
    ]
