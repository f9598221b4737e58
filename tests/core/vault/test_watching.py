"""A process that lives on hears of edits, through inotify or, off Linux, through watchfiles."""

import shutil
import sys
from types import SimpleNamespace

import pytest

from openbrain import Brain
from openbrain.core.vault import folder
from openbrain.markdown import watch
from openbrain.markdown.layout import Layout
from support.helpers import texts


@pytest.fixture(params=["linux", "darwin"])
def platform(request, monkeypatch):
    if request.param == "linux" and sys.platform != "linux":
        pytest.skip("inotify is of Linux")
    monkeypatch.setattr(watch, "sys", SimpleNamespace(platform=request.param))
    monkeypatch.setattr(watch, "_PATIENCE_SECONDS", 30)


@pytest.fixture
def watching(platform, home, vault, no_models):
    vault["Work/A.md"] = "Kiln one"
    with Brain.open(home, vault=vault.root) as brain:
        for _ in range(3):
            brain.search("kiln")
        yield brain


def test_an_edit_shows_at_once_and_costs_no_scan(watching, vault, monkeypatch):
    monkeypatch.setattr(folder, "RESCAN_SECONDS", 3600)
    monkeypatch.delattr(folder, "scan")
    for number in range(10):
        vault["Work/A.md"] = f"Kiln {number}"
        vault[f".git/objects/{number}/B.md"] = "Kiln of git"
        assert texts(watching.search("kiln")) == [f"Kiln {number}"]
    (vault.root / "Work/A.md").rename(vault.root / "B.md")
    assert [each.path for each in watching.search("kiln").results] == ["B.md"]
    (vault.root / "B.md").unlink()
    assert texts(watching.search("kiln")) == []


def test_folders_may_come_move_and_go(watching, vault, tmp_path):
    def paths():
        return {each.path for each in watching.search("kiln").results}

    vault["New/Deep/B.md"] = "Kiln two"
    assert paths() == {"Work/A.md", "New/Deep/B.md"}
    (vault.root / "New").rename(vault.root / "Moved")
    assert paths() == {"Work/A.md", "Moved/Deep/B.md"}
    vault["Moved/Deep/C.md"] = "Kiln three"
    assert paths() == {"Work/A.md", "Moved/Deep/B.md", "Moved/Deep/C.md"}
    (vault.root / "Moved").rename(tmp_path / "Outside")
    assert paths() == {"Work/A.md"}


def test_a_vault_that_was_replaced_by_its_copy_is_still_watched(watching, vault, tmp_path):
    vault.root.rename(tmp_path / "old")
    shutil.copytree(tmp_path / "old", vault.root)
    for text in ("Kiln two", "Kiln three", "Kiln four"):
        vault["Work/A.md"] = text
        assert texts(watching.search("kiln")) == [text]


def test_only_a_scan_can_tell_a_change_of_case_or_what_a_deaf_watcher_missed(vault, monkeypatch):
    monkeypatch.setattr(watch, "_PATIENCE_SECONDS", 30)
    vault["plan.md"] = "Kiln"
    watcher, layout = watch.PortableWatcher(vault.root), Layout(vault.root)
    watcher.enter("")
    assert watcher.changes(layout) == set()
    (vault.root / "plan.md").rename(vault.root / "Plan.md")
    assert watcher.changes(layout) is None
    watcher.close()
    assert watcher.changes(layout) is None
