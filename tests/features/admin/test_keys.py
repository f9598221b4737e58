import os
import sys
from zipfile import ZipFile

import mcp
import pytest

from openbrain import Brain

KEY = "plain-words-that-no-mask-would-catch"


@pytest.fixture
def keyed(endpoint, configure, monkeypatch):
    """An embedding endpoint that was configured by hand, with its key in this shell."""
    endpoint.key = KEY
    monkeypatch.setenv("MY_KEY", KEY)
    configure(
        f"[embedding]\nprovider = 'openai'\nmodel = 'letters'\nurl = '{endpoint.url}'\n"
        "api_key_variable = 'MY_KEY'\n[search]\nrerank = false"
    )
    return endpoint


def findings(brain):
    return [each.message for each in brain.doctor(rule="api-key").findings]


@pytest.mark.slow
@pytest.mark.anyio
async def test_a_server_that_starts_without_the_shell_has_the_key(keyed, cli, home, tmp_path):
    report = cli("setup", "--no-vault", "--client", "codex")
    assert any("Saved the key MY_KEY" in each for each in report["notices"])
    assert KEY not in (tmp_path / ".codex" / "config.toml").read_text()
    passed_on = ("HOME", "PYTHONPATH", "OPENBRAIN_HOME", "OPENBRAIN_MODELS")
    server = mcp.StdioServerParameters(
        command=sys.executable,
        args=["-m", "openbrain", "mcp"],
        env={name: os.environ[name] for name in passed_on if name in os.environ},
    )
    async with mcp.Client(server) as client:
        reply = await client.call_tool("capture", {"text": "The dog needs his shot"})
    assert reply.structured_content["pending_vectors"] == 0
    assert {each["key"] for each in keyed.requests} == {f"Bearer {KEY}"}


def test_the_key_is_in_one_private_file_and_nowhere_else(keyed, home, tmp_path, monkeypatch):
    with Brain.open(home) as brain:
        chosen = brain.models_use("m", provider="openai", url=keyed.url, api_key_variable="MY_KEY")
        assert "Saved the key MY_KEY" in chosen.notices[0]
        monkeypatch.delenv("MY_KEY")
        assert brain.capture("abc").pending_vectors == 0
        keyed.key = "another"
        replies = [chosen, brain.capture("def"), brain.doctor(), brain.jobs(), brain.status()]
        assert "401" in replies[1].notices[0]
        brain.export(tmp_path / "export.jsonl")
        brain.backup(tmp_path / "backup")
    assert KEY not in str(replies)
    with ZipFile(tmp_path / "backup") as backup:
        backup.extractall(tmp_path / "unpacked")
    holders = [e for e in tmp_path.rglob("*") if e.is_file() and KEY.encode() in e.read_bytes()]
    assert holders == [home / "keys.toml"]
    assert holders[0].stat().st_mode & 0o777 == 0o600


def test_the_doctor_tells_which_key_the_assistants_get(keyed, home, monkeypatch):
    file = home / "keys.toml"
    with Brain.open(home) as brain:
        (message,) = findings(brain)
        assert "only in this shell" in message
        assert "`brain doctor --fix --rule api-key`" in message
        assert brain.doctor(fix=True, rule="api-key").fixed == 1

        monkeypatch.setenv("MY_KEY", "newer")
        keyed.key = "newer"
        assert brain.capture("The environment wins").pending_vectors == 0
        assert "differs from the saved one" in findings(brain)[0]
        brain.doctor(fix=True)
        assert KEY in file.read_text()
        assert "Replaced the key" in brain.doctor(fix=True, rule="api-key").notices[0]

        monkeypatch.delenv("MY_KEY")
        assert brain.capture("The saved one serves").pending_vectors == 0
        assert findings(brain) == []
        file.chmod(0o644)
        assert "Other users may read" in findings(brain)[0]
        file.unlink()
        assert "neither set nor saved" in findings(brain)[0]


@pytest.mark.parametrize(
    ("written", "advice"),
    [(f"MY_KEY = {KEY}", "Write each line as"), (f'MY_KEY = "{KEY}\\nmore"', "Copy it again")],
)
def test_a_spoiled_key_loses_no_capture_and_is_not_shown(keyed, home, monkeypatch, written, advice):
    monkeypatch.delenv("MY_KEY")
    (home / "keys.toml").write_text(written)
    with Brain.open(home) as brain:
        saved, health = brain.capture("abc"), brain.doctor()
    assert (saved.pending_vectors, advice in saved.notices[0], advice in str(health)) == (
        1,
        True,
        True,
    )
    assert KEY not in f"{saved} {health}"


def test_a_remote_admin_can_neither_save_nor_see_a_key(server, endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    server.configure(f"[llm]\nmodel = 'm'\nurl = '{endpoint.url}'\napi_key_variable = 'MY_KEY'")
    token = server.token(role="admin")
    health = server.post(token, "doctor", fix=True, rule="api-key")
    assert health.json()["findings"] == []
    chosen = server.post(
        token, "models_llm", model="m", url=endpoint.url, api_key_variable="MY_KEY"
    )
    assert (chosen.status_code, endpoint.requests) == (404, [])
    assert not (server.brain.runtime.home / "keys.toml").exists()
