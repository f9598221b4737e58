"""Two machines, each with its own home and clone, and a bare repository between them."""

import json
import subprocess

import pytest

from openbrain import Brain, VaultError
from support.folder import Folder


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    command = ["git", *identity, "-C", str(folder), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def machine(no_models, tmp_path, clock):
    git(tmp_path, "init", "--bare", "-b", "main", "remote.git")
    opened = []

    def start(name, **settings):
        git(tmp_path, "clone", "remote.git", name)
        folder = Folder(tmp_path / name)
        folder["brain.config.json"] = json.dumps({"git": {"autoCommit": True} | settings})
        opened.append(Brain.open(tmp_path / f"{name}-home", vault=folder.root, clock=clock))
        return opened[-1], folder

    yield start
    for brain in opened:
        brain.close()


def sync(*brains):
    return [brain.vault_sync() for brain in brains]


def test_two_clones_converge(machine):
    (laptop, here), (desk, there) = machine("laptop"), machine("desk")
    old = laptop.capture("We use MySQL")
    laptop.daily_log("From the laptop")
    desk.daily_log("From the desk")
    task = laptop.task_create("Ship it")
    laptop.note_create("Plan", "\n".join(f"Step {n} of the plan" for n in range(9)))
    sync(laptop, desk, laptop)

    new = desk.capture("We use Postgres", supersedes=old.id)
    desk.task_done("ship it")
    desk.note_move("Plan", "Roadmap")
    laptop.task_update(task.id, due="friday")
    laptop.note_append("Plan", "One more")
    replies = sync(desk, laptop, desk)

    assert here.snapshot() == there.snapshot()
    assert [each.problems + each.notices for each in replies] == [[], [], []]
    daily = here["daily/2025-06-18.md"]
    assert (daily.count("## Log"), daily.count("From the")) == (1, 2)
    assert daily.count("Ship it") == daily.count("- [x] Ship it 📅 2025-06-20 ✅") == 1
    assert here["notes/Roadmap.md"].endswith("One more\n")
    for brain in (laptop, desk):
        assert [each.id for each in brain.search("we use").results] == [new.id]
        assert brain.fetch(old.id).valid_until == new.valid_from


def test_a_real_conflict_keeps_both_versions_and_is_reported(machine):
    (laptop, here), (desk, there) = machine("laptop"), machine("desk")
    note = laptop.note_create("Price", "It costs 10")
    sync(laptop, desk)
    laptop.note_edit("Price", old_text="10", new_text="20")
    desk.note_edit("Price", old_text="10", new_text="30")
    _, reply, _ = sync(laptop, desk, laptop)
    assert "Two machines changed the same part" in reply.notices[0]
    assert here.snapshot() == there.snapshot()
    assert sorted(e.text for e in laptop.search("costs").results) == ["It costs 20", "It costs 30"]
    assert (laptop.fetch(note.id).path, laptop.doctor().errors) == ("notes/Price.md", 1)
    assert "(conflict" in laptop.status().vault_problems[0]
    assert b"<<<<" not in b"".join(here.snapshot().values())


def test_only_touched_files_are_committed_and_hand_edits_are_never_overwritten(machine):
    (laptop, _), (desk, there) = machine("laptop"), machine("desk")
    laptop.note_create("List", "- a")
    sync(laptop, desk)
    there["staged.md"], there["key.md"] = "mine", "ghp_" + "a1B2" * 9
    git(there.root, "add", "staged.md")
    desk.note_create("[x] *", "text")
    assert "holds a secret" in desk.note_append("key", "more").notices[0]
    status = git(there.root, "status", "--short").splitlines()
    assert status == ["A  staged.md", "?? brain.config.json", "?? key.md"]

    git(there.root, "reset", "staged.md")
    laptop.note_append("List", "- b")
    there["notes/List.md"] += "- by hand\n"
    with pytest.raises(VaultError, match="has uncommitted edits here"):
        sync(laptop, desk)
    assert there["notes/List.md"].endswith("- a\n- by hand\n")
    desk.vault_sync(all=True)
    assert there["notes/List.md"].endswith("- a\n- by hand\n- b\n")
    assert (git(there.root, "stash", "list"), git(there.root, "status", "--short")) == (
        "",
        "?? key.md\n",
    )


@pytest.mark.slow
def test_commands_push_and_pull_by_themselves_and_report_failures(
    machine, cli, tmp_path, monkeypatch
):
    (laptop, here), (_, there) = machine("laptop"), machine("desk", autoPush=True)
    laptop.daily_log("From the laptop")
    sync(laptop)
    monkeypatch.setenv("OPENBRAIN_VAULT", str(there.root))
    cli("daily", "From the desk")
    sync(laptop)
    assert "From the desk" in "".join(map(bytes.decode, here.snapshot().values()))

    (tmp_path / "remote.git").rename(tmp_path / "away.git")
    saved = cli("capture", "Saved all the same")
    status = cli("status")
    assert saved["path"] in there
    assert "git fetch failed" in " ".join(saved["notices"] + status["notices"])
    assert "git fetch failed" in status["vault_problems"][0]
    (tmp_path / "away.git").rename(tmp_path / "remote.git")
    assert cli("vault", "sync")["pushed"]
    assert cli("status")["vault_problems"] == []


def test_a_failed_commit_is_reported_and_made_up_for(machine):
    laptop, here = machine("laptop")
    here[".git/hooks/pre-commit"] = "#!/bin/sh\necho not today >&2; exit 1\n"
    (here.root / ".git/hooks/pre-commit").chmod(0o755)
    assert "not today" in laptop.capture("First thought").notices[-1]
    (here.root / ".git/hooks/pre-commit").unlink()
    assert "not today" not in str(laptop.capture("Second thought").notices)
    assert len(git(here.root, "ls-tree", "-r", "HEAD").splitlines()) == 2


def test_a_clone_does_not_make_a_stale_project_fresh(machine):
    laptop, here = machine("laptop")
    for year, log in ((2019, ""), (2020, "- news\n")):
        here["projects/Old.md"] = f"## Goal\nSomething\n## Log\n{log}"
        git(here.root, "add", "projects")
        git(here.root, "commit", "-m", "by hand", f"--date={year}-01-01T00:00:00")
    assert {"stale-project", "stale-summary"} <= laptop.doctor().by_rule.keys()
    assert laptop.fetch("Old").created_at.year in (2018, 2019)


def test_what_a_released_version_left_to_report_is_still_reported(machine, tmp_path):
    brain, _ = machine("laptop")
    brain.capture("We use MySQL")
    (state,) = (tmp_path / "laptop-home").glob("git-*.json")
    state.write_text('{"pending": [], "problems": {}, "untold": ["A push failed."], "tried_at": 0}')
    assert "A push failed." in brain.browse().notices
    assert "A push failed." not in brain.browse().notices
