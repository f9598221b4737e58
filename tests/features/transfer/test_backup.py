"""Backups, restores and migrations."""

import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest

from openbrain import Brain, ConflictError, InvalidInputError, StoreError
from openbrain.store.schema import metadata
from support.helpers import texts

OF_LATER_FORMATS = (
    "files",
    "followed_files",
    "vault_keepers",
    "users",
    "credentials",
    "oauth_clients",
    "sign_ins",
    "trail",
)


def state(brain, path):
    brain.export(path, overwrite=True)
    hits = brain.acting_as(records_use=False).search("which database do we use?", effort="fast")
    return path.read_text(), [(e.id, round(e.score, 2)) for e in hits.results], brain.token_list()


def test_a_backup_goes_to_the_other_store_and_back(store, tmp_path, monkeypatch, clock):
    with monkeypatch.context() as on_sqlite:
        on_sqlite.delenv("OPENBRAIN_DB_URL", raising=False)
        first, last = (Brain.open(tmp_path / name, clock=clock) for name in ("first", "last"))
    with first, last, Brain.open(tmp_path / "between", clock=clock) as between:
        old = first.capture("We use MySQL \u2028 für alles", tags="db")
        first.capture("We use Postgres", supersedes=old.id)
        first.token_create("laptop")
        expected = state(first, tmp_path / "state.jsonl")
        for source, target in ((first, between), (between, last)):
            made = source.backup(tmp_path / "backup.zip")
            assert target.restore(made.path).memories == made.memories == 2
            assert (state(target, tmp_path / "state.jsonl"), target.status().pending_vectors) == (
                expected,
                0,
            )
        assert between.capture("Something new").number == 3
        with pytest.raises(ConflictError, match="not empty"):
            between.restore(made.path)


def test_a_backup_made_during_writes_is_whole(no_models, brain, tmp_path, monkeypatch):
    stop = threading.Event()

    def write():
        while not stop.is_set():
            brain.capture(f"Note {brain.status().memories}")

    brain.capture("First")
    (writer := threading.Thread(target=write)).start()
    made = brain.backup(tmp_path / "b.zip")
    stop.set(), writer.join()
    monkeypatch.delenv("OPENBRAIN_DB_URL", raising=False)
    with Brain.open(tmp_path / "copy") as copy:
        copy.restore(made.path)
        assert (copy.status().memories, copy.doctor().errors) == (made.memories, 0)


@pytest.mark.parametrize("damage", ["changed", "extra", "cut", "newer"])
def test_a_damaged_backup_is_refused_and_nothing_is_restored(no_models, tmp_path, damage):
    good, bad = tmp_path / "good.zip", tmp_path / "bad.zip"
    with Brain.open(tmp_path / "a") as brain, Brain.open(tmp_path / "b") as empty:
        brain.capture("Zebra")
        brain.backup(good)
        swap = {
            "changed": (b"Zebra", b"Cobra"),
            "newer": (b'"revision": "0', b'"revision": "9'),
        }.get(damage, (b"", b""))
        with zipfile.ZipFile(good) as source, zipfile.ZipFile(bad, "w") as copy:
            for name in source.namelist():
                copy.writestr(name, source.read(name).replace(*swap))
            if damage == "extra":
                copy.writestr("more.jsonl", "")
        if damage == "cut":
            bad.write_bytes(good.read_bytes()[:-30])
        for attempt in (empty.verify, empty.restore):
            with pytest.raises((InvalidInputError, StoreError), match=r"damaged|newer Open Brain"):
                attempt(bad)
        assert empty.status().memories == 0
        (tmp_path / "mine.txt").write_text("Mine")
        with pytest.raises(InvalidInputError, match="left alone"):
            brain.backup(tmp_path / "mine.txt")


def test_a_migration_backs_up_first_and_a_purge_replaces_that_backup(no_models, home, tmp_path):
    with Brain.open(home) as brain:
        saved = brain.capture("From the first format")
    with closing(sqlite3.connect(home / "brain.db", isolation_level=None)) as database:
        database.executescript(
            "".join(f"DROP TABLE {metadata.tables[e].name};" for e in OF_LATER_FORMATS)
        )
        database.executescript(
            "DROP INDEX memories_by_path; DROP INDEX history_by_time; DROP INDEX memories_by_kind;"
            "ALTER TABLE judgements DROP older_at; ALTER TABLE judgements DROP newer_at;"
            "ALTER TABLE judgements DROP note_for;"
            "ALTER TABLE history DROP text_edits;"
            "ALTER TABLE pages DROP receipt; UPDATE alembic_version SET version_num = '0001'"
        )
    with Brain.open(home) as brain, Brain.open(tmp_path / "other") as other:
        (automatic,) = (home / "backups").iterdir()
        assert other.restore(automatic).format == "0001"
        assert texts(other.search("format")) == texts(brain.search("format")) == [saved.text]
        assert other.token_create("works").token
        brain.purge(saved.id, confirm=True)
        (left,) = (home / "backups").iterdir()
        assert (left != automatic, brain.verify(left).memories) == (True, 0)


@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_the_tables_of_another_application_are_left_alone(no_models, brain, tmp_path):
    with brain.runtime.database.writing() as connection:
        connection.exec_driver_sql("CREATE TABLE invoices AS SELECT 7 AS total")
    brain.restore(brain.backup(tmp_path / "b.zip").path)
    with brain.runtime.database.reading() as connection:
        assert connection.exec_driver_sql("SELECT total FROM invoices").scalar() == 7


def test_a_lost_database_is_restored_beside_its_vault(no_models, home, vault, tmp_path, write_rows):
    with Brain.open(home, vault=vault.root) as brain:
        brain.import_(write_rows({"text": "Only in the database"}))
        brain.capture("Before the backup")
        brain.backup(tmp_path / "b.zip")
        brain.capture("After the backup")
        for file in home.glob("brain.db*"):
            file.rename(tmp_path / file.name)
        with Brain.open(home) as other:
            other.restore(tmp_path / "b.zip")
            assert other.status().memories == 3
        with pytest.raises(StoreError, match="moved or replaced"):
            brain.task_create("It would go to the old file")
