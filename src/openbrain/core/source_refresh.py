"""Following the documents of sources and vaults. Every call looks, so finding nothing is cheap."""

import time
from collections.abc import Collection
from contextlib import closing, suppress
from typing import TYPE_CHECKING, NamedTuple

from openbrain.base import masking
from openbrain.base.errors import SettingsError, StoreError, VaultError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.principal import Caller, Principal
from openbrain.core.runtime import Runtime
from openbrain.core.sources import Source, sources_in
from openbrain.core.writer import writing
from openbrain.domain.fields import storable
from openbrain.domain.memory import EDITED_OUTSIDE
from openbrain.domain.progress import Progress, silent
from openbrain.formats.documents.folders import Listing, list_files
from openbrain.formats.documents.kinds import KINDS
from openbrain.markdown import scan
from openbrain.markdown.sync_tools import is_offloaded
from openbrain.store import followed_files
from openbrain.store.followed_files import FollowedFile

if TYPE_CHECKING:
    from openbrain.core.documents import Shelf
    from openbrain.formats.documents.reading import Reader

ACTOR = "source"  # In the history.

_BESIDE_NOTES = tuple(end for end, kind in KINDS.items() if kind not in ("markdown", "text"))
_CALL_WAITS_SECONDS = 4.0
_LARGEST_IN_A_CALL = 2_000_000  # Bytes.
_WORKER_TURN_SECONDS, _WORKER_LOOKS_EVERY = 1.0, 10.0
_ALWAYS_LOOKED_AT = 3000  # Entries. A folder with more gets a twentieth of the time.
_PATIENCE_SECONDS = 1.0  # For the write lock, as every call waits for this, even a read.


class Look(NamedTuple):
    left: int = 0  # Files that there was no time for.
    problems: tuple[str, ...] = ()


def followed_by(runtime: Runtime, namespaces: Collection[str] | None = None) -> list[Source]:
    vaults = (Source(each.namespace, each.root, is_vault=True) for each in runtime.vaults.all())
    every = [*vaults, *sources_in(runtime.home)]
    return [each for each in every if namespaces is None or each.namespace in namespaces]


def refresh_for_call(context: Context) -> None:
    """Read what there is time for. A hook has none: its agent is waiting."""
    runtime = context.runtime
    if context.caller.source == "hook":
        return
    try:
        deadline = time.monotonic() + _CALL_WAITS_SECONDS
        for source in followed_by(runtime, context.readable):
            looked_at, pause = runtime.source_looks.get(source.root, (0, 0))
            if time.monotonic() - looked_at >= pause:
                look = refresh(runtime, source, deadline=deadline, largest=_LARGEST_IN_A_CALL)
                report(context, look)
    except (StoreError, SettingsError) as error:  # What is indexed can still be read.
        context.notice(f"The latest changes to documents may not show yet. {error}")


def refresh_in_background(runtime: Runtime) -> bool:
    """Read for a moment. Returns whether there is more."""
    deadline, is_behind = time.monotonic() + _WORKER_TURN_SECONDS, False
    with suppress(SettingsError):  # Every call reports it.
        for source in followed_by(runtime):
            looked_at, _ = runtime.source_looks.get(source.root, (0, 0))
            if not looked_at or time.monotonic() - looked_at > _WORKER_LOOKS_EVERY:
                is_behind |= bool(refresh(runtime, source, deadline=deadline).left)
    return is_behind


def refresh_wholly(context: Context) -> None:
    for source in followed_by(context.runtime, context.readable):
        report(context, refresh(context.runtime, source, context.caller.progress))


def report(context: Context, look: Look) -> None:
    for problem in look.problems[:5]:
        context.notice(problem)
    if more := len(look.problems[5:]):
        context.notice(f"`brain sources` names {count(more, 'other file')} that cannot be read.")
    if look.left:
        context.notice(f"{count(look.left, 'file')} still to be read; `brain sources` does so now.")


def refresh(
    runtime: Runtime,
    source: Source,
    progress: Progress = silent,
    *,
    deadline: float | None = None,
    largest: int | None = None,
) -> Look:
    """Bring its documents up to date, the newest files first. With a deadline, as far as it can."""
    if not runtime.source_lock.acquire(blocking=deadline is None):
        return Look()  # Another thread is at it.
    try:
        started = time.monotonic()
        listing = _listing_of(runtime, source)
        real = {storable(name): name for name in listing.files}  # A name need not be text.
        pause = 20 * (time.monotonic() - started) if listing.entries > _ALWAYS_LOOKED_AT else 0
        runtime.source_looks[source.root] = (started, pause)
        with runtime.database.reading() as connection:
            known = followed_files.stamps(connection, source.namespace, source.place)
        if problem := _why_unreachable(source, listing, len(known)):
            return Look(problems=() if source.is_vault else (problem,))  # A vault says so itself.
        salt = f"{runtime.settings.mask_secrets and masking.EDITION} {source.project}"
        stamps = {e: scan.stamp(e, listing.files[name], salt) for e, name in real.items()}
        gone = [
            path
            for path in known.keys() - stamps.keys()
            if not (path.startswith(tuple(listing.unreadable)) or is_offloaded(source.root, path))
        ]
        changed = [real[path] for path, stamp in stamps.items() if stamp != known.get(path)]
        if gone:  # First, so that a file that was renamed takes its memory back.
            forget_files(runtime, source, gone)
        if not changed:
            return Look()
        waiting = [e for e in changed if not largest or listing.files[e].st_size <= largest]
        waiting.sort(key=lambda path: -listing.files[path].st_mtime)
        done, problems = _read(runtime, source, listing, stamps, waiting, progress, deadline)
        if done < len(changed):
            runtime.source_looks.pop(source.root)
        return Look(len(changed) - done, tuple(problems))
    finally:
        runtime.source_lock.release()


def forget_files(runtime: Runtime, source: Source, paths: list[str] | None = None) -> int:
    """Forget the documents of these files, or of all. Returns how many there were."""
    from openbrain.core.documents import forget_gone

    own = (source.namespace, source.place)
    with writing(_context_of(runtime, source), EDITED_OUTSIDE, embed=False) as writer:
        files = followed_files.of(writer.connection, *own, paths)
        followed_files.remove(writer.connection, *own, [each.path for each in files])
        ids = {id for each in files for id in each.documents}
        # A message may be in two mailboxes.
        ids -= {id for each in followed_files.of(writer.connection, *own) for id in each.documents}
        return forget_gone(writer, source.namespace, ids)


def _listing_of(runtime: Runtime, source: Source) -> Listing:
    if source.is_vault:
        with suppress(VaultError):
            if vault := runtime.vaults.of(source.namespace):
                return list_files(source.root, _BESIDE_NOTES, skips=vault.layout.is_excluded)
        return Listing({}, [""])
    taken = (runtime.home.resolve(), *(each.root for each in runtime.vaults.all()))
    inside = {
        f"{e.relative_to(source.root).as_posix()}/" for e in taken if source.root in e.parents
    }
    return list_files(source.root, tuple(KINDS), heeds_git=True, skips=inside.__contains__)


def _why_unreachable(source: Source, listing: Listing, known: int) -> str | None:
    """A drive that is not mounted must not look as if its documents had been deleted."""
    if "" in listing.unreadable:
        how = "cannot be read"
    elif known > 2 and not listing.files and not any(source.root.iterdir()):
        how = "is empty, though it held documents"
    else:
        return None
    return (
        f"The source {source.root} {how}, so its documents stay as they were. Mount it, or run "
        "`brain sources remove` with it."
    )


def _read(
    runtime: Runtime,
    source: Source,
    listing: Listing,
    stamps: dict[str, int],
    paths: list[str],
    progress: Progress,
    deadline: float | None,
) -> tuple[int, list[str]]:
    """Read files until the time is up. Returns how many, and what was wrong with them."""
    from openbrain.core.documents import Shelf
    from openbrain.core.secrets import Secrets
    from openbrain.formats.documents.reading import Reader

    context = _context_of(runtime, source)
    defaults = {"project": source.project}
    shelf = Shelf(source.namespace, context.now, Secrets(context), defaults, follows=True)
    done, problems = 0, []
    with closing(Reader(silent)) as reader:
        for path in paths:
            if deadline and time.monotonic() > deadline:
                break
            status = listing.files[path]
            # Before it is read, so that an edit meanwhile is seen next time.
            stamp = stamps[storable(path)] if scan.has_reliable_stamp(status) else scan.READ_AGAIN
            problems += _read_file(context, source, reader, shelf, listing, path, stamp)
            progress("Reading documents", done := done + 1, len(paths))
    if shelf.has_successors_to_link:
        with writing(context, EDITED_OUTSIDE, embed=False) as writer:
            shelf.link_successors(writer)
    return done, problems


def _read_file(
    context: Context,
    source: Source,
    reader: "Reader",
    shelf: "Shelf",
    listing: Listing,
    path: str,
    stamp: int,
) -> list[str]:
    """Store a file's documents. If it cannot be read now, what it held before stays."""
    from openbrain.core.documents import forget_gone
    from openbrain.formats.documents.collection import on_disk

    ids: set[str | None] = set()
    problems = []
    for each in reader.read(on_disk(source.root, path, listing.files[path], source.place)):
        if isinstance(each, str):
            problems.append(each)
        else:
            prepared = shelf.prepare(each)
            with writing(
                context, EDITED_OUTSIDE, embed=False, patience=_PATIENCE_SECONDS
            ) as writer:
                ids.add(shelf.store(writer, prepared))
    own, name = (source.namespace, source.place), storable(path)
    with writing(context, EDITED_OUTSIDE, embed=False, patience=_PATIENCE_SECONDS) as writer:
        before = {
            id for e in followed_files.of(writer.connection, *own, [name]) for id in e.documents
        }
        if problems and listing.files[path].st_size:
            ids |= before
        elif None in ids:
            problems.append(f"{name} was purged, so it stays out until it changes.")
        forget_gone(writer, source.namespace, before - ids)
        file = FollowedFile(name, stamp, sorted(filter(None, ids)), next(iter(problems), None))
        followed_files.put(writer.connection, *own, file)
    return problems


def _context_of(runtime: Runtime, source: Source) -> Context:
    return Context.of(runtime, Caller(source=ACTOR, principal=Principal(ACTOR, source.namespace)))
