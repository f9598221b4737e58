"""Building a new store from a damaged one. It is no operation, as the store may not open.

The folder `rescue` in the home keeps every other process out, and holds the damaged files. It is
renamed last, so a rescue that is killed at any point can be repeated.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from openbrain.base.errors import BrainError, InvalidInputError, StoreBusyError, StoreError
from openbrain.base.files import cause_and_cure, replacing
from openbrain.base.spool import sync_folder
from openbrain.base.wording import count, shorten
from openbrain.core import automatic_backups
from openbrain.core.catching_up import catch_up
from openbrain.core.context import Context
from openbrain.core.principal import Caller
from openbrain.core.reply import Reply, Value
from openbrain.core.runtime import Runtime
from openbrain.domain.memory import Memory
from openbrain.domain.progress import Progress, silent
from openbrain.domain.settings import Settings, load_settings
from openbrain.domain.time import system_clock
from openbrain.features.admin.reindexing import read_files_anew, rebuild_index
from openbrain.store import backups, chunks, counters, memories, salvage
from openbrain.store.rebuilding import Account, Rebuilding
from openbrain.store.sqlite import DAMAGED_PREFIX, DATABASE_FILE, RESCUE_FOLDER

_FILES = [DATABASE_FILE + each for each in ("", "-wal", "-shm")]
_ALL_MOVED = "moved"
_REPORT = "report.json"
_MOST_LISTED = 20
_TABLES = {
    "users": "users",
    "credentials": "tokens and sign-ins",
    "oauth_clients": "connected apps",
    "pages": "wiki pages",
    "judgements": "conflicts",
    "kinds": "your own kinds",
    "purged": "the list of purged texts",
    "searches": "past searches",
    "trail": "the audit trail",
    "uses": "use counts",
}


class Harmed(Value):
    number: int
    harm: str
    words: str


class Rescued(Reply):
    rescued: bool
    memories: int | None = None  # Of every namespace, standing and status.
    from_backup: int | None = None
    lost: int | None = None  # At most. None if that cannot be told.
    harmed: list[Harmed] = []  # noqa: RUF012 - pydantic copies it.
    backup: str | None = None
    set_aside: str | None = None


def rescue(
    home: Path, *, confirm: bool, backup: Path | None, progress: Progress = silent
) -> Rescued:
    settings = load_settings(home)
    if settings.db_url or settings.url:
        raise InvalidInputError(
            "A rescue is for this home's own SQLite file. For PostgreSQL, restore a backup into a "
            "new database; for a server, run it there."
        )
    reply = Rescued(rescued=False)
    backup = (
        backup.expanduser().absolute() if backup else _last_sound(home, settings, reply.notices)
    )
    if backup:
        backups.verify(backup)
        reply.backup = str(backup)
    elif not any((home / each).exists() for each in (*_FILES, RESCUE_FOLDER)):
        raise InvalidInputError(f"{home} has no store. Check OPENBRAIN_HOME. {reply.notices[-1]}")
    if not confirm:
        reply.notices.append(
            f"Nothing was changed yet. With --yes, {DATABASE_FILE} is set aside, and a new store "
            "is built from all that can be read of it, of the backup and of any vault."
        )
        return reply
    try:
        with _alone(home):
            folder = _set_aside(home)
            account = _build(folder, settings, backup, progress)
            aside = _put_in_place(home, folder, account)
    except OSError as error:
        raise StoreError(
            f"The rescue stopped, and has lost nothing: {cause_and_cure(error)} It needs room for "
            "three copies of the store. Then run `brain rescue --yes` again."
        ) from error
    with closing(Runtime(home)) as runtime:
        context = Context.of(runtime, Caller(source="rescue", progress=progress))
        _read_vaults(context, account)
        with context.reading() as connection:
            reply.memories = len(memories.all_numbers(connection))
        _tell(reply, account, aside)
        catch_up(context)
        reply.notices += context.notices
    return reply


def _last_sound(home: Path, settings: Settings, notices: list[str]) -> Path | None:
    own = automatic_backups.of_home(home, settings)
    chosen = None
    for path in (*(each.path for each in own), *reversed(backups.of_upgrades(home))):
        try:
            if backups.verify(path)["tables"]["memories"]["rows"]:
                chosen = path
                break
        except BrainError:
            notices.append(f"The backup {path.name} is damaged too, and was passed over.")
    every = own + ([] if chosen else automatic_backups.of_other_homes(home, settings))
    used = next((each.mark for each in own if each.path == chosen), None)
    if others := {each.mark: str(each.path) for each in reversed(every) if each.mark != used}:
        notices.append(
            f"There are backups of another store, or of one that was lost: "
            f"{', '.join(others.values())}. To use one, name it with --backup."
        )
    elif not chosen:
        notices.append("There is no automatic backup. If you have one, name it with --backup.")
    return chosen


@contextmanager
def _alone(home: Path) -> Iterator[None]:
    try:
        with FileLock(home / "rescue.lock", blocking=False):
            yield
    except Timeout:
        raise StoreBusyError("Another rescue is running. Wait for it.") from None


def _set_aside(home: Path) -> Path:
    folder = home / RESCUE_FOLDER
    folder.mkdir(mode=0o700, exist_ok=True)
    for name in _FILES:
        if (folder / _ALL_MOVED).exists():  # What is in the home is an interrupted rescue's.
            (home / name).unlink(missing_ok=True)
        else:
            with suppress(FileNotFoundError):
                (home / name).rename(folder / name)
    sync_folder(str(folder))
    (folder / _ALL_MOVED).touch()
    sync_folder(str(folder))
    shutil.rmtree(home / "vectors", ignore_errors=True)
    return folder


def _build(folder: Path, settings: Settings, backup: Path | None, progress: Progress) -> Account:
    work = folder / "work"
    shutil.rmtree(work, ignore_errors=True)
    with closing(Runtime(work, settings=settings)) as runtime:
        copy = (work / "damaged.db").absolute()
        salvage.copy_with_log(folder / _FILES[0], folder / _FILES[1], copy)
        with runtime.database.writing() as connection:
            account = Rebuilding(connection, copy, backup).run(work / "found.db")
        rebuild_index(Context.of(runtime, Caller(source="rescue", progress=progress)))
    return account


def _put_in_place(home: Path, folder: Path, account: Account) -> Path:
    with replacing(folder / _REPORT) as file:
        file.write(json.dumps(asdict(account), indent=1, default=str).encode())
    (folder / "work" / DATABASE_FILE).rename(home / DATABASE_FILE)
    sync_folder(str(home))
    shutil.rmtree(folder / "work")
    aside = home / f"{DAMAGED_PREFIX}{system_clock():%Y%m%d-%H%M%S-%f}"
    folder.rename(aside)
    sync_folder(str(home))
    (aside / _ALL_MOVED).unlink()
    return aside


def _read_vaults(context: Context, account: Account) -> None:
    """A note or a document that comes back from its file is not lost."""
    with context.reading() as connection:
        last = counters.read(connection, "chunk")
    try:
        read_files_anew(context)
    except BrainError as error:
        context.notice(f"The vault's notes are read again once it can be reached. {error}")
    with context.reading() as connection:
        ids = range(last + 1, counters.read(connection, "chunk") + 1)
        back = chunks.with_ids(connection, ids)
    texts, numbers = {each.text for each in back}, {each.memory for each in back}
    account.lost = {n: own for n, own in account.lost.items() if not texts.issuperset(own)}
    account.garbled = [each for each in account.garbled if each.number not in numbers]
    account.outdated = [each for each in account.outdated if each.number not in numbers]


def _tell(reply: Rescued, account: Account, aside: Path) -> None:
    def harmed(those: list[Memory], harm: str) -> list[Harmed]:
        return [Harmed(number=e.number, harm=harm, words=e.display_title) for e in those]

    every = [
        *(Harmed(number=n, harm="lost", words=shorten(e[0], 80)) for n, e in account.lost.items()),
        *harmed(account.garbled, "its text is garbled"),
        *harmed(account.outdated, "its latest change is lost"),
    ]
    reply.rescued, reply.set_aside = True, str(aside)
    reply.from_backup, reply.harmed = account.from_backup, every[:_MOST_LISTED]
    if account.unaccounted is not None:
        reply.lost = len(account.lost) + account.unaccounted
    reply.notices += _remarks(account, aside, has_backup=bool(reply.backup), harmed=len(every))


def _remarks(account: Account, aside: Path, *, has_backup: bool, harmed: int) -> Iterator[str]:
    if harmed:
        yield f"{aside / _REPORT} has all that is left of the {count(harmed, 'harmed memory')}."
    if account.unaccounted is None:
        since = "since the backup" if has_backup else "in the part that is gone"
        yield f"What was saved {since} may be lost without a trace."
    elif account.unaccounted:
        untraced = count(account.unaccounted, "more memory")
        yield f"{untraced} left no trace: lost, unless purged or back from a vault."
    if account.from_backup:
        yield f"{count(account.from_backup, 'memory')} came from the backup, as they were then."
    if account.with_gaps:
        yield f"Earlier versions of {count(account.with_gaps, 'memory')} are lost."
    tables = account.filled_tables if has_backup else account.damaged_tables
    if named := [_TABLES[each] for each in tables if each in _TABLES]:
        filled = "filled up from the backup" if has_backup else "may be incomplete"
        yield f"Damaged, and {filled}: {', '.join(named)}."
    if has_backup and {"users", "credentials"}.intersection(tables):
        yield "Check your users and tokens: one that was removed since the backup may be back."
    if not harmed and account.unaccounted == 0:
        yield "No memory was lost."
    yield "Restart your assistants and servers. Delete the files set aside once you are content."
