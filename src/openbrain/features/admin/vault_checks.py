"""The doctor's checks of a vault."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from itertools import combinations

from openbrain.base.wording import count, shorten
from openbrain.core.context import Context
from openbrain.core.vault.folder import Vault
from openbrain.core.vault.git_sync import holds_secret
from openbrain.core.writer import writing
from openbrain.domain import encoded
from openbrain.domain.details import FRONTMATTER, PROBLEM
from openbrain.domain.memory import Memory
from openbrain.domain.task import UNFINISHED
from openbrain.features.admin.findings import Finding
from openbrain.features.admin.vault_file_checks import check_files
from openbrain.features.common.lookup import find_to_change
from openbrain.features.common.repositories import repos_of
from openbrain.features.planning.task_homes import project_status, tasks_with
from openbrain.markdown import notes, sections, syntax
from openbrain.markdown.exchange import CONFLICT_COPY
from openbrain.markdown.git import GitError, Repository
from openbrain.markdown.links import Resolver, links_of, name_key, names_of, relinked, stem_of
from openbrain.markdown.unindexed import canvas_links, unindexed
from openbrain.store import files, history, memories

_INBOX_PILEUP = 10
_BLOATED_CHARACTERS, _BLOATED_LINES = 8000, 250
_SHORTEST_COMPARED = 200
_RUN_OF_WORDS = 5
_DUPLICATE_FROM = 0.5
_BOILERPLATE_FROM = 20  # A run of words that more notes share comes from a template.


@dataclass
class _VaultNotes:
    context: Context
    vault: Vault
    notes: dict[str, Memory]  # By path, the archive included.
    touched: dict[str, datetime]

    @property
    def active(self) -> dict[str, Memory]:
        return {path: note for path, note in self.notes.items() if note.status == "active"}


def check_vault(context: Context, vault: Vault) -> list[Finding]:
    with context.reading() as connection:
        listed = files.notes(connection, context.namespace)
        found = memories.having(connection, (context.namespace,), "id", [id for _, id, _ in listed])
    by_path = {note.path or "": note for note in sorted(found, key=lambda note: note.path or "")}
    indexed = _VaultNotes(context, vault, by_path, {path: at for path, _, at in listed})
    checks = (
        _check_contents,
        _check_links,
        _check_names,
        _check_planning,
        _check_duplicates,
        _check_git,
    )
    return [*check_files(context, vault), *(each for check in checks for each in check(indexed))]


def _check_contents(indexed: _VaultNotes) -> Iterator[Finding]:
    for path, note in indexed.active.items():
        if problem := note.details.get(PROBLEM):
            yield Finding(
                "warning",
                "bad-frontmatter",
                f"Its frontmatter is not valid YAML ({problem}).",
                path,
            )
        pinned = notes.pinned_id(notes.header_values(str(note.details.get(FRONTMATTER, ""))))
        if pinned not in (None, note.id) and not CONFLICT_COPY.search(path):
            message = f"It is a copy, and has another note's {notes.ID}."
            yield Finding(
                "warning",
                "duplicate-id",
                message,
                path,
                partial(_give_own_id, indexed.context, note.id),
            )
        hides_something = re.search(rf"\[masked |{encoded.LABEL}", notes.text_of(note))
        if hides_something and holds_secret(indexed.vault.root / path):
            yield Finding(
                "warning", "secret", "It holds a secret, which is masked in the index.", path
            )
        if len(note.text) > _BLOATED_CHARACTERS or note.text.count("\n") >= _BLOATED_LINES:
            message = "It is long; consider splitting it."
            if note.details.get(notes.CUT):
                message += " Only its first million characters are indexed."
            yield Finding("info", "bloated-note", message, path)
        above: list[syntax.Heading] = []
        siblings: Counter[tuple[object, str]] = Counter()
        for heading in syntax.structure(note.text).headings:
            above = [each for each in above if each.level < heading.level]
            siblings[key := (tuple(above[-1:]), heading.title.casefold())] += 1
            if siblings[key] == 2:
                yield Finding(
                    "warning",
                    "duplicate-heading",
                    f"The heading {heading.title!r} stands twice.",
                    path,
                )
            above.append(heading)


def _check_links(indexed: _VaultNotes) -> Iterator[Finding]:
    resolver = Resolver((p, names_of(n), n.status == "archived") for p, n in indexed.notes.items())
    layout, linked = indexed.vault.layout, set[str]()
    broken: list[tuple[Memory, str]] = []
    with indexed.context.reading() as connection:
        listed = files.stamps(connection, indexed.vault.namespace)
    # A link to a file that is excluded or offloaded does lead somewhere.
    on_disk = Resolver((path, [], False) for path in (*listed, *unindexed(layout)))
    for path, targets in canvas_links(layout).items():
        for target in dict.fromkeys(targets):
            linked.update(resolver.candidates(target, path)[:1])
            if target.endswith(".md") and not (
                on_disk.files(target, path) or _exists(indexed, path, target)
            ):
                message = f"Its card for {target.lstrip('/')} leads nowhere."
                yield Finding("warning", "broken-link", message, path)
    for path, note in indexed.active.items():
        for target, link in {each.target: each for each in links_of(note)}.items():
            candidates = resolver.candidates(target, path)
            unarchived = [
                e
                for e in candidates
                if e in indexed.notes and indexed.notes[e].status != "archived"
            ]
            linked.update((path, *candidates[:1]) if candidates else ())
            is_known = candidates or on_disk.files(target, path)
            if not (is_known or link.may_be_attachment or _exists(indexed, path, target)):
                broken.append((note, target))
            elif len(unarchived) > 1:
                yield Finding(
                    "warning",
                    "ambiguous-link",
                    f"[[{target}]] could be {' or '.join(unarchived[:3])}.",
                    path,
                )
    renamed = _former_names(indexed) if broken else {}
    for note, target in broken:
        if now_at := renamed.get(name_key(target)):
            is_plain = resolver.files(stem_of(now_at)) == [now_at]
            repair = partial(
                _repoint,
                indexed.context,
                note.id,
                target,
                stem_of(now_at) if is_plain else now_at[:-3],
            )
            yield Finding(
                "warning",
                "broken-link",
                f"[[{target}]] was renamed to {now_at}.",
                note.path,
                repair,
            )
        else:
            yield Finding("warning", "broken-link", f"[[{target}]] leads nowhere.", note.path)
    for path, note in indexed.active.items():
        if not (
            path in linked
            or "/" not in path
            or note.kind == "daily"
            or layout.within("inbox", path)
        ):
            yield Finding("info", "orphan-note", "No link leads to it or from it.", path)


def _check_names(indexed: _VaultNotes) -> Iterator[Finding]:
    named, repos = defaultdict(list), defaultdict(list)
    for path, note in indexed.active.items():
        for name in {each.casefold() for each in (stem_of(path), *names_of(note))}:
            named[name].append(path)
        for repo in repos_of(note):
            repos[repo].append(path)
    for paths, name in {tuple(paths): name for name, paths in sorted(named.items())}.items():
        if len(paths) > 1:
            yield Finding(
                "warning",
                "duplicate-name",
                f"{name!r} also names {', '.join(paths[1:4])}.",
                paths[0],
            )
    for repo, owners in repos.items():
        if len(owners) > 1:
            yield Finding(
                "warning",
                "shared-repo",
                f"{', '.join(owners[1:4])} claims {repo} too, so neither is used for it.",
                owners[0],
            )


def _check_planning(indexed: _VaultNotes) -> Iterator[Finding]:
    context, layout = indexed.context, indexed.vault.layout
    with context.reading() as connection:
        tasks = tasks_with(connection, (context.namespace,), UNFINISHED)
    for each in tasks:
        if each.task.due and each.task.due < context.today and not each.is_in_closed_project:
            message = f"{shorten(each.task.text, 80)!r} was due on {each.task.due}."
            yield Finding("warning", "overdue-task", message, each.memory.path)
    for path, note in indexed.active.items():
        idle = context.now - indexed.touched[path]
        if (
            note.kind == "project"
            and project_status(note) == "active"
            and idle > timedelta(days=layout.config.stale_project_days)
        ):
            yield Finding(
                "info",
                "stale-project",
                f"It is active, but unchanged for {count(idle.days, 'day')}.",
                path,
            )
    if (
        waiting := sum(bool(layout.within("inbox", path)) for path in indexed.active)
    ) >= _INBOX_PILEUP:
        yield Finding(
            "info", "inbox-pileup", f"{waiting:,} notes wait to be filed.", layout.folders["inbox"]
        )


def _check_duplicates(indexed: _VaultNotes) -> Iterator[Finding]:
    """Report notes that are mostly the same.

    Only notes that share a run of words are compared, so it works at any size.
    """
    holders, sizes = defaultdict(list), {}
    for path, note in indexed.active.items():
        if len(note.text) > _SHORTEST_COMPARED:
            words = note.text.casefold().split()
            runs = {
                hash(run) for run in zip(*(words[n:] for n in range(_RUN_OF_WORDS)), strict=False)
            }
            sizes[path] = len(runs)
            for run in runs:
                holders[run].append(path)
    shared = Counter(
        pair
        for paths in holders.values()
        if len(paths) <= _BOILERPLATE_FROM
        for pair in combinations(paths, 2)
    )
    for (one, other), common in shared.items():
        if common / (sizes[one] + sizes[other] - common) >= _DUPLICATE_FROM:
            yield Finding("info", "possible-duplicate", f"Most of it is also in {other}.", one)


def _check_git(indexed: _VaultNotes) -> Iterator[Finding]:
    git_sync = indexed.vault.git_sync
    for problem in git_sync.state().problems.values():
        yield Finding("error", "git", problem, repair=git_sync.exchange)
    if not (repository := git_sync.repository()):
        return
    try:
        changed = [path for path in repository.uncommitted() if indexed.vault.layout.is_note(path)]
    except GitError as error:
        yield Finding("warning", "git", f"{error}.")
        return
    if changed:
        more = ", …" if len(changed) > 5 else ""
        message = f"Not committed: {', '.join(changed[:5])}{more}. Run `brain vault sync --all`."
        yield Finding("warning", "uncommitted-changes", message)
    for path, note in indexed.active.items():
        if note.kind != "daily" and _has_stale_summary(repository, note):
            yield Finding(
                "info", "stale-summary", "Its log has moved on since its summary was written.", path
            )


def _has_stale_summary(repository: Repository, note: Memory) -> bool:
    summary, log = (
        sections.section(note.text, *names) for names in (("summary", "overview", "goal"), ("log",))
    )
    if not (summary and log and sections.section_text(note.text, "log")):
        return False
    changed = repository.line_dates(note.path or "")
    lines = note.text.split("\n")

    def newest(numbers: Iterable[int]) -> float:
        return max((changed.get(lines[n], 0) for n in numbers if lines[n].strip()), default=0)

    return 0 < newest(summary) < newest(log)


def _exists(indexed: _VaultNotes, source: str, target: str) -> bool:
    """Whether the target is a folder, or a file but no note: a template, or one with no suffix."""
    root = indexed.vault.root
    places = (
        root / target.lstrip("/"),
        root / f"{target.lstrip('/')}.md",
        (root / source).parent / target,
    )
    return any(map(os.path.exists, places))


def _former_names(indexed: _VaultNotes) -> dict[str, str]:
    """By each name that exactly one note used to have, that note's path."""
    moved = [note for note in indexed.notes.values() if note.version > 1]
    with indexed.context.reading() as connection:
        lives = history.of_memories(connection, [note.number for note in moved])
    owners = defaultdict(set)
    for note in moved:
        for version, _ in lives[note.number]:
            if version.path and version.path != note.path:
                owners[name_key(version.path)].add(note.path or "")
    return {name: paths.pop() for name, paths in owners.items() if len(paths) == 1}


def _repoint(context: Context, id: str, old: str, new: str) -> None:
    def fixed(text: str, is_header: bool) -> str:
        suffix = ".md" if old.lower().endswith(".md") else ""
        return relinked(
            text, lambda link: new + suffix if link.target == old else None, is_header=is_header
        )

    with writing(context, "repair") as writer:
        note = find_to_change(context, writer.connection, id)
        header = (
            {FRONTMATTER: fixed(note.details[FRONTMATTER], True)}
            if FRONTMATTER in note.details
            else {}
        )
        writer.update(
            note, replace(note, text=fixed(note.text, False), details=note.details | header)
        )


def _give_own_id(context: Context, id: str) -> None:
    with writing(context, "repair") as writer:
        writer.filing.to_pin.add(id)
