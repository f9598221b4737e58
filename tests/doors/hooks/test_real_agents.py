"""The real Claude Code, Codex and Gemini CLI, each talking to a stand-in for its model."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from support.fake_model_api import Call, FakeModelApi
from support.folder import Folder
from support.helpers import repository, set_up_as_on_windows
from support.places import ROOT

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not all(map(shutil.which, ("claude", "codex", "gemini"))),
        reason="claude, codex and gemini are not installed",
    ),
]

CODEX_CONFIG = """check_for_update_on_startup = false
model_provider = "fake"
[analytics]
enabled = false
[model_providers.fake]
name = "fake"
base_url = "{url}/v1"
wire_api = "responses"
"""
GEMINI_CONFIG = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-flash"},
}
COMMANDS = {
    "claude": ("--allowedTools", "Write,Bash", "-p"),
    "codex": ("exec", "--sandbox", "workspace-write"),
    "gemini": ("--approval-mode", "auto_edit", "-p"),
}


@pytest.fixture
def user(tmp_path):
    return Folder(tmp_path)


@pytest.fixture
def api(no_models, user, monkeypatch):
    with FakeModelApi() as fake:
        addresses = ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "HTTP_PROXY", "HTTPS_PROXY")
        switches = ("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        environment = (
            dict.fromkeys((*addresses, "http_proxy", "https_proxy"), fake.url)
            | dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")
            | dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "fake")
            | dict.fromkeys((*switches, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"), "1")
        )
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        user[".claude.json"] = "{}"
        user[".codex/config.toml"] = CODEX_CONFIG.format(url=fake.url)
        user[".gemini/settings.json"] = json.dumps(GEMINI_CONFIG)
        yield fake


def run(*command, cwd=None):
    done = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stdout + done.stderr


def work(api, client, folder, prompt, *script):
    """Run a session, and return the first request that it sent to its model."""
    api.script, api.requests = list(script), []
    run(client, *COMMANDS[client], prompt, cwd=folder)
    assert not api.script
    return json.dumps(api.requests[0])


def trust_codex_hooks(user):
    """Write what Codex writes when its user trusts the hooks under /hooks."""
    asked = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "t", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(user.root)]}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["codex", "app-server"], text=True, **pipes) as server:
        server.stdin.write("".join(json.dumps(each) + "\n" for each in asked))
        server.stdin.flush()
        answer = next(e for e in map(json.loads, server.stdout) if e.get("id") == 2)
    for each in answer["result"]["data"][0]["hooks"]:
        user[".codex/config.toml"] += (
            f'\n[hooks.state."{each["key"]}"]\ntrusted_hash = "{each["currentHash"]}"\n'
        )


def test_work_in_one_agent_is_known_at_the_start_of_the_next(api, cli, user):
    shop, blog = (repository(user.root / name, f"acme/{name}") for name in ("shop", "blog"))
    cli("setup", "--no-vault", "--record", "--client", "claude-code,codex,gemini")
    trust_codex_hooks(user)
    user[".gemini/trustedFolders.json"] = json.dumps({str(shop): "TRUST_FOLDER"})

    run("git", "switch", "-c", "tax-cache", cwd=shop)
    write = Call("Write", {"file_path": str(shop / "rates.py"), "content": "RATE = 19\n"})
    work(api, "claude", shop, "Cache the tax rates", write, "test_rounding still fails.")

    run("git", "switch", "-c", "invoice-totals", cwd=shop)
    patch = json.dumps("*** Begin Patch\n*** Add File: totals.py\n+x = 1\n*** End Patch")
    script = Call("exec", f"await tools.apply_patch({patch})"), "Refunds are not covered yet."
    request = work(api, "codex", shop, "Add up the invoice lines", *script)
    assert all(each in request for each in ("tax-cache", "rates.py", "test_rounding still fails"))

    run("git", "switch", "-c", "dark-theme", cwd=shop)
    write = Call("write_file", {"file_path": str(shop / "theme.css"), "content": "a {}\n"})
    request = work(api, "gemini", shop, "Make the pages dark", write, "The header is still light.")
    assert "Refunds are not covered" in request

    # Claude Code tells its model of the branch and the changed files, so none may be left.
    run("git", "clean", "-f", cwd=shop)
    run("git", "switch", "-c", "next", cwd=shop)
    request = work(api, "claude", shop, "What now?")
    of_others = ("invoice-totals", "totals.py", "dark-theme", "theme.css", "header is still light")
    assert [each for each in of_others if each not in request] == []
    for client in ("claude", "codex"):
        request = work(api, client, blog, "What now?")
        assert [each for each in (*of_others, "rates.py") if each in request] == []


def test_the_plugin_is_valid_and_records_with_no_setup(api, user, monkeypatch):
    for folder in (ROOT, ROOT / "clients/claude-plugin"):
        run("claude", "plugin", "validate", "--strict", folder)
    run("claude", "plugin", "marketplace", "add", ROOT)
    run("claude", "plugin", "install", "open-brain@open-brain")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    shop = repository(user.root / "shop", "acme/shop")
    work(api, "claude", shop, "Cache the tax rates", "test_rounding still fails.")
    request = work(api, "claude", shop, "What now?")
    assert ("test_rounding still fails" in request, "open-brain:tidy" in request) == (True, True)


def test_claude_code_runs_the_exec_form_and_its_shell_is_no_person(api, cli, user):
    home = user.root / "Ann's $HOME"
    set_up_as_on_windows(home, [sys.executable, "-m", "openbrain"], "claude-code")
    shop = repository(user.root / "shop", "acme/shop")
    approve = Call("Bash", {"command": f"{sys.executable} -m openbrain rules approve 1"})
    work(api, "claude", shop, "Cache the tax rates", approve, "test_rounding still fails.")
    assert "for a person" in json.dumps(api.requests[-1])
    assert "test_rounding still fails" in work(api, "claude", shop, "What now?")
    assert home.is_dir()
