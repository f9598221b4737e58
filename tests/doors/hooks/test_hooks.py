"""The hooks, run as the clients run them."""

import json
import re
import subprocess
import sys
import uuid

import pytest

from openbrain import Brain
from support.helpers import claude_turn, codex_turn, on_sqlite, repository
from support.sessions import hook, injected, said

TOKEN = "ghp_" + "a1B2" * 9
pytestmark = pytest.mark.usefixtures("no_models")


def turns(home):
    with Brain.open(home) as brain:
        return said(brain)


@pytest.mark.slow
@on_sqlite
def test_a_decision_travels_from_claude_code_to_codex(store, cli, tmp_path, monkeypatch, home):
    shop, other = (
        repository(tmp_path / "shop", "acme/shop"),
        repository(tmp_path / "blog", "acme/blog"),
    )
    worktree = tmp_path / "shop-feature"
    subprocess.run(["git", "-C", shop, "worktree", "add", "-q", worktree], check=True)
    transcript = tmp_path / "session.jsonl"
    transcript.write_text(
        claude_turn("user", "which queue should we take?")
        + claude_turn("assistant", "Both would work.")
        + claude_turn(
            "user", f"We decided to use NATS for order events, because it is simple. Key {TOKEN}"
        )
    )
    with monkeypatch.context() as unreachable:
        unreachable.setenv("OPENBRAIN_DB_URL", f"postgresql://nobody@/none?host={tmp_path}")
        assert hook("claude", "Stop", shop, transcript_path=transcript) == {}
        assert "gave no context" in hook("claude", "SessionStart", shop)["systemMessage"]
    transcript.unlink()
    (spooled,) = (home / "spool/local").iterdir()
    assert "NATS" in spooled.read_text()
    assert TOKEN not in spooled.read_text()
    copy = spooled.read_bytes()

    assert cli("status")["conversation_turns"] == 3
    spooled.write_bytes(copy)  # As after a crash between the commit and the removal.
    assert cli("distil")["turns"] == 3
    context = injected("codex", "SessionStart", worktree, session_id="s2")
    assert re.findall("## .*", context) == ["## Last session (unreviewed)"]
    (candidate,) = cli("candidates")["candidates"]
    cli("grade", "promote", candidate["id"])

    context = injected("codex", "SessionStart", worktree, session_id="s2", source="startup")
    (turn,) = [each["id"] for each in candidate["turns"] if each["is_cited"]]
    assert f'[{candidate["id"][:8]}] "We decided to use NATS for order events' in context
    assert f"cites {turn[:8]}" in context
    assert "NATS" not in injected("codex", "SessionStart", other, session_id="s3")
    for folder in (shop, worktree):
        assert (
            subprocess.run(["git", "-C", folder, "status", "-s"], capture_output=True).stdout == b""
        )


def test_each_turn_is_stored_once_whatever_lags_tears_or_repeats(tmp_path, home, cli):
    transcript = tmp_path / "t.jsonl"
    lines = [
        claude_turn("user", "yes"),
        claude_turn("assistant", "Done."),
        claude_turn("user", "yes"),
    ]
    noise = claude_turn("user", "<command-name>/clear</command-name>") + claude_turn(
        "user", "aside", isSidechain=True
    )
    transcript.write_text(noise + lines[0] + lines[1][:40])
    for _ in range(2):
        hook("claude", "Stop", tmp_path, transcript_path=transcript, last_assistant_message="Done.")
    assert turns(home) == ["yes", "Done."]
    transcript.write_text(noise + "".join(lines) + lines[1])
    hook("claude", "Stop", tmp_path, transcript_path=transcript, last_assistant_message="Done.")
    for mark in (home / "spool/marks").iterdir():
        mark.unlink()
    hook("claude", "SessionEnd", tmp_path, transcript_path=transcript)
    assert sorted(turns(home)) == ["Done.", "Done.", "yes", "yes"]
    assert cli("import", transcript)["imported"] == 0


def test_codex_is_recorded_in_both_of_its_formats_with_edits_and_commands(tmp_path, home):
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text(
        codex_turn("user_message", "old form") + codex_turn("AgentMessage", "new form")
    )
    hook("codex", "Stop", tmp_path, transcript_path=transcript)
    hook("codex", "Stop", tmp_path, transcript_path=None, last_assistant_message="no transcript")
    patch = "*** Begin Patch\n*** Update File: a.py\n+x\n*** End Patch"
    hook("codex", "PostToolUse", tmp_path, tool_name="apply_patch", tool_input={"command": patch})
    hook("claude", "PostToolUse", tmp_path, tool_name="Bash", tool_input={"command": f"x {TOKEN}"})
    assert turns(home) == [
        "old form",
        "new form",
        "no transcript",
        "Edited a.py",
        "Ran: x [masked GitHub token]",
    ]


@pytest.mark.parametrize(
    "stdin", [b"", b"\xff{", b"[]", b'{"hook_event_name": "Stop", "transcript_path": 7}']
)
def test_a_hook_always_exits_zero_and_says_nothing_to_the_agent(cli, stdin):
    for client in ("claude", "--wrong"):
        done = cli.run("hook", client, stdin=stdin)
        assert (done.returncode, done.stdout) == (0, "")


def test_hooks_can_be_off_by_project_or_path(tmp_path, home, configure):
    secret, transcript = repository(tmp_path / "a", "acme/secret"), tmp_path / "t.jsonl"
    configure(f"[hooks]\noff = ['acme/secret', '{tmp_path}/private']")
    with Brain.open(home) as brain:
        brain.capture("Something global")
    transcript.write_text(claude_turn("user", "said while off"))
    for folder in (secret, tmp_path / "private/deep"):
        hook("claude", "Stop", folder, transcript_path=transcript)
        assert hook("claude", "SessionStart", folder) == {}
    transcript.write_text(claude_turn("user", "said while off") + claude_turn("user", "said later"))
    hook("claude", "Stop", tmp_path / "private-not", transcript_path=transcript)
    assert turns(home) == ["said later"]


def test_a_damaged_spool_file_is_set_aside_and_a_purge_reaches_the_spool(
    tmp_path, home, cli, monkeypatch
):
    saved = cli("capture", "Zeppelin")
    with monkeypatch.context() as remote:
        remote.setenv("OPENBRAIN_URL", "https://brain.example")
        hook("codex", "Stop", tmp_path, last_assistant_message="Zeppelin")
    (home / "spool/local").mkdir()
    (home / "spool/local/1.json").write_text('{"arguments": 3')
    hook("codex", "Stop", tmp_path, last_assistant_message="After it")
    assert turns(home) == ["After it"]
    assert "spool" in cli("doctor")["by_rule"]
    cli("purge", saved["id"], "--yes")
    assert not any("Zeppelin" in file.read_text() for file in (home / "spool").rglob("*.json"))


def test_hooks_import_little_and_load_no_model(tmp_path, home, monkeypatch):
    def imports(event):
        command = [sys.executable, "-X", "importtime", "-m", "openbrain", "hook", "claude"]
        given = json.dumps({"hook_event_name": event, "last_assistant_message": "hello"})
        log = subprocess.run(command, input=given, capture_output=True, text=True).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    assert not imports("Stop") & {"pathlib", "typing", "hashlib", "tomllib", "sqlite3", "pydantic"}
    monkeypatch.delenv("OPENBRAIN_EMBEDDING_MODEL")
    at_start = imports("SessionStart")
    assert "sqlite3" in at_start
    assert not at_start & {"onnxruntime", "tokenizers"}


def test_a_prompt_gets_only_what_is_clearly_relevant_and_only_once(tmp_path, home, monkeypatch):
    monkeypatch.delenv("OPENBRAIN_EMBEDDING_MODEL")
    with Brain.open(home) as brain:
        brain.capture("The staging database listens on port 5433")
        brain.capture("Ana is allergic to peanuts")
        brain.search("warm the reranker")
    asked = {"prompt": "which port does the staging database use?"}
    context = injected("claude", "UserPromptSubmit", tmp_path, **asked)
    assert ("5433" in context, "peanuts" in context) == (True, False)
    assert injected("claude", "UserPromptSubmit", tmp_path, **asked) == ""


def test_a_fork_a_split_reply_and_a_moved_agent_double_and_leak_nothing(tmp_path, home, configure):
    configure(f"[hooks]\noff = ['{tmp_path}/private']")
    first, fork = tmp_path / "1.jsonl", tmp_path / "2.jsonl"
    start = claude_turn("user", "hello", uuid=str(uuid.uuid4()))
    start += claude_turn("user", "said in private", cwd=f"{tmp_path}/private")
    first.write_text(start)
    hook("claude", "Stop", tmp_path, transcript_path=first, last_assistant_message="One.\n\nTwo.")
    first.write_text(start + claude_turn("assistant", "One.") + claude_turn("assistant", "Two."))
    hook("claude", "SessionEnd", tmp_path, transcript_path=first)
    fork.write_text(start + claude_turn("user", "in the fork"))
    hook("claude", "Stop", tmp_path, transcript_path=fork, session_id="s2")
    assert sorted(turns(home)) == ["One.\n\nTwo.", "hello", "in the fork"]
