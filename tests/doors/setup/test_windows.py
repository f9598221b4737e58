"""What set-up writes on Windows, run here by the real PowerShell and with no shell at all."""

import json
import shutil
import subprocess
import sys

import pytest

from openbrain import Brain
from support.folder import Folder
from support.helpers import set_up_as_on_windows

pytestmark = pytest.mark.usefixtures("no_models")

PRIVATE = "Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json"
USUAL = "Roaming/Claude/claude_desktop_config.json"


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("APPDATA", str(tmp_path / "Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "Local"))
    return Folder(tmp_path)


@pytest.mark.parametrize(
    ("present", "read"),
    [
        ([USUAL], USUAL),
        (["Local/Packages/Claude_pzs8sxrjxfjjc/Settings/settings.dat"], PRIVATE),
        ([PRIVATE, USUAL], PRIVATE),
        (["Local/Packages/Claude_pzs8sxrjxfjjc/Settings/settings.dat", USUAL], USUAL),
    ],
)
def test_claude_desktop_gets_the_file_that_it_reads(user, home, present, read):
    for path in present:
        user[path] = "{}"
    set_up_as_on_windows(home, [sys.executable, "-m", "openbrain"], "claude-desktop")
    assert [e for e in (PRIVATE, USUAL) if e in user and "openbrain" in user[e]] == [read]


def test_claude_code_gets_the_exec_form_in_place_of_a_line_that_git_bash_cannot_run(user, home):
    program = r"C:\Users\Ann\.local\bin\brain.exe"
    old = {"type": "command", "command": rf"{program} hook claude --home C:\brain"}
    user[".claude/settings.json"] = json.dumps({"hooks": {"SessionStart": [{"hooks": [old]}]}})
    for _ in range(2):
        set_up_as_on_windows(home, [program], "claude-code")
    hooks = json.loads(user[".claude/settings.json"])["hooks"]
    arguments = ["hook", "claude", f"OPENBRAIN_HOME={home}"]
    new = {"type": "command", "command": program, "args": arguments, "timeout": 10}
    assert hooks["SessionStart"] == [{"hooks": [new]}]
    assert "PowerShell" in hooks["PostToolUse"][0]["matcher"].split("|")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
@pytest.mark.parametrize("name", ["Ann", "Ann O’Neil's $HOME (work) & co"])
def test_powershell_runs_the_other_clients_hooks(user, name, monkeypatch):
    home, program = user.root / name / "home", user.root / name / "brain.exe"
    user[program] = f'#!/bin/sh\nexec "{sys.executable}" -m openbrain "$@"\n'
    program.chmod(0o700)
    with Brain.open(home) as brain:
        brain.capture("Invoices are numbered by year", kind="decision")
    for switch in ("POWERSHELL_TELEMETRY_OPTOUT", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"):
        monkeypatch.setenv(switch, "1")
    for client, file in (("codex", ".codex/hooks.json"), ("gemini", ".gemini/settings.json")):
        set_up_as_on_windows(home, [str(program)], client)
        command = json.loads(user[file])["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        done = subprocess.run(
            ["pwsh", "-NoProfile", "-NonInteractive", "-Command", command],
            input=b'{"hook_event_name": "SessionStart"}',
            capture_output=True,
            timeout=60,
        )
        assert b"Invoices are numbered by year" in done.stdout, done.stderr
