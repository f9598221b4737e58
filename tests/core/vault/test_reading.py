"""Reading a vault, and keeping up with what its owner does to it."""

import difflib
import json
import os
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from openbrain import Brain, ConflictError, InvalidInputError, NotFoundError, VaultError
from openbrain.core import vault_refresh
from openbrain.core.principal import Principal
from openbrain.core.vault import folder as handle
from support.folder import Folder
from support.helpers import on_sqlite, texts
from support.places import SHARED_DATA

TOKEN = "ghp_" + "a1B2" * 9


def paths(reply):
    return [each.path for each in reply[reply.ITEMS]]


def changed_lines(before, after):
    (path,) = [each for each in before | after if before.get(each) != after.get(each)]
    lines = (side[path].decode().splitlines() for side in (before, after))
    return [line for line in difflib.ndiff(*lines) if line[0] in "+-"]


@on_sqlite
@pytest.mark.parametrize(("name", "note"), [("kepano", "Minimal Theme"), ("tasks-demo", "ACME")])
@pytest.mark.slow
def test_a_real_vault_is_read_as_it_is_and_edited_by_the_line(notes, vault, name, note):
    archive = SHARED_DATA / "vaults" / f"{name}.tar.gz"
    if not archive.exists():
        pytest.skip("the public vaults are not in ../shared/data")
    with tarfile.open(archive) as packed:
        packed.extractall(vault.root, filter="data")
    original = vault.snapshot()
    assert notes.status().memories > 40
    assert notes.doctor().errors == 0
    assert len(notes.overview().text) < 4000
    assert vault.snapshot() == original

    for task in notes.task_list(status="all", limit=1000).tasks[::25]:
        if not task.recurrence:
            reply = notes.task_update(task.id, status="open" if task.status == "done" else "done")
            assert [line[0] for line in changed_lines(original, vault.snapshot())] == ["-", "+"]
            assert reply.id == task.id
            notes.undo()
    with_header = (
        e for e in notes.note_list(limit=1000).notes if vault[e.path].startswith("---\n")
    )
    for each in list(with_header)[::5]:
        if not notes.fetch(each.id).notices:
            notes.note_set(each.id, ["reviewed=true"])
            assert changed_lines(original, vault.snapshot()) == ["+ reviewed: true"]
            notes.undo()
    assert notes.fetch(note).path.endswith(f"{note}.md")
    assert vault.snapshot() == original


def test_hand_edits_renames_and_deletes_show_in_the_next_call(notes, vault):
    vault["a.md"] = "The kiln fires at 1240 degrees\n- [ ] order clay\n"
    vault["keep.md"] = "Something else"
    (first,) = notes.search("kiln").results
    (task,) = notes.task_list().tasks

    vault["a.md"] = "The kiln fires at 1260 degrees\n- [ ] order clay\n"
    assert "1260" in notes.search("kiln").results[0].text
    (vault.root / "pots").mkdir()
    (vault.root / "a.md").rename(vault.root / "pots/b.md")
    vault["pots/b.md"] = "The kiln fires at 1260 degrees\n- [ ] order more clay\n"
    assert [(e.id, e.path) for e in notes.search("kiln").results] == [(first.id, "pots/b.md")]
    assert [(e.id, e.text) for e in notes.task_list().tasks] == [(task.id, "order more clay")]
    (vault.root / "pots").rename(vault.root / "clay")
    assert notes.fetch(first.id).path == "clay/b.md"
    vault["a.md"] = "A new note at the old place"
    assert notes.fetch("a.md").id != first.id

    (vault.root / "clay/b.md").unlink()
    assert (notes.search("kiln").results, notes.task_list().tasks) == ([], [])
    notes.undelete(first.id)
    assert vault["clay/b.md"].startswith("The kiln fires at 1260")
    assert notes.task_list().tasks[0].id == task.id
    assert notes.history(first.id).history[1].action == "outside edit"


@on_sqlite
def test_a_watched_vault_is_not_scanned_again_until_its_time(notes, vault, monkeypatch):
    vault["a.md"] = "one"
    notes.status(), notes.status()
    scans = []
    monkeypatch.setattr(handle, "scan", lambda *a, real=handle.scan: scans.append(1) or real(*a))
    vault["a.md"] = "two"
    assert (notes.fetch("a").text, scans) == ("two", [])
    monkeypatch.setattr(handle, "RESCAN_SECONDS", 0)
    notes.status()
    assert scans == [1]


@pytest.mark.slow
def test_commands_rescan_and_remember_the_vault(no_models, cli, vault, tmp_path):
    vault["a.md"] = "# Kiln\n\n## Glaze\n\nCeladon wants reduction\n\n## Clay\n\nStoneware\n"
    (hit,) = cli("search", "celadon", "--vault", vault.root)["results"]
    assert (hit["path"], hit["title"], hit["heading"]) == ("a.md", "Kiln", "Glaze")
    times = (vault.root / "a.md").stat()
    vault["a.md"] = vault["a.md"].replace("Celadon", "Tenmoku")
    os.utime(vault.root / "a.md", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert len(cli("search", "tenmoku")["results"]) == 1
    other = cli.run("--vault", tmp_path / "other", "status")
    assert all(word in other.stderr for word in ("vault move", "vault detach", "--namespace"))
    assert cli.run("search", "x", "--vault", tmp_path / "other").returncode == 1


@on_sqlite
def test_a_missing_or_unmounted_vault_is_an_error_and_can_be_followed(notes, vault, tmp_path):
    vault["a.md"] = "Zebra"
    id = notes.fetch("a").id
    moved = vault.root.rename(tmp_path / "moved")
    for how in ("is missing", "is empty"):
        with pytest.raises(VaultError, match=how):
            notes.capture("Anything at all")
        assert (notes.status().memories, notes.doctor().errors) == (1, 1)
        vault.root.mkdir(exist_ok=True)
    with pytest.raises(VaultError, match="does not hold this vault's notes"):
        notes.vault_move(vault.root)
    plain = notes.acting_as(vault=None)
    plain.vault_move(moved)
    assert plain.search("zebra").results[0].id == id
    assert plain.vault_detach().notes == 1
    assert (plain.status().memories, (moved / "a.md").read_text()) == (0, "Zebra")
    plain.vault_attach(moved)
    assert plain.fetch(id).status == "active"


@on_sqlite
def test_the_settings_of_the_vault_and_of_obsidian_are_honoured(notes, vault):
    vault["brain.config.json"] = json.dumps(
        {"folders": {"inbox": "0 In"}, "ignore": ["private/**", "*.draft.md"]}
    )
    vault[".obsidian/daily-notes.json"] = json.dumps(
        {"folder": "Journal", "format": "YYYY/MMM D", "template": "meta/day"}
    )
    vault["meta/day.md"] = "---\nmood:\nday: {{date:dddd}}\n---\n# {{title}}<% script %>\n"
    for path in (
        "private/a.md",
        "x/b.draft.md",
        ".hidden/c.md",
        "Templates/d.md",
        "agents/e.md",
        "f.txt",
    ):
        vault[path] = "Zebra"
    vault["People/Ana.md"] = "Zebra"
    assert [(e.path, e.kind) for e in notes.search("zebra").results] == [
        ("People/Ana.md", "person")
    ]
    assert notes.capture("A thought").path == "0 In/2025-06-18 A thought.md"
    logged = notes.daily_log("Late entry", day="2025-06-02")
    assert "Templater" in logged.notices[0]
    assert (
        vault["Journal/2025/Jun 2.md"] == "---\nmood:\nday: Monday\ncreated: 2025-06-02\n---\n"
        "# Jun 2\n\n## Log\n\n- 2025-06-02 — Late entry\n"
    )
    vault["brain.config.json"] = '{"git": {"autoCommit": "yes"}}'
    with pytest.raises(VaultError, match=r"git\.autoCommit in .*brain\.config\.json"):
        notes.search("zebra")


@on_sqlite
def test_odd_files_are_still_found(notes, vault):
    vault["broken.md"] = "---\nkey: [unclosed walrus\n---\nNarwhal\n"
    vault["properties.md"] = (
        '---\ndirector: "[[Ridley Scott]]"\naliases: Replicants\ntags: a b\n---'
    )
    vault["wide.md"] = "Überraschung\r\n".encode("utf-16")
    vault["empty.md"] = ""
    found = {
        "narwhal": "broken",
        "walrus": "broken",
        "ridley": "properties",
        "replicants": "properties",
    }
    for word, name in (found | {"überraschung": "wide", "empty": "empty"}).items():
        assert paths(notes.search(word)) == [f"{name}.md"]
    assert notes.fetch("Replicants").tags == ["a", "b"]
    assert "not valid YAML" in notes.fetch("broken").notices[0]
    notes.note_append("broken", "More")
    with pytest.raises(ConflictError, match="Correct it by hand"):
        notes.update("broken", kind="decision")
    assert vault["broken.md"] == "---\nkey: [unclosed walrus\n---\nNarwhal\n\nMore\n"


def test_a_capture_is_a_file_and_all_of_it_travels(notes, vault, tmp_path, clock, monkeypatch):
    old = notes.capture(
        "We use MySQL: it is simple", project="acme/shop", ref="db", metadata={"n": "01"}
    )
    vault["Decision.md"] = "We use Oracle"
    new = notes.capture(
        "We use Postgres",
        kind="decision",
        tags="db",
        author="Ana",
        supersedes=old.id,
        valid_until="2030",
    )
    notes.supersede("Decision", new.id)
    notes.link(new.id, old.id, type="cites")
    assert old.path == "inbox/2025-06-18 We use MySQL it is simple.md"
    assert (old.text, old.title) == ("We use MySQL: it is simple",) * 2
    assert "valid_until" not in vault[old.path]
    assert notes.capture("We use Postgres").duplicate

    def everything(brain):
        listed = brain.browse(include_superseded=True).memories
        shown = (
            brain.fetch(e.id).model_dump(
                exclude={"number", "version", "updated_at", "uses", "details", "links"}
            )
            for e in listed
        )
        return {e["id"]: e for e in shown}, {(e.type, e.id) for e in brain.fetch(new.id).links}

    expected = everything(notes)
    monkeypatch.delenv("OPENBRAIN_DB_URL", raising=False)
    shutil.copytree(vault.root, tmp_path / "clone")
    with Brain.open(tmp_path / "second", vault=tmp_path / "clone", clock=clock) as clone:
        found = everything(clone)
        by_hand = clone.fetch("Decision").id
        for side in (expected, found):  # Its date is the file's, which pinning its id has renewed.
            assert side[0].pop(by_hand)["status"] == "superseded"
        assert found == expected
        (tmp_path / "clone" / new.path).unlink()
        assert clone.fetch(old.id).status == "active"


@pytest.mark.slow
def test_deleting_the_database_loses_nothing_of_the_vault(no_models, cli, home, vault):
    vault["New.md"] = '---\nsupersedes: "[[Old]]"\n---\nThe office is in Munich\n'
    cli("vault", "attach", vault.root)
    vault["Old.md"] = "The office is in Berlin\n- [ ] pack 📅 2030-01-01\n"
    cli("capture", "The office has a red door")

    def answers():
        hits = cli("search", "office")["results"]
        return [(e["id"], e["text"]) for e in hits], [e["id"] for e in cli("tasks")["tasks"]]

    before = answers()
    assert (len(before[0]), "Berlin" in str(before)) == (2, False)
    for file in home.glob("brain.db*"):
        file.unlink()
    assert cli("reindex")["memories"] == 3
    assert answers() == before


@on_sqlite
def test_a_copied_file_or_a_cycle_cannot_stop_the_index(notes, vault):
    first = notes.capture("Original", idempotency_key="k")
    vault["copy.md"] = vault[first.path]
    vault["a.md"], vault["b.md"] = (f'---\nsupersedes: "[[{n}]]"\n---\nLoop' for n in "ba")
    assert notes.fetch("copy.md").id != notes.fetch(first.path).id == first.id
    assert len(notes.search("loop").results) == 1


def test_secrets_in_a_users_file_are_masked_but_never_changed(notes, vault, home):
    vault["keys.md"] = f"Deploy with {TOKEN} today\n"
    note = notes.fetch("keys")
    assert note.text == "Deploy with [masked GitHub token] today"
    notes.note_edit("keys", old_text="today", new_text="now")
    notes.note_append("keys", f"Or with {TOKEN[:-1]}Z")
    assert vault["keys.md"].count("ghp_") == 1
    with pytest.raises(ConflictError, match="masked secret"):
        notes.note_replace("keys", "Nothing", if_version=notes.fetch("keys").version)
    assert TOKEN not in vault[notes.capture(f"The token is {TOKEN}").path]
    assert not any(b"a1B2a1B2" in file.read_bytes() for file in home.glob("brain.db*"))


@on_sqlite
def test_a_big_first_index_answers_from_the_newest_notes(notes, vault, monkeypatch):
    for number in range(450):
        vault[f"n{number}.md"] = f"word{number}"
        os.utime(vault.root / f"n{number}.md", (number, 1e9 + number))
    monkeypatch.setattr(vault_refresh, "_ASSISTANT_WAITS_SECONDS", 0)
    reported = []
    assistant = notes.acting_as(download_patience=1, progress=lambda *step: reported.append(step))
    reply = assistant.search("word449")
    assert (texts(reply), reported) == (["word449"], [("Reading the vault", 100, 450)])
    assert "350 notes to go" in reply.notices[0]
    assert notes.status().memories == 450


@on_sqlite
def test_two_homes_appending_to_one_note_lose_nothing(notes, vault, tmp_path):
    vault["log.md"] = "- start\n"
    with Brain.open(tmp_path / "second", vault=vault.root) as other, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: (notes, other)[n % 2].note_append("log", f"- {n}"), range(16)))
    assert sorted(vault["log.md"].split()[3::2], key=int) == [str(n) for n in range(16)]


def test_adopting_keeps_ids_and_an_export_leaves_the_files_behind(
    no_models, brain, vault, tmp_path
):
    old = brain.capture("Old fact", tags="t")
    new = brain.capture("New fact", supersedes=old.id)
    task = brain.task_create("Do it", due="2030-01-01")
    brain.vault_attach(vault.root)
    assert vault.snapshot() == {}
    assert brain.vault_copy().files == 3
    assert (brain.status().memories, brain.vault_copy().changed) == (3, 0)
    assert brain.vault_adopt().adopted == 3
    assert old.id in vault[brain.fetch(new.id).path]
    assert brain.fetch(old.id).status == "superseded"
    assert brain.task_done(task.id).due == task.due
    assert (brain.vault_copy().files, len(vault.snapshot())) == (0, 3)

    brain.export(tmp_path / "all.jsonl")
    elsewhere = brain.acting_as(principal=Principal("other", "other"))
    assert elsewhere.import_(tmp_path / "all.jsonl").imported == 3
    assert elsewhere.update(new.id, text="Changed").path is None


@on_sqlite
def test_a_purge_erases_the_file_and_its_tasks(notes, vault, home):
    vault["a.md"], vault["b.md"] = "Zeppelin\n- [ ] zeppelin task\n", "Zeppelin too"
    notes.forget("b")
    assert ".trash/b.md" in vault
    with pytest.raises(InvalidInputError, match="purge that one"):
        notes.purge(notes.task_list().tasks[0].id, confirm=True)
    for name in "ab":
        notes.purge(name, confirm=True)
    assert vault.snapshot() == {}
    assert not any(b"eppelin" in file.read_bytes() for file in home.glob("brain.db*"))


@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_one_home_keeps_the_vault_of_a_shared_database(notes, vault, tmp_path):
    vault["a.md"] = "Zebra"
    notes.status()
    with Brain.open(tmp_path / "second") as server:
        assert paths(server.search("zebra")) == ["a.md"]
        assert server.capture("In the database").path is None
        with pytest.raises(VaultError, match="not attached to this home"):
            server.forget("a")
        with pytest.raises(VaultError, match="Another home keeps"):
            server.vault_attach(Folder(tmp_path / "other").root)


@on_sqlite
def test_the_first_reading_of_a_note_is_not_a_change_to_undo(notes, vault):
    vault["a.md"] = "Mine"
    with pytest.raises(NotFoundError, match="nothing to undo"):
        notes.undo("a")
    with pytest.raises(VaultError, match="cannot be a vault"):
        notes.acting_as(vault=None).runtime.vaults.attach(
            "x", vault.root.parent, notes.runtime.database
        )


@on_sqlite
def test_a_vault_that_was_just_attached_can_be_reindexed(brain, vault):
    vault["a.md"] = "Hello world"
    brain.vault_attach(vault.root)
    assert brain.reindex().memories == 1
