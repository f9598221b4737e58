"""What set-up asks at a terminal, the past that it brings in, and each client's hooks."""

import json
import os
import pty
import runpy
import subprocess
from contextlib import suppress

import pytest

from openbrain import Brain
from openbrain.doors.setup.clients import known_clients
from openbrain.doors.setup.past import past_of
from support.cli import Cli
from support.folder import Folder
from support.helpers import repository
from support.places import ROOT
from support.sessions import ClaudeSession, CodexSession, said

pytestmark = pytest.mark.usefixtures("no_models")


@pytest.fixture
def user(tmp_path):
    folder = Folder(tmp_path)
    folder[".claude.json"], folder[".codex/config.toml"] = "{}", ""
    shop = repository(tmp_path / "shop", "acme/shop")
    own = f".claude/projects/{''.join(e if e.isalnum() else '-' for e in str(shop))}"
    folder[f"{own}/1.jsonl"] = ClaudeSession("1", shop).user("Cache the rates").path.read_text()
    folder[f"{own}/memory/MEMORY.md"] = "# Memory\n- [Tests](tests.md) - how to test\n"
    folder[f"{own}/memory/tests.md"] = "---\ntype: feedback\n---\nNever mock the database.\n"
    session = CodexSession(folder=tmp_path / "diary", day=11).user("Sort my diary")
    folder[".codex/sessions/2025/06/11/rollout-c1.jsonl"] = session.path.read_text()
    return folder


def at_a_terminal(typed):
    """Run set-up with these keys typed, and return what it showed."""
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode() + b"\x04" * 3)  # A further question would get no answer.
    command = [*Cli.command, "setup", "--no-vault"]
    shown = b""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):  # That is how a terminal's output ends.
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode()


def is_recorded(user):
    return "Stop" in json.loads(user[".claude/settings.json"])["hooks"]


@pytest.mark.slow
def test_a_terminal_is_asked_once_and_enter_means_yes(user, home):
    shown = at_a_terminal("\n\n")
    assert ("Record your sessions" in shown, "2 past sessions and 2 memory" in shown) == (
        True,
        True,
    )
    assert is_recorded(user)
    with Brain.open(home) as brain:
        assert said(brain) == ["Cache the rates", "Sort my diary"]
        (kept,) = brain.browse().memories
        assert (kept.text, kept.kind) == ("Never mock the database.", "preference")
        assert "Cache the rates" in brain.acting_as(project=kept.project).context().text
    assert "[Y/n]" not in at_a_terminal("")


@pytest.mark.slow
def test_a_no_is_remembered_and_flags_decide_without_a_terminal(user, home, cli, configure):
    cli("setup", "--no-vault")
    assert not is_recorded(user)
    at_a_terminal("n\nn\n")
    assert ("[Y/n]" in at_a_terminal(""), is_recorded(user)) == (False, False)
    assert cli("status")["conversation_turns"] == 0
    configure(f"[hooks]\noff = ['{user.root}/diary']")
    assert (
        "Left out 1 file from where hooks are off." in cli("setup", "--record", "--past")["notices"]
    )
    (edited,) = user.root.glob(".claude/projects/*/memory/tests.md")
    edited.write_text("Mock only the clock.")
    cli("setup", "--past")
    status = cli("status")
    assert (is_recorded(user), status["conversation_turns"]) == (True, 1)
    assert status["by_status"] == {"active": 1, "superseded": 1}


@pytest.mark.slow
def test_a_no_for_a_new_client_leaves_the_others_recording(user, cli):
    cli("setup", "--no-vault", "--record")
    user[".cursor/mcp.json"] = "{}"
    assert "in cursor," in " ".join(at_a_terminal("n\nn\n").split())
    assert (is_recorded(user), "afterFileEdit" in user[".cursor/hooks.json"]) == (True, False)


def test_a_memory_file_finds_its_folder_when_its_sessions_are_gone(user):
    for session in user.root.glob(".claude/projects/*/*.jsonl"):
        session.unlink()
    found = past_of([known_clients()["claude-code"]])
    assert set(found.memory_files.values()) == {str(user.root / "shop")}


@pytest.mark.slow
def test_cursor_gets_its_own_form_and_a_plugin_is_not_doubled(user, cli):
    theirs = user[".cursor/hooks.json"] = '{"hooks": {"afterFileEdit": [{"command": "fmt"}]}}'
    user[".claude/settings.json"] = '{"enabledPlugins": {"open-brain@open-brain": true}}'
    cli("setup", "--no-vault", "--record", "--client", "cursor,claude-code,codex")
    written = json.loads(user[".cursor/hooks.json"])
    fmt, ours = written["hooks"]["afterFileEdit"]
    assert (written["version"], fmt, " hook cursor" in ours["command"]) == (
        1,
        {"command": "fmt"},
        True,
    )
    assert written["hooks"]["sessionStart"] == [ours]
    assert ("hooks" in user[".claude/settings.json"], user[".claude.json"]) == (False, "{}")
    cli("setup", "--undo")
    assert (user[".cursor/hooks.json"], user[".codex/config.toml"]) == (theirs, "")


def test_the_plugin_has_the_present_skills_and_hooks():
    wanted = runpy.run_path(str(ROOT / "scripts/write_plugin.py"))["files"]()
    assert {path: (ROOT / path).read_bytes() for path in wanted} == wanted, (
        "run scripts/generate.py"
    )
