"""The backups that nobody has to ask for: making them, thinning them out, and purging them."""

import re
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from openbrain.base.errors import BrainError, StoreError
from openbrain.base.files import cause_and_cure, drafts_in, replacing
from openbrain.core.runtime import Runtime
from openbrain.domain.settings import BackupSettings, Settings
from openbrain.store import backups, history
from openbrain.store.schema import REVISION
from openbrain.store.sqlite import DATABASE_FILE

EVERY = timedelta(days=1)

_QUICK_UP_TO = 50_000_000  # Bytes; about three seconds.
# Several homes may share a folder, and a new home must not thin out the backups of a lost one.
_MARK_FILE = "backups.id"
_NAME = re.compile(r"brain-(?P<at>\d{8}T\d{6}Z)-(?P<mark>[0-9a-f]{8})-(?P<number>\d+)\.zip")


class Automatic(NamedTuple):
    number: int  # It keeps their order, whatever the clock does.
    at: datetime
    path: Path


def is_on(runtime: Runtime) -> bool:
    wanted = runtime.settings.backup.enabled
    return not runtime.database.is_shared if wanted == "auto" else wanted


def folder_of(home: Path, settings: Settings) -> Path:
    return home / Path(settings.backup.folder or backups.FOLDER).expanduser()


def listed(home: Path, settings: Settings) -> list[Automatic]:
    """This home's, newest first. Those from before another folder was chosen count too."""
    own, mark, found = home / backups.FOLDER, _mark(home), []
    for folder in {own, folder_of(home, settings)}:
        for path in folder.glob("brain-*.zip"):
            if (name := _NAME.fullmatch(path.name)) and (folder == own or name["mark"] == mark):
                with suppress(ValueError):
                    at = datetime.fromisoformat(name["at"])
                    found.append(Automatic(int(name["number"]), at, path))
    return sorted(found, reverse=True)


def has_made_any(home: Path) -> bool:
    return _mark(home) is not None


def is_up_to_date(runtime: Runtime, backup: Automatic) -> bool:
    """Whether nothing that people stored has changed since."""
    with runtime.database.reading() as connection:
        return backups.recorded_fingerprint(backup.path) == backups.fingerprint(connection)


def is_overdue(runtime: Runtime, after: timedelta) -> bool:
    """Whether the store has gone this long without a backup that it is meant to have."""
    if not is_on(runtime):
        return False
    made, limit = listed(runtime.home, runtime.settings), runtime.clock() - after
    if made:
        return made[0].at < limit and not is_up_to_date(runtime, made[0])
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
        for last in listed(runtime.home, runtime.settings)[:1]:
            if is_up_to_date(runtime, last) and _is_sound(last.path):
                return None
        # Copies of a damaged store would push out the good backups, day by day.
        if damage := runtime.database.damage():
            raise runtime.database.damaged(damage[0][:200])
        made = _write(runtime)
        # A purge may have been killed before it reached these, or found their disk unplugged.
        with runtime.database.reading() as connection:
            missed = [
                e for e in _every(runtime) if e != made and backups.holds_purged(connection, e)
            ]
        for each in missed:
            each.unlink(missing_ok=True)
        for each in _surplus(listed(runtime.home, runtime.settings), runtime.settings.backup):
            each.unlink(missing_ok=True)
        return made


def replace_those_holding(runtime: Runtime, signs: Collection[str] | None) -> list[Path]:
    """Erase the backups that hold any of these ids or queries, or else all; returns which.

    A new one is written first. If that fails, so does this, and none is erased.
    """
    with _locked(runtime.home):
        _erase_drafts(runtime)
        holding = [
            each for each in _every(runtime) if signs is None or backups.may_hold(each, signs)
        ]
        if holding:
            _write(runtime)
        for each in holding:
            each.unlink(missing_ok=True)
        return holding


def _every(runtime: Runtime) -> list[Path]:
    daily = [each.path for each in listed(runtime.home, runtime.settings)]
    return daily + backups.of_upgrades(runtime.home)


def _write(runtime: Runtime) -> Path:
    home, folder = runtime.home, folder_of(runtime.home, runtime.settings)
    number = max((each.number for each in listed(home, runtime.settings)), default=0) + 1
    try:
        if not _mark(home):
            with replacing(home / _MARK_FILE) as file:
                file.write(secrets.token_hex(4).encode())
        path = (
            folder
            / f"brain-{runtime.clock().astimezone(UTC):%Y%m%dT%H%M%SZ}-{_mark(home)}-{number}.zip"
        )
        folder.mkdir(mode=0o700, exist_ok=True)  # Not its parents: that may be an unplugged disk.
        _erase_drafts(runtime)
        with replacing(path, draft=_draft(runtime)) as file, runtime.database.reading() as snapshot:
            backups.write(snapshot, REVISION, file)
    except OSError as error:
        why = cause_and_cure(error, "Check `folder` under [backup] in config.toml, and its disk.")
        raise StoreError(f"Cannot write a backup into {folder}: {why}") from error
    if not _is_sound(path):
        path.unlink()
        raise StoreError(f"A backup in {folder} did not read back as written. Check that disk.")
    return path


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


def _mark(home: Path) -> str | None:
    with suppress(OSError, ValueError):
        return next(iter(re.findall("[0-9a-f]{8}", (home / _MARK_FILE).read_text("ascii"))), None)
    return None


def _draft(runtime: Runtime) -> Path:
    return folder_of(runtime.home, runtime.settings) / f".brain-{_mark(runtime.home)}.tmp"


def _erase_drafts(runtime: Runtime) -> None:
    """Those of a writer that was killed."""
    for each in (_draft(runtime), *drafts_in(runtime.home / backups.FOLDER)):
        each.unlink(missing_ok=True)


@contextmanager
def _locked(home: Path) -> Iterator[None]:
    """So that a purge waits for a backup that began before it, and then finds that too."""
    from filelock import FileLock

    with FileLock(home / "backups.lock"):
        yield
