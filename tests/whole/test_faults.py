"""A disk that is full or read-only, and a process that is killed."""

import ctypes
import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from openbrain import Brain, BrainError, StoreError, VaultError
from openbrain.base import spool
from openbrain.markdown.edits import Edits
from openbrain.store import migrations
from support.full_disk import full_disk
from support.helpers import on_sqlite, texts
from support.places import ROOT

pytestmark = pytest.mark.usefixtures("no_models")

_CAPABILITIES_V3, _OVERRIDES_MODES = 0x20080522, 1 << 1


@contextmanager
def bound_by_modes():
    """Root gives up, for a while, its right to write where a mode forbids it."""
    if os.geteuid():
        yield
        return
    libc = ctypes.CDLL(None)
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)()
    libc.capget(header, sets)
    effective = sets[0]
    sets[0] &= ~_OVERRIDES_MODES
    libc.capset(header, sets)
    try:
        yield
    finally:
        sets[0] = effective
        libc.capset(header, sets)


@contextmanager
def read_only(folder):
    folder.chmod(0o500)
    try:
        with bound_by_modes():
            yield
    finally:
        folder.chmod(0o700)


@pytest.fixture
def used_home(home):
    with Brain.open(home) as brain:
        brain.capture("The boiler code is 4711")
    return home


def test_a_full_disk_can_be_searched_and_takes_writes_again_once_it_has_room(used_home, tmp_path):
    with full_disk():
        brain = Brain.open(used_home)
        assert texts(brain.search("boiler")) == ["The boiler code is 4711"]
        for attempt in (
            lambda: brain.capture("One more"),
            lambda: brain.backup(tmp_path / "b.zip"),
            lambda: brain.export(tmp_path / "e.jsonl"),
            lambda: brain.models_use("none"),
            lambda: Brain.open(tmp_path / "new"),
        ):
            with pytest.raises(BrainError, match="Free some disk space"):
                attempt()
        assert brain.doctor().by_rule == {"disk": 1}
    with brain, Brain.open(tmp_path / "new") as new:
        assert (brain.capture("One more").number, new.capture("First").number) == (2, 1)
    assert not list(tmp_path.rglob(".brain-*"))


def test_an_import_that_fills_the_disk_is_finished_by_repeating_it(home, write_rows):
    rows = write_rows(*({"text": f"Row {n}"} for n in range(1000)))
    with Brain.open(home) as brain:
        with full_disk(1_200_000), pytest.raises(StoreError, match="Free some disk space"):
            brain.import_(rows)
        again = brain.import_(rows)
        assert (again.skipped, again.imported, brain.doctor().errors) == (500, 500, 0)


@on_sqlite
def test_a_move_that_the_store_cannot_record_is_taken_back(notes, vault):
    vault["Plan.md"], vault["Index.md"] = "The plan\n", "See [[Plan]]\n"
    before = vault.snapshot()
    notes.status()
    with full_disk(16_000), pytest.raises(StoreError, match="Free some disk space"):
        notes.note_move("Plan", "Roadmap")
    assert vault.snapshot() == before
    assert notes.note_move("Plan", "Roadmap").path == "Roadmap.md"


@on_sqlite
def test_the_room_to_take_an_edit_back_is_set_aside_first(notes, vault):
    vault["Plan.md"] = "A long plan\n" * 1000
    version = notes.fetch("Plan").version
    with full_disk(5000), pytest.raises(VaultError, match=r"^Cannot write.*Free some disk space"):
        notes.note_replace("Plan", "A short one", if_version=version)
    assert vault.snapshot() == {"Plan.md": b"A long plan\n" * 1000}


def test_an_edit_that_cannot_be_taken_back_is_named(vault):
    vault["Plan.md"] = "The plan\n"
    edits = Edits(vault.root)
    edits.write("Plan.md", b"Another\n")
    edits.apply()
    with full_disk(), pytest.raises(VaultError, match=r"Plan\.md could not be put back"):
        edits.roll_back()
    assert vault.snapshot() == {"Plan.md": b"Another\n"}


def test_a_failed_upgrade_does_not_pile_up_backups(used_home, monkeypatch):
    def run_out_of_room(connection):
        raise StoreError("No room")

    with closing(sqlite3.connect(used_home / "brain.db", isolation_level=None)) as database:
        database.execute("UPDATE alembic_version SET version_num = '0001'")
    monkeypatch.setattr(migrations, "upgrade", run_out_of_room)
    with pytest.raises(StoreError, match="No room"):
        Brain.open(used_home)
    assert not list((used_home / "backups").iterdir())


def test_a_read_only_home_can_be_searched_and_backed_up(home, vault, tmp_path):
    with Brain.open(home, vault=vault.root) as brain:
        brain.capture("The boiler code is 4711")
    vault["New.md"] = "Written since"
    with read_only(home), Brain.open(home) as brain:
        found = brain.search("boiler")
        assert texts(found) == ["The boiler code is 4711"]
        assert "edits to the vault may not show" in found.notices[0]
        assert brain.backup(tmp_path / "b.zip").memories == 1
        with pytest.raises(StoreError, match="Make the folder and its files writable"):
            brain.capture("One more")
        with pytest.raises(BrainError, match="a folder that you can write to"):
            Brain.open(home / "inside")


def test_a_log_that_cannot_be_read_is_not_passed_over(used_home, tmp_path):
    (copy := tmp_path / "copy").mkdir()
    with Brain.open(used_home) as brain:
        brain.capture("Only in the log")
        # In another process, as closing a file here would drop SQLite's locks on it.
        subprocess.run(["cp", "brain.db", "brain.db-wal", copy], cwd=used_home, check=True)
    with read_only(copy), pytest.raises(StoreError, match="writable"):
        Brain.open(copy)
    with Brain.open(copy) as brain:
        assert brain.status().memories == 2


# It dies just before the nth call that gives a file its name or takes it away.
_KILLED_MOVE = """
import os, signal, sys
from pathlib import Path
from openbrain.markdown.edits import Edits

steps = iter(range(int(sys.argv[2]), -1, -1))
def count(event, arguments):
    if event in ("os.rename", "os.remove") and os.path.exists(arguments[0]) and not next(steps):
        os.kill(os.getpid(), signal.SIGKILL)
edits = Edits(Path(sys.argv[1]))
edits.write("Index.md", b"[[New]]")
edits.move("Old.md", "New.md")
edits.write("New.md", b"Pinned")
sys.addaudithook(count)
edits.apply()
"""


@pytest.mark.parametrize("step", range(3))
def test_a_move_that_is_killed_leaves_one_note_and_can_be_repeated(vault, step):
    def move(dying_at):
        command = [sys.executable, "-c", _KILLED_MOVE, vault.root, str(dying_at)]
        return subprocess.run(command).returncode

    vault["Old.md"], vault["Index.md"] = "Plain", "[[Old]]"
    assert move(step) == -signal.SIGKILL
    assert ("Old.md" in vault, "New.md" in vault) == (True, False)
    assert move(99) == 0
    assert vault.snapshot() == {"Index.md": b"[[New]]", "New.md": b"Pinned"}


def test_a_purge_reaches_what_killed_writers_left(used_home):
    entry = json.dumps({"arguments": {"text": "The boiler code is 4711"}})
    for name, content in {
        "backups/.brain-0a.tmp": entry,
        f"{spool.FOLDER}/local/.0a.tmp": entry,
        f"{spool.FOLDER}/local/1-0a.json.refused": entry[:-1],
        f"{spool.FOLDER}/local/.0b.tmp": "Another writer is at work",
    }.items():
        (used_home / name).parent.mkdir(parents=True, exist_ok=True)
        (used_home / name).write_text(content)
    with Brain.open(used_home) as brain:
        brain.purge(1, confirm=True)
    assert [file.name for file in used_home.glob("*/**/*") if file.is_file()] == [".0b.tmp"]


@pytest.mark.slow
def test_each_kind_of_work_survives_a_kill():
    benchmark = ROOT / "benchmarks" / "faults.py"
    done = subprocess.run([sys.executable, benchmark, "--rounds", "10"], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    rounds = json.loads(done.stdout)["all"]
    assert (rounds["survived"], rounds["mid_work"] > 0) == (10, True)
