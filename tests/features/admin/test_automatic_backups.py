"""The daily backup, and what a purge does to it."""

import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import timedelta

import pytest

from openbrain import Brain
from openbrain.core.principal import Principal
from openbrain.features.admin.rescuing import rescue
from support.helpers import on_sqlite, texts

pytestmark = pytest.mark.usefixtures("no_models")


def made(folder):
    return sorted(folder.glob("*.zip"))


def holds(file, word):
    with zipfile.ZipFile(file) as archive:
        return any(word.encode() in archive.read(name) for name in archive.namelist())


def findings(brain):
    return [(e.severity, e.message) for e in brain.doctor().findings if e.rule == "backup"]


def test_it_is_on_for_sqlite_and_once_for_all_namespaces(brain, store, home, clock):
    for name in ("one", "two"):
        brain.acting_as(principal=Principal("owner", name)).capture(f"Of {name}")
    for _ in ("today", "tomorrow"):
        brain.jobs_run()
        clock.advance(days=1)
    assert len(made(home / "backups")) == (store == "sqlite")
    brain.jobs_run("backup")
    (file,) = made(home / "backups")
    assert brain.verify(file).memories == 2


def test_it_is_skipped_until_something_changes_or_the_last_one_rots(brain, home, clock):
    def writes():
        clock.advance(days=1)
        return brain.jobs_run("backup").runs[0].outcome.startswith("wrote")

    saved = brain.capture("The kiln is hot")
    assert writes()
    brain.search("kiln")
    assert not writes()
    for change in (lambda: brain.forget(saved.id), lambda: brain.token_create("laptop")):
        change()
        assert (writes(), writes()) == (True, False)
    last = made(home / "backups")[-1]
    last.write_bytes(last.read_bytes().replace(b"history.jsonl", b"hist0ry.jsonl"))
    assert writes()


@on_sqlite
@pytest.mark.parametrize(("most", "days"), [(100, [8, 15, 19, 20]), (0.0001, [20])])
def test_a_few_days_and_weeks_are_kept_as_far_as_they_fit(
    brain, configure, clock, tmp_path, most, days
):
    (folder := tmp_path / "disk").mkdir()
    (foreign := folder / "brain-20200101T000000Z-0123abcd-1.zip").write_text("Another home's")
    configure(f"[backup]\nfolder = '{folder}'\ndays = 2\nweeks = 3\nmax_mb = {most}")
    clock.advance(days=-18)
    for day in range(1, 21):
        clock.advance(days=1)
        brain.capture(f"Day {day}")
        brain.jobs_run("backup")
    assert [e.name[6:14] for e in made(folder) if e != foreign] == [f"202506{n:02}" for n in days]
    assert foreign.exists()


@on_sqlite
def test_the_status_and_the_doctor_give_its_age(brain, clock):
    brain.capture("The kiln is hot")
    assert (brain.status().last_backup_at, findings(brain)) == (None, [])
    clock.advance(days=3)
    assert findings(brain)[0][0] == "warning"
    assert brain.doctor(fix=True).fixed == 1
    clock.advance(days=9)
    assert brain.status().backup_age_hours == 9 * 24
    ((severity, message),) = findings(brain)
    assert (severity, "9 days old" in message) == ("info", True)  # Nothing has changed.
    brain.capture("The wheel is new")
    assert findings(brain)[0][0] == "warning"


def test_an_unplugged_disk_fails_the_command(cli, configure, tmp_path):
    configure(f"[backup]\nfolder = '{tmp_path}/unplugged/backups'")
    done = cli.run("jobs", "run", "backup")
    assert (done.returncode, "Cannot write a backup into" in done.stderr) == (1, True)
    assert not (tmp_path / "unplugged").exists()


def test_whoever_only_runs_commands_gets_one_too(command, home, clock):
    with Brain.open(home, clock=lambda: clock() - timedelta(days=2)) as brain:
        brain.capture("From days ago")
    for text in ("One of today", "Another of today"):
        command(f"capture '{text}'")
        assert len(made(home / "backups")) == 1


def test_a_damaged_store_does_not_push_out_a_good_backup(home):
    with Brain.open(home) as brain:
        brain.capture("The kiln is hot")
        brain.jobs_run("backup")
        brain.capture("The wheel is new")
    good = made(home / "backups")
    with closing(sqlite3.connect(home / "brain.db")) as database:
        listed = "SELECT rootpage FROM sqlite_master WHERE name = 'history_by_change'"
        (page,) = database.execute(listed).fetchone()
    with (home / "brain.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    with Brain.open(home) as brain:
        assert "brain rescue" in brain.jobs_run("backup").failure()
    assert made(home / "backups") == good


def test_a_purge_replaces_only_the_backups_that_hold_it(brain, home, clock, tmp_path, monkeypatch):
    for text in ("The kiln is hot", "The code is zqxjk"):
        saved = brain.capture(text)
        brain.jobs_run("backup")
        clock.advance(days=1)
    innocent, _ = made(home / "backups")
    brain.purge(saved.id, confirm=True)
    older, newer = made(home / "backups")
    assert (older, holds(newer, "zqxjk")) == (innocent, False)
    monkeypatch.delenv("OPENBRAIN_DB_URL", raising=False)
    with Brain.open(tmp_path / "other") as other:
        other.restore(newer)
        assert texts(other.browse()) == ["The kiln is hot"]


@on_sqlite
def test_a_backup_that_a_purge_could_not_reach_is_named_and_goes_later(
    brain, configure, clock, tmp_path
):
    configure(f"[backup]\nfolder = '{(folder := tmp_path / 'disk')}'")
    saved = brain.capture("The code is zqxjk")
    brain.jobs_run("backup")
    shutil.move(folder, tmp_path / "unplugged")
    assert any(str(folder) in each for each in brain.purge(saved.id, confirm=True).out_of_reach)
    shutil.move(tmp_path / "unplugged", folder)
    clock.advance(days=1)
    brain.jobs_run("backup")
    assert [holds(each, "zqxjk") for each in made(folder)] == [False]


def test_a_store_that_is_begun_anew_leaves_the_old_backups_alone(home):
    with Brain.open(home) as brain:
        brain.capture("The kiln is hot")
        brain.jobs_run("backup")
    (good,) = made(home / "backups")
    (home / "brain.db").unlink()
    with Brain.open(home) as brain:
        brain.jobs_run("backup")
        assert ("warning", True) in [(s, str(good) in message) for s, message in findings(brain)]
    assert rescue(home, confirm=True, backup=None).memories == 1


@on_sqlite
def test_a_purge_reaches_a_folder_that_was_chosen_before(brain, configure, tmp_path):
    configure(f"[backup]\nfolder = '{tmp_path / 'old'}'")
    saved = brain.capture("The code is zqxjk")
    brain.jobs_run("backup")
    configure(f"[backup]\nfolder = '{tmp_path / 'newer'}'")
    brain.purge(saved.id, confirm=True)
    assert (made(tmp_path / "old"), len(made(tmp_path / "newer"))) == ([], 1)


@on_sqlite
def test_a_backup_that_masking_could_not_reach_goes_later(brain, configure, tmp_path):
    token, folder = "ghp_" + "a1B2" * 9, tmp_path / "disk"
    configure(f"mask_secrets = false\n[backup]\nfolder = '{folder}'")
    brain.capture(f"Deploy with {token}")
    brain.jobs_run("backup")
    configure(f"[backup]\nfolder = '{folder}'")
    shutil.move(folder, tmp_path / "unplugged")
    brain.doctor(fix=True, rule="stored-secret")
    shutil.move(tmp_path / "unplugged", folder)
    brain.jobs_run("backup")
    assert [holds(each, token) for each in made(folder)] == [False]
