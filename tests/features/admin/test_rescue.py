"""`brain rescue`, after each sort of damage."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from openbrain import Brain, InvalidInputError, StoreError
from openbrain.core.principal import Principal
from openbrain.features.admin.rescuing import rescue
from support.helpers import texts
from support.places import ROOT

pytestmark = pytest.mark.usefixtures("no_models")

PAGE = 4096


def zero_pages(home, *words):
    """Zero each page that has all of these words."""
    data = bytearray((home / "brain.db").read_bytes())
    for start in range(0, len(data), PAGE):
        if all(word.encode() in data[start : start + PAGE] for word in words):
            data[start : start + PAGE] = bytes(PAGE)
    (home / "brain.db").write_bytes(data)


def rescued(home):
    return rescue(home, confirm=True, backup=None)


def all_of(brain, tmp_path):
    brain.export(file := tmp_path / "export.jsonl", overwrite=True)
    return [json.loads(line) for line in file.read_text().splitlines()]


def padded(name):
    """A text that has its pages to itself."""
    return f"{name} " + "and so on " * 330


@pytest.mark.parametrize("lost", ["CREATE TABLE", "SQLite format 3", "capture"])
def test_nothing_is_lost_with_the_catalogue_and_little_with_the_history(home, tmp_path, lost):
    with Brain.open(home) as brain:
        note = brain.capture(padded("Log"), tags="kiln")
        brain.jobs_run("backup")
        brain.note_append(note.id, "A later line")
        brain.acting_as(principal=Principal("owner", "other")).capture("Of another namespace")
        before = all_of(brain, tmp_path)
    zero_pages(home, lost)
    damaged = (home / "brain.db").read_bytes()
    assert not rescue(home, confirm=False, backup=None).rescued
    reply = rescued(home)
    assert (reply.memories, reply.harmed) == (2, [])
    assert reply.lost == (0 if lost == "capture" else None)  # Only the catalogue could tell.
    assert (Path(reply.set_aside) / "brain.db").read_bytes() == damaged
    with Brain.open(home) as brain:
        assert not brain.doctor().errors
        assert lost == "capture" or all_of(brain, tmp_path) == before
        assert brain.search("later line").results[0].id == note.id
        assert brain.capture("It works again").number == 3
        brain.undo(note.id)
        assert brain.fetch(note.id).text == padded("Log").strip()
        purged = brain.purge(note.id, confirm=True)
        assert any(reply.set_aside in each for each in purged.out_of_reach)


def test_gaps_are_filled_from_the_backup_and_the_vault_and_the_rest_is_named(
    command, home, vault, write_rows
):
    vault["Note.md"] = padded("Vaulted")
    with Brain.open(home) as brain:
        ids = {name: brain.capture(padded(name)).id for name in ("Backed", "Edited", "Purged")}
        kept = brain.backup(home / "own.zip").path
        brain.purge(ids["Purged"], confirm=True)
        brain.update(ids["Edited"], text=padded("Reworded"))
        ids["Recent"] = brain.capture(padded("Recent")).id
        ids["Vaulted"] = brain.acting_as(vault=str(vault.root)).fetch("Note").id
    for name, word in zip(ids, ("Backed", "Reworded", "Purged", "Recent", "Vaulted"), strict=True):
        zero_pages(home, ids[name], f"{word} and")
    reply = command(f"rescue --yes --backup {kept}")
    assert [(e["harm"], e["words"].split()[0]) for e in reply["harmed"]] == [
        ("lost", "Recent"),
        ("its latest change is lost", "Edited"),
    ]
    assert "Recent and so on" in (Path(reply["set_aside"]) / "report.json").read_text()
    with Brain.open(home) as brain:
        assert sorted(e.split()[0] for e in texts(brain.browse())) == [
            "Backed",
            "Edited",
            "Vaulted",
        ]


def test_a_garbled_text_is_mended_from_its_twin_or_else_named(home):
    with Brain.open(home) as brain:
        brain.capture("The boiler code is 4711")
        brain.capture("The door code is 1234")
    data = (home / "brain.db").read_bytes()
    (home / "brain.db").write_bytes(
        data.replace(b"is 4711", b"is 4712", 1).replace(b"is 1234", b"is 1235")
    )
    assert [(e.number, e.harm) for e in rescued(home).harmed] == [(2, "its text is garbled")]
    with Brain.open(home) as brain:
        assert brain.fetch(1).text == "The boiler code is 4711"


def test_users_and_tokens_survive_and_one_that_was_removed_stays_so(home):
    with Brain.open(home) as brain:
        brain.capture(padded("Log"))
        for name in ("ana", "ben"):
            brain.user_create(name)
        brain.jobs_run("backup")
        brain.user_remove("ben")
        brain.token_create("laptop")
    zero_pages(home, "Log and", "capture")
    rescued(home)
    with Brain.open(home) as brain:
        assert [each.name for each in brain.user_list().users] == ["ana"]
        assert [each.name for each in brain.token_list().tokens] == ["laptop"]


def test_an_emptied_file_comes_back_from_the_backup_and_says_what_may_be_missing(home):
    with Brain.open(home) as brain:
        brain.capture("The kiln is hot")
        brain.user_create("ana")
        brain.jobs_run("backup")
    (home / "brain.db").write_bytes(b"")
    reply = rescued(home)
    assert (reply.from_backup, "without a trace" in reply.notices[0]) == (1, True)
    with Brain.open(home) as brain:
        assert (brain.status().memories, len(brain.user_list().users)) == (1, 1)


def test_a_store_that_was_begun_anew_is_joined_with_the_backup(home):
    for text in ("From before", "From after"):
        (home / "brain.db").unlink(missing_ok=True)
        with Brain.open(home) as brain:
            brain.capture(text)
            if "before" in text:
                brain.jobs_run("backup")
    reply = rescued(home)
    assert (reply.lost, "No memory was lost." in reply.notices) == (None, False)
    with Brain.open(home) as brain:
        assert sorted(texts(brain.browse())) == ["From after", "From before"]


def test_a_store_of_the_released_format_is_rescued(home):
    home.mkdir()
    shutil.copy(ROOT / "tests/released/0002/brain.db", home)
    zero_pages(home, "SQLite format 3")
    expected = json.loads((ROOT / "tests/released/0002/expected.json").read_text())["rows"]
    assert rescued(home).harmed == []
    with Brain.open(home) as brain:
        own = brain.acting_as(principal=Principal("owner", "rows"))
        for id, memory in expected["memories"].items():
            assert own.fetch(id).version == memory["version"]


def test_a_process_that_has_the_old_file_open_cannot_write_to_it(home):
    with Brain.open(home) as brain:
        brain.capture("Only in the log")
        rescued(home)
        with pytest.raises(StoreError, match="Restart"):
            brain.capture("Would be lost")
    with Brain.open(home) as brain:
        assert texts(brain.browse()) == ["Only in the log"]


def test_it_needs_a_store_of_its_own(home, monkeypatch):
    with pytest.raises(InvalidInputError, match="has no store"):
        rescued(home)
    monkeypatch.setenv("OPENBRAIN_DB_URL", "postgresql://nowhere/brain")
    with pytest.raises(InvalidInputError, match="restore a backup"):
        rescued(home)


@pytest.mark.slow
def test_random_damage_gives_no_traceback_and_no_silent_loss():
    command = [sys.executable, ROOT / "benchmarks/damage.py", "--rounds", "12", "--memories", "100"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["all"]["survived"] == 12


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_purged_turn_does_not_come_back_through_its_episode(home, is_damaged):
    said = ("The code is zqxjk", padded("Filler"))
    with Brain.open(home) as brain:
        turns = [{"role": "user", "text": text, "key": text[:9]} for text in said]
        brain.record(turns=turns, session="s", agent="codex")
        brain.backup(home.with_name("own.zip"))
        brain.purge(1, confirm=True)
    if is_damaged:
        zero_pages(home, "Filler and")
    rescue(home, confirm=True, backup=home.with_name("own.zip"))
    assert b"zqxjk" not in (home / "brain.db").read_bytes()
    with Brain.open(home) as brain:
        assert brain.status().conversation_turns == 1


def test_a_new_home_is_told_of_the_backups_in_its_folder(home, configure, tmp_path):
    for is_new in (False, True):
        shutil.rmtree(home, ignore_errors=True)
        configure(f"[backup]\nfolder = '{tmp_path / 'disk'}'")
        if not is_new:
            with Brain.open(home) as brain:
                brain.capture("The kiln is hot")
                brain.jobs_run("backup")
    with pytest.raises(InvalidInputError, match=r"disk/brain-.*--backup"):
        rescued(home)
