"""The backups that nobody has to ask for: making them, thinning them out, and purging them."""

import re
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from openbrain.base.errors import BrainError, StoreError
from openbrain.base.files import cause_and_cure, drafts_in, replacing
from openbrain.base.spool import read_or_none, write_private
from openbrain.core.runtime import Runtime
from openbrain.domain.settings import BackupSettings, Settings
from openbrain.store import backups, history
from openbrain.store.database import SCHEDULES
from openbrain.store.schema import REVISION
from openbrain.store.sqlite import DATABASE_FILE

EVERY = timedelta(days=1)

_QUICK_UP_TO = 50_000_000  # Bytes; about three seconds.
_RECORD_FILE = "backups.json"
_NAME = re.compile(r"brain-(?P<at>\d{8}T\d{6}Z)-(?P<mark>[0-9a-f]{8})-(?P<number>\d+)\.zip")


class Automatic(NamedTuple):
    number: int  # It keeps their order, whatever the clock does.
    at: datetime
    # Of the store that it is of. Homes may share a folder, and a store that was begun anew must
    # not thin out the backups of the one that was lost.
    mark: str
    path: Path


@dataclass
class _Record:
    """What a home remembers of its backups."""

    marks: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    last_number: int = 0
    unmasked_up_to: int = 0  # Those up to this number hold a secret that has been masked since.

    @classmethod
    def of(cls, home: Path) -> "_Record":
        with suppress(TypeError):
            return cls(**read_or_none(str(home / _RECORD_FILE)))
        return cls()

    def save(self, home: Path) -> None:
        write_private(str(home / _RECORD_FILE), asdict(self), durable=True)


def is_on(runtime: Runtime) -> bool:
    wanted = runtime.settings.backup.enabled
    return not runtime.database.is_shared if wanted == "auto" else wanted


def folder_of(home: Path, settings: Settings) -> Path:
    return home / Path(settings.backup.folder or backups.FOLDER).expanduser()


def of_home(home: Path, settings: Settings) -> list[Automatic]:
    """Those of any store that this home has had, in any folder that it has used; newest first."""
    marks, own = _Record.of(home).marks, home / backups.FOLDER
    return [e for e in _in_folders(home, settings) if e.mark in marks or e.path.parent == own]


def of_other_homes(home: Path, settings: Settings) -> list[Automatic]:
    own = of_home(home, settings)
    return [each for each in _in_folders(home, settings) if each not in own]


def of_store(runtime: Runtime) -> list[Automatic]:
    if not (every := of_home(runtime.home, runtime.settings)):
        return []
    with runtime.database.reading() as connection:
        mark = backups.mark_of(connection)
    return [each for each in every if each.mark == mark]


def missing_folders(home: Path) -> list[str]:
    """Those that have been written to and are not there now, as on an unplugged disk."""
    return [each for each in _Record.of(home).folders if not Path(each).is_dir()]


def is_overdue(runtime: Runtime, after: timedelta) -> bool:
    """Whether the store has gone this long without a backup that it is meant to have."""
    if not is_on(runtime):
        return False
    made, limit = of_store(runtime), runtime.clock() - after
    if made:
        return made[0].at < limit and not _is_up_to_date(runtime, made[0])
    with runtime.database.reading() as connection:
        return (history.begun_at(connection) or limit) < limit


def make_up_for_the_routine(runtime: Runtime) -> None:
    """For whoever only ever runs commands. A large store would make them wait too long."""
    with suppress(BrainError, OSError):  # The doctor reports a backup that stays overdue.
        is_small = (runtime.home / DATABASE_FILE).stat().st_size < _QUICK_UP_TO
        if is_small and not runtime.database.is_shared and is_overdue(runtime, EVERY):
            back_up(runtime)


def back_up(runtime: Runtime) -> Path | None:
    """Write one and thin out the rest. Returns None if the last one is sound and up to date."""
    with _locked(runtime.home):
        made, last = None, of_store(runtime)[:1]
        if not (last and _is_up_to_date(runtime, last[0]) and _is_sound(last[0].path)):
            # Copies of a damaged store would push out the good backups, day by day.
            if damage := runtime.database.damage():
                raise runtime.database.damaged(damage[0][:200])
            made = _write(runtime)
        for each in _missed_by_a_purge(runtime):
            each.unlink(missing_ok=True)
        for each in _surplus(of_store(runtime), runtime.settings.backup):
            each.unlink(missing_ok=True)
        return made


def replace_those_holding(runtime: Runtime, signs: Collection[str] | None) -> list[Path]:
    """Erase the backups that hold any of these ids or queries, or else all; returns which.

    A new one is written first. If that fails, so does this, and none is erased.
    """
    with _locked(runtime.home):
        if signs is None and (record := _Record.of(runtime.home)).last_number:
            record.unmasked_up_to = record.last_number
            record.save(runtime.home)
        _erase_drafts(runtime)
        every = [each.path for each in of_store(runtime)] + backups.of_upgrades(runtime.home)
        holding = [each for each in every if signs is None or backups.may_hold(each, signs)]
        if holding:
            _write(runtime)
        for each in holding:
            each.unlink(missing_ok=True)
        return holding


def others_holding(runtime: Runtime, signs: Collection[str]) -> list[Path]:
    """Those of another store, as before a restore. They may be all that is left of it."""
    own = of_store(runtime)
    others = (each for each in _in_folders(runtime.home, runtime.settings) if each not in own)
    return [each.path for each in others if backups.may_hold(each.path, signs)]


def _in_folders(home: Path, settings: Settings) -> list[Automatic]:
    folders = {home / backups.FOLDER, folder_of(home, settings)}
    found = []
    for folder in folders.union(map(Path, _Record.of(home).folders)):
        for path in folder.glob("brain-*.zip"):
            if name := _NAME.fullmatch(path.name):
                with suppress(ValueError):
                    at = datetime.fromisoformat(name["at"])
                    found.append(Automatic(int(name["number"]), at, name["mark"], path))
    return sorted(found, reverse=True)


def _is_up_to_date(runtime: Runtime, backup: Automatic) -> bool:
    """Whether nothing that people stored has changed since."""
    if backup.number <= _Record.of(runtime.home).unmasked_up_to:
        return False
    with runtime.database.reading() as connection:
        return backups.recorded_fingerprint(backup.path) == backups.fingerprint(connection)


def _missed_by_a_purge(runtime: Runtime) -> list[Path]:
    """It may have been killed before it reached them, or have found their disk unplugged."""
    older, limit = of_store(runtime)[1:], _Record.of(runtime.home).unmasked_up_to
    paths = [each.path for each in older] + backups.of_upgrades(runtime.home)
    with runtime.database.reading() as connection:
        purged = [each for each in paths if backups.holds_purged(connection, each)]
    return purged + [each.path for each in older if each.number <= limit]


def _write(runtime: Runtime) -> Path:
    home, folder = runtime.home, folder_of(runtime.home, runtime.settings)
    record = _Record.of(home)
    numbers = [each.number for each in of_home(home, runtime.settings)]
    record.last_number = max([record.last_number, *numbers]) + 1
    at, mark = runtime.clock().astimezone(UTC), _mark_for(runtime, record)
    path = folder / f"brain-{at:%Y%m%dT%H%M%SZ}-{mark}-{record.last_number}.zip"
    try:
        folder.mkdir(mode=0o700, exist_ok=True)  # Not its parents: that may be an unplugged disk.
        if runtime.settings.backup.folder:
            record.folders = sorted({*record.folders, str(folder)})
        record.save(home)
        _erase_drafts(runtime)
        with (
            replacing(path, draft=_draft(folder, mark)) as file,
            runtime.database.reading() as snapshot,
        ):
            backups.write(snapshot, REVISION, file)
    except OSError as error:
        why = cause_and_cure(error, "Check `folder` under [backup] in config.toml, and its disk.")
        raise StoreError(f"Cannot write a backup into {folder}: {why}") from error
    if not _is_sound(path):
        path.unlink()
        raise StoreError(f"A backup in {folder} did not read back as written. Check that disk.")
    return path


def _mark_for(runtime: Runtime, record: _Record) -> str:
    """The store's mark. A copy of a file that was restored in another home gets its own."""
    with runtime.database.reading() as connection:
        mark = backups.mark_of(connection)
    if not mark or not (mark in record.marks or runtime.database.is_shared or of_store(runtime)):
        mark = secrets.token_hex(4)
        with runtime.database.writing(SCHEDULES) as connection:
            backups.set_mark(connection, mark)
    record.marks = sorted({*record.marks, mark})
    return mark


def _surplus(newest_first: list[Automatic], settings: BackupSettings) -> list[Path]:
    """All but the last of each recent day and week, and the oldest of those that do not fit."""
    days = {each.at.date(): each for each in reversed(newest_first)}
    weeks = {each.at.isocalendar()[:2]: each for each in reversed(newest_first)}
    wanted = sorted(days.values(), reverse=True)[: settings.days]
    wanted += sorted(weeks.values(), reverse=True)[: settings.weeks]
    room, surplus = settings.max_mb * 1e6, []
    for each in newest_first:
        room -= each.path.stat().st_size if each in wanted else 0
        if each != newest_first[0] and (each not in wanted or room < 0):
            surplus.append(each.path)
    return surplus


def _is_sound(path: Path) -> bool:
    try:
        backups.verify(path)
    except BrainError:
        return False
    return True


def _draft(folder: Path, mark: str) -> Path:
    return folder / f".brain-{mark}.tmp"


def _erase_drafts(runtime: Runtime) -> None:
    """Those of a writer that was killed."""
    record = _Record.of(runtime.home)
    drafts = [_draft(Path(folder), mark) for folder in record.folders for mark in record.marks]
    for each in (*drafts, *drafts_in(runtime.home / backups.FOLDER)):
        each.unlink(missing_ok=True)


@contextmanager
def _locked(home: Path) -> Iterator[None]:
    """So that a purge waits for a backup that began before it, and then finds that too."""
    from filelock import FileLock

    with FileLock(home / "backups.lock"):
        yield
