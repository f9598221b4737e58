"""`brain setup` and the agent profiles, under a scratch HOME."""

import json
import os
import shutil
import subprocess
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from openbrain.doors.setup import jsonc
from openbrain.doors.setup.config_files import ConfigFile
from support.folder import Folder

TOKEN = "ghp_" + "a1B2" * 9
THEIR_HOOK = {"hooks": [{"type": "command", "command": "second-brain hook claude --sync"}]}
CONFIGS = {
    ".claude.json": '{"numStartups": 3, "mcpServers": {"other": {"command": "x"}}}',
    ".claude/settings.json": json.dumps(
        {"model": "opus", "hooks": {"Stop": [THEIR_HOOK]}}, indent=4
    ),
    ".codex/config.toml": '# mine\nmodel = "o9"  # keep\n'
    "check_for_update_on_startup = false\n\n[analytics]\nenabled = false\n",
    ".config/Code/User/mcp.json": '\ufeff{\r\n\t// my servers\r\n\t"servers": {},\r\n}\r\n',
    ".config/Claude/logs": "",
    ".cursor/mcp.json": "",
    ".gemini/settings.json": '{"theme": "dark"}',
    ".gemini/config/AGENTS.md": "Mine",
}


@pytest.fixture
def user(tmp_path, monkeypatch, no_models):
    folder = Folder(tmp_path / "a user's home")
    monkeypatch.setenv("HOME", str(folder.root))
    monkeypatch.setenv("OPENBRAIN_HOME", str(tmp_path / "the brain's $HOME"))
    for path, text in CONFIGS.items():
        folder[path] = text
    return folder


def outcomes(report):
    return {each["name"]: each["outcome"] for each in report["steps"]}


@pytest.mark.slow
def test_setup_connects_everything_once_and_can_be_undone(cli, user, tmp_path):
    before = user.snapshot()
    assert set(outcomes(cli("setup", "--dry-run")).values()) == {"planned", "kept"}
    assert (user.snapshot(), os.path.exists(os.environ["OPENBRAIN_HOME"])) == (before, False)  # noqa: PTH110

    done = outcomes(cli("setup", tmp_path / "notes"))
    clients = {
        "claude-code",
        "codex",
        "claude-desktop",
        "cursor",
        "vscode",
        "gemini",
        "antigravity",
    }
    assert {name for name, outcome in done.items() if outcome == "done"} == clients | {
        "vault",
        "models",
        "check",
    }
    entry = tomllib.loads(user[".codex/config.toml"])["mcp_servers"]["openbrain"]
    assert (Path(entry["command"]).is_absolute(), entry["env"]["OPENBRAIN_HOME"]) == (
        True,
        os.environ["OPENBRAIN_HOME"],
    )
    assert user[".codex/config.toml"].startswith(CONFIGS[".codex/config.toml"])
    assert "\t// my servers\r\n" in user[".config/Code/User/mcp.json"]
    assert json.loads(user[".claude/settings.json"])["hooks"]["Stop"] == [THEIR_HOOK]
    assert ".agents/skills/weekly/SKILL.md" in user

    cli("setup", "--record")
    connected = user.snapshot()
    assert {outcomes(cli("setup"))[name] for name in clients} == {"kept"}
    assert user.snapshot() == connected
    cli("capture", "Setup works well")
    hooks = json.loads(user[".claude/settings.json"])["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    started = subprocess.run(
        command,
        shell=True,
        input=b'{"hook_event_name": "SessionStart"}',
        capture_output=True,
        env={},
    )
    assert (b"Setup works well" in started.stdout, len(hooks["Stop"])) == (True, 2)

    user[".claude.json"] = user[".claude.json"].replace(": 3", ": 4")
    cli("setup", "--undo")
    assert user.snapshot() == before | {".claude.json": before[".claude.json"].replace(b"3", b"4")}


@pytest.mark.slow
def test_a_broken_config_or_a_wrong_folder_is_left_alone(cli, user, tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code/package.json").write_text("{}")
    for folder, cause in ((tmp_path / "code", "code project"), (user.root, "cannot be a vault")):
        assert cause in cli.run("setup", folder).stderr
    user[".cursor/mcp.json"], user[".claude/skills/brain/SKILL.md"] = "{oops", "My own"
    done = cli.run("setup", "--no-vault", "--client", "cursor,claude-code", "--json")
    assert (done.returncode, "cannot be read" in done.stderr) == (1, True)
    assert outcomes(json.loads(done.stdout))["claude-code"] == "done"
    assert (user[".cursor/mcp.json"], user[".claude/skills/brain/SKILL.md"]) == ("{oops", "My own")


@pytest.mark.slow
def test_the_real_clients_read_what_setup_wrote(cli, user, monkeypatch):
    if not (shutil.which("claude") and shutil.which("codex")):
        pytest.skip("claude and codex are not installed")
    for name in (
        "DISABLE_TELEMETRY",
        "DISABLE_AUTOUPDATER",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    ):
        monkeypatch.setenv(name, "1")
    user[".claude.json"] = "{}"
    cli("setup", "--no-vault", "--record", "--client", "claude-code,codex")

    def ask(*command):
        return subprocess.run(
            command, capture_output=True, text=True, timeout=60, check=True
        ).stdout

    (server,) = json.loads(ask("codex", "mcp", "list", "--json"))
    assert (server["name"], server["transport"]["args"][-1]) == ("openbrain", "brief")
    assert f"OPENBRAIN_HOME={os.environ['OPENBRAIN_HOME']}" in ask(
        "claude", "mcp", "get", "openbrain"
    )


@given(
    st.sampled_from(
        [
            "{}",
            '{"a": {"b": 1}}',
            '{\n  "a": {}, // one\n  "z": [1,],\n}',
            '{"z": "//", /* c */ "a": null}',
        ]
    ),
    st.lists(st.sampled_from("abc"), min_size=1, max_size=2),
    st.sampled_from([1, 'é"', {"k": [1]}]),
)
def test_a_json_edit_changes_one_value_and_keeps_comments(text, path, value):
    changed = jsonc.with_value(text, path, value)
    found = jsonc.loads(changed)
    assert (found[path[0]] if len(path) == 1 else found[path[0]][path[1]]) == value
    for result in (changed, jsonc.without(changed, path), jsonc.without(changed, ["z"])):
        assert all(comment in result for comment in ("// one", "/* c */") if comment in text)
    assert jsonc.loads(jsonc.without(changed, ["z"])) == {
        k: v for k, v in found.items() if k != "z"
    }


def test_a_new_toml_table_swallows_no_dotted_key(tmp_path):
    text = 'mcp_servers.a.command = "a"\nsandbox_mode = "read-only"\n'
    config = ConfigFile(tmp_path / "config.toml", text.encode())
    config.set(("mcp_servers", "b"), {"command": "b", "env": {"K": "v"}})
    assert tomllib.loads(config.data.decode())["sandbox_mode"] == "read-only"
    config.set(("mcp_servers", "b"), None)
    assert tomllib.loads(config.data.decode()) == tomllib.loads(text)


@pytest.fixture
def agents(user, vault, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_VAULT", str(vault.root))
    return vault


@pytest.mark.slow
def test_profiles_merge_three_ways_and_a_pulled_hook_waits(cli, user, agents):
    user[".claude/CLAUDE.md"], user[".claude/hooks/done.sh"] = "Be brief", "echo one"
    cli("agents", "save", "claude")
    cli("agents", "save", "claude", "hooks/done.sh", "-s", "model", "-s", "hooks.Stop")
    assert (
        user.root / ".claude/CLAUDE.md"
    ).readlink() == agents.root / "agents/claude/instructions.md"

    pulled = {"model": "haiku", "theme": "dark", "permissions": {"allow": ["Read"]}}
    agents["agents/claude/settings.json"] = json.dumps(pulled)
    agents["agents/claude/files/hooks/done.sh"] = "echo two"
    agents["agents/codex/config.toml"] = '[tui]\ntheme = "dark"\n'
    user[".claude/settings.json"] = json.dumps(
        {"model": "mine", "hooks": {"Stop": [THEIR_HOOK]}, "permissions": {"allow": ["Bash"]}}
    )
    assert {"planned", "conflict"} <= set(outcomes(cli("agents", "status")).values())
    assert user[".claude/hooks/done.sh"] == "echo one"

    assert cli.run("agents", "install").returncode == 1
    assert json.loads(user[".claude/settings.json"]) == {
        "model": "mine",
        "theme": "dark",
        "hooks": {},
        "permissions": {"allow": ["Bash", "Read"]},
    }
    assert (user[".claude/hooks/done.sh"], "# keep" in user[".codex/config.toml"]) == (
        "echo two",
        True,
    )
    cli("agents", "install", "--replace")
    assert json.loads(user[".claude/settings.json"])["model"] == "haiku"


@pytest.mark.slow
def test_a_profile_takes_no_secret(cli, user, agents):
    user[".claude/notes.md"], user[".claude/.credentials.json"] = f"key {TOKEN}", "{}"
    user[".claude/settings.json"] = json.dumps({"env": {"MY_API_KEY": "abc123def456"}})
    for arguments in (["notes.md"], [".credentials.json"], ["settings.json"], ["-s", "env"]):
        assert cli.run("agents", "save", "claude", *arguments).returncode == 1
    assert agents.snapshot() == {}


@pytest.mark.slow
def test_one_skill_is_rendered_for_each_agent(cli, agents):
    agents["agents/skills/ship/SKILL.md"] = (
        "---\nname: ship\nagents: [claude, codex]\ninvocation: explicit\n---\n"
        "{{agent}} runs {{/test}}\n<!-- only: codex -->\nAsk first\n<!-- /only -->\n"
    )
    assert cli.run("agents", "render", "--check").returncode == 1
    cli("agents", "render")
    assert (
        agents["agents/claude/skills/ship/SKILL.md"]
        == "---\nname: ship\ndisable-model-invocation: true\n---\nclaude runs /test\n"
    )
    assert agents["agents/codex/skills/ship/SKILL.md"].endswith("codex runs $test\nAsk first\n")
    assert "agents/codex/skills/ship/agents/openai.yaml" in agents
    agents["agents/claude/skills/ship/SKILL.md"] = "By hand"
    assert "edited by hand" in cli.run("agents", "render").stderr


class Killed(BaseException):
    pass


@pytest.mark.slow
def test_a_setup_that_is_killed_and_repeated_ends_complete(command, user, tmp_path, monkeypatch):
    monkeypatch.setattr("openbrain.doors.setup.wizard._call_over_mcp", lambda launch: "")
    home, rename = Path(os.environ["OPENBRAIN_HOME"]), os.replace
    line = "setup --client claude-code --no-past"

    def outcome_if_killed_at(step):
        """Every file appears by a rename, so these are all the states that a kill can leave."""
        shutil.rmtree(user.root)
        shutil.rmtree(home, ignore_errors=True)
        user[".claude.json"], left = "{}", iter(range(step))

        def renamed(*paths):
            if next(left, None) is None:
                raise Killed
            rename(*paths)

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(os, "replace", renamed)
            patch.setattr("openbrain.markdown.edits.Edits.roll_back", lambda self: None)
            command(line)
        command(line)
        return user.snapshot(), next(left, None) is not None

    whole, _ = outcome_if_killed_at(1000)
    assert "SessionStart" in user[".claude/settings.json"]
    for step in range(1000):
        files, has_finished = outcome_if_killed_at(step)
        assert files == whole, step
        if has_finished:
            break
