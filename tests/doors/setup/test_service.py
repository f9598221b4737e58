"""`brain service`, against scripts that stand in for systemctl and launchctl."""

import json
import os
import plistlib
import subprocess
import sys
from types import SimpleNamespace
from unittest import mock

import pytest

from openbrain import Brain
from openbrain.base.errors import InvalidInputError, SettingsError
from openbrain.doors.cli.app import build, run
from openbrain.doors.setup import program, service
from openbrain.features.access.authentication import authenticate
from openbrain.features.access.tokens import first_token

# The files `away`, `refusing` and `crashing` make it misbehave.
FAKE_MANAGER = """#!/bin/sh
cd "${0%/*}"
echo "$*" >> calls
[ -e away ] && { echo "Failed to connect to bus" >&2; exit 1; }
read -r state < state
case "$*" in
  *restart*|bootstrap*)
    [ -e refusing ] && { echo "Unit is masked" >&2; exit 1; }
    [ "$1" = bootstrap ] && [ "$state" != unloaded ] && exit 5
    if [ -e crashing ]; then echo waiting; else echo running; fi > state ;;
  *disable*|bootout*) echo unloaded > state ;;
  *is-active*) [ "$state" = running ] ;;
  print*openbrain*) [ "$state" != unloaded ] && echo "state = $state" ;;
esac
"""

on_both = pytest.mark.parametrize("platform", ["linux", "darwin"])
on_launchd = pytest.mark.parametrize("platform", ["darwin"])


@pytest.fixture
def platform():
    return "linux"


@pytest.fixture(autouse=True)
def fake(platform, tmp_path, monkeypatch, no_models):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("systemctl", "launchctl"):
        (folder / name).write_text(FAKE_MANAGER)
        (folder / name).chmod(0o755)
    (folder / "state").write_text("unloaded\n")
    monkeypatch.setenv("PATH", str(folder))  # The real ones are out of reach.
    monkeypatch.setattr(service, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(service, "_SETTLE_SECONDS", 0)
    return folder


@pytest.fixture
def command(capsys):
    app = build("service")

    def call(*arguments, status=0):
        with mock.patch.dict(os.environ), pytest.raises(SystemExit) as ended:
            app(["service", *arguments, "--json"])
        assert bool(ended.value.code) == bool(status), ended.value.code
        return json.loads(capsys.readouterr().out)

    return call


def outcomes(report):
    return {step["name"]: step["outcome"] for step in report["steps"]}


def starts(fake):
    calls = (fake / "calls").read_text()
    return calls.count("restart") + calls.count("bootstrap")


@on_both
def test_it_is_installed_once_restarted_on_a_change_and_removed(command, fake, home):
    assert command("status")["state"] == "not installed"
    first = command("install", "--port", "9000")
    with Brain.open(home) as brain:
        assert authenticate(brain.runtime, first["token"], "token").role == "admin"
        assert first_token(brain.runtime) is None  # The server has none left to log.
    assert command("status")["state"] == "running"

    again = command("install", "--port", "9000")
    assert (set(outcomes(again).values()), again["token"], starts(fake)) == ({"kept"}, None, 1)
    command("install", "--port", "9001")
    file = service.manager_for("serve", home).file
    assert starts(fake) == 2
    assert "--port=9001" in file.read_text()

    assert outcomes(command("uninstall", "--dry-run")) == {"service": "planned"}
    assert outcomes(command("uninstall")) == {"service": "done"}
    assert (fake / "state").read_text() == "unloaded\n"
    assert not file.exists()
    assert not list(home.glob("*.env"))
    assert outcomes(command("uninstall")) == {"service": "skipped"}


def test_a_dry_run_shows_the_unit_and_touches_nothing(command, tmp_path):
    before = set(tmp_path.rglob("*"))
    report = command("install", "--host", "::", "--dry-run")
    assert '"serve" "--host=::"\n' in report["definition"]
    assert "Restart=on-failure" in report["definition"]
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("path", "written"),
    [
        ("/a b/50%/$x/brain", '"/a b/50%%/$x/brain"'),
        ("/o'hara/${x}\\/brain", r'''"/usr/bin/env" "/o'hara/$${x}\\/brain"'''),
    ],
)
def test_systemd_takes_paths_literally(path, written, tmp_path):
    unit = service.Systemd("nats", tmp_path / '%h "$x" [1]').definition([path, "nats"]).decode()
    assert f'ExecStart={written} "nats"\n' in unit
    assert f'Environment="OPENBRAIN_HOME={tmp_path}/%%h \\"$x\\" [1]"\n' in unit
    assert f'EnvironmentFile={tmp_path}/%%h "$x" \\[1]/service-nats.env\n' in unit


@on_launchd
def test_secrets_reach_the_program_through_a_private_file(command, tmp_path, monkeypatch):
    home, secret = tmp_path / "my $HOME 100%", "it's $ecret #1 `id` \\"
    home.mkdir()
    (home / "config.toml").write_text("[llm]\nmodel = 'm'\napi_key_variable = 'LLM_KEY'")
    echo = (
        "import os; print(*map(os.environ.get, ('SLACK_BOT_TOKEN', 'OPENBRAIN_HOME', 'LLM_KEY')))"
    )
    monkeypatch.setattr(program, "own_command", lambda: [sys.executable, "-c", echo])
    monkeypatch.setenv("OPENBRAIN_HOME", str(home))
    with mock.patch.dict(os.environ, SLACK_BOT_TOKEN=secret, LLM_KEY="of the model"):
        assert "$ecret" not in json.dumps(command("install", "slack"))
    assert outcomes(command("install", "slack"))["variables"] == "kept"  # From a bare shell.

    manager = service.manager_for("slack", home)
    assert "$ecret" not in manager.file.read_text()
    assert manager.variables_file.stat().st_mode & 0o777 == 0o600
    agent = plistlib.loads(manager.file.read_bytes())
    seen = subprocess.check_output(agent["ProgramArguments"], env=agent["EnvironmentVariables"])
    assert seen.decode() == f"{secret} {home} None\n"
    assert (home / "keys.toml").read_text() == 'LLM_KEY = "of the model"\n'  # Its only copy.


def test_a_throwaway_program_is_replaced_by_a_lasting_one(command, home, monkeypatch):
    monkeypatch.setattr(program, "is_throwaway", lambda: True)
    monkeypatch.setattr(program, "install_durably", lambda _: ["/lasting/brain"])
    assert command("install", "nats")["token"] is None
    assert 'ExecStart="/lasting/brain" "nats"' in service.Systemd("nats", home).file.read_text()


@on_both
def test_a_program_that_stops_at_once_is_a_failure(command, fake):
    (fake / "crashing").touch()
    report, status = command("install", "slack", status=1), command("status", "slack")
    assert status["state"] == "stopped"
    assert status["log"] in report["steps"][-1]["detail"]


def test_the_first_token_is_shown_even_if_the_start_is_refused(fake, capsys):
    (fake / "refusing").touch()
    with pytest.raises(SystemExit, match="Unit is masked"):
        run(["service", "install"])
    assert "not shown again:\nobr_" in capsys.readouterr().out


@on_both
def test_without_a_manager_nothing_is_written(command, fake, home):
    (fake / "away").touch()
    with pytest.raises(SettingsError, match=r"No service manager.*connect to bus.*brain serve"):
        command("install")
    for script in fake.glob("*ctl"):
        script.unlink()
    with pytest.raises(SettingsError, match=r"No service manager.*No such file"):
        command("install")
    assert not home.exists()
    assert not service.manager_for("serve", home).file.exists()


@pytest.mark.parametrize("platform", ["win32"])
def test_another_platform_is_told_what_to_do(command):
    with pytest.raises(SettingsError, match="need systemd or launchd"):
        command("install")


def test_bad_input_is_named(command, home, monkeypatch):
    with pytest.raises(InvalidInputError, match="listens on no port"):
        command("install", "slack", "--port", "80")
    with pytest.raises(InvalidInputError, match="not an address"):
        command("install", "--host", "http://here/")
    home.mkdir()
    (home / "service-serve.env").write_text("KEY='unclosed")
    with pytest.raises(SettingsError, match="Write each line as"):
        command("install")
    monkeypatch.setenv("OPENBRAIN_HOME", f"{home}\nmore")
    with pytest.raises(InvalidInputError, match="plainer name"):
        command("install")
