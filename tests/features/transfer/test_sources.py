"""Folders that are kept indexed, and the documents in a vault."""

import os
import shutil
import subprocess

import pytest

from openbrain.base.errors import InvalidInputError, NotFoundError
from openbrain.core.principal import Principal
from support.documents import MADE, decision
from support.folder import Folder


@pytest.fixture
def docs(tmp_path):
    folder = Folder(tmp_path / "docs")
    folder["guide.md"] = "# Guide\n\nDeploy with the blue script.\n"
    return folder


def found(brain, query, **options):
    return [each.ref for each in brain.search(query, **options).results]


def test_a_source_follows_edits_new_files_renames_and_deletions(plain, docs):
    plain.sources_add(docs.root)
    id = plain.search("blue").results[0].id

    docs["guide.md"] = "# Guide\n\nDeploy with the violet script.\n"
    docs["deep/handbook.docx"] = (MADE / "handbook.docx").read_bytes()
    assert (found(plain, "blue"), found(plain, "violet")) == ([], ["guide.md"])
    assert found(plain, "pallets") == ["deep/handbook.docx"]

    (docs.root / "guide.md").rename(docs.root / "manual.md")
    assert [(each.id, each.ref) for each in plain.search("violet").results] == [(id, "manual.md")]

    text = docs["manual.md"]
    (docs.root / "manual.md").unlink()
    assert found(plain, "violet") == []
    docs["manual.md"] = text
    assert [each.id for each in plain.search("violet").results] == [id]


def test_a_renamed_file_keeps_its_status(plain, docs):
    plain.sources_add(docs.root)
    plain.archive(id := plain.search("blue").results[0].id)

    (docs.root / "guide.md").rename(docs.root / "old.md")

    assert (plain.fetch(id).ref, plain.fetch(id).status) == ("old.md", "archived")


def test_what_was_imported_from_the_folder_becomes_the_sources(plain, docs):
    plain.import_(docs.root)

    plain.sources_add(docs.root, project="shop")

    assert [each.project for each in plain.browse(all_projects=True).memories] == ["shop"]


def test_an_odd_file_stops_nothing(plain, docs):
    docs[os.fsdecode(b"caf\xe9.md")] = "# Café\n\nWombat."
    docs["nothing.txt"] = bytes(4)

    (source,) = plain.sources_add(docs.root).sources

    assert (source.documents, source.problems[0][:23]) == (2, "nothing.txt has no text")
    assert len(found(plain, "wombat")) == 1


def test_a_source_is_never_written(plain, docs):
    before = docs.snapshot()
    plain.sources_add(docs.root)
    id = plain.search("blue").results[0].id

    with pytest.raises(InvalidInputError, match=r"follows the file guide\.md"):
        plain.update(id, text="Other words")
    plain.update(id, add_tags=["ops"])
    plain.forget(id)

    assert docs.snapshot() == before
    assert found(plain, "blue") == []


def test_gitignore_is_honoured_from_above_and_below_and_the_project_is_the_repositorys(
    plain, tmp_path
):
    repository = Folder(tmp_path / "shop")
    subprocess.run(["git", "init", "-q"], cwd=repository.root, check=True)
    repository[".gitignore"] = "build/\n*.draft.md\n"
    repository["docs/inner/.gitignore"] = "private.md\n!kept.draft.md\n"
    names = ["a.md", "b.draft.md", "build/c.md", "inner/private.md", "inner/kept.draft.md"]
    for name in [*names, "node_modules/d.md"]:
        repository[f"docs/{name}"] = f"# {name}\n\nWombat.\n"

    (source,) = plain.sources_add(repository.root / "docs").sources

    assert (source.project, source.documents) == ("shop", 2)
    assert sorted(found(plain, "wombat", project="shop")) == ["a.md", "inner/kept.draft.md"]
    assert found(plain, "wombat", project="another") == []
    repository[".gitignore"] = "a.md\nbuild/\n*.draft.md\n"
    assert found(plain, "wombat") == ["inner/kept.draft.md"]


def test_removing_a_source_forgets_its_documents_and_adding_it_brings_them_back(plain, docs):
    plain.sources_add(docs.root, project="shop")
    plain.capture("The blue door sticks.")

    assert plain.sources_remove(docs.root).forgotten == 1

    assert (plain.sources().sources, plain.status().memories) == ([], 1)
    with pytest.raises(NotFoundError, match="is no source"):
        plain.sources_remove(docs.root)
    plain.sources_add(docs.root, project="shop")
    assert found(plain, "deploy") == ["guide.md"]


def test_a_folder_that_is_away_or_offloaded_loses_nothing(plain, docs):
    plain.sources_add(docs.root)
    docs.root.rename(away := docs.root.with_name("away"))

    reply = plain.search("blue")

    assert len(reply.results) == 1
    assert "its documents stay as they were" in reply.notices[0]
    away.rename(docs.root)
    (docs.root / "guide.md").rename(docs.root / ".guide.md.icloud")
    assert found(plain, "blue") == ["guide.md"]


def test_a_file_that_becomes_unreadable_is_named_and_keeps_its_last_text(plain, docs):
    docs["book.pdf"] = (MADE / "printed.pdf").read_bytes()
    plain.sources_add(docs.root)

    docs["book.pdf"] = (MADE / "locked.pdf").read_bytes()

    (source,) = plain.sources().sources
    assert source.problems[0].startswith("book.pdf is encrypted")
    assert found(plain, "pallets") == ["book.pdf"]


def test_a_record_that_is_marked_superseded_later_stops_being_current(plain, docs):
    old = (1, "Use MySQL", "2021-02-03")
    docs["0001-mysql.md"] = decision(*old, "Accepted", "Orders: MySQL.")
    plain.sources_add(docs.root)

    docs["0001-mysql.md"] = decision(*old, "Superseded by [2](0002-pg.md)", "Orders: MySQL.")
    docs["0002-pg.md"] = decision(2, "Use PostgreSQL", "2023-06-01", "Accepted", "Orders: PG.")
    assert found(plain, "orders") == ["0002-pg.md"]

    docs["0001-mysql.md"] = decision(*old, "Accepted", "Orders: MySQL.")
    assert sorted(found(plain, "orders")) == ["0001-mysql.md", "0002-pg.md"]


def test_folders_that_would_be_indexed_twice_are_refused(notes, vault, docs):
    vault["papers/a.md"] = "A note."
    docs["inner/b.md"] = "# B"
    notes.sources_add(docs.root)

    for folder, cause in (
        (docs.root / "inner", "is a source already"),
        (vault.root / "papers", "is in the vault"),
        (docs.root / "guide.md", "is not a folder"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            notes.sources_add(folder)


def test_documents_in_the_vault_are_found_beside_its_notes_and_a_source(notes, vault, docs):
    vault["Shed.md"] = "Two pallets are in the shed."
    vault["files/printed.pdf"] = (MADE / "printed.pdf").read_bytes()
    notes.sources_add(docs.root)

    hits = notes.search("pallets").results

    assert {(e.path or e.ref, e.page) for e in hits} == {
        ("Shed.md", None),
        ("files/printed.pdf", 4),
    }
    assert notes.vault_adopt().adopted == 0
    shutil.rmtree(vault.root / "files")
    assert notes.status().memories == 2
    vault["season.pptx"] = (MADE / "season.pptx").read_bytes()
    assert notes.status().memories == 3
    notes.vault_detach()
    assert notes.acting_as(vault=None).status().memories == 1


def test_another_namespace_sees_no_source(plain, docs):
    plain.sources_add(docs.root)

    other = plain.acting_as(principal=Principal("ana", "other"))

    assert (found(plain, "blue"), found(other, "blue")) == (["guide.md"], [])
