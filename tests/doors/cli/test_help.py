"""The lists of commands, and what a command line has to import."""

import re
import subprocess
import sys

import pytest
from typer.main import get_command

from openbrain.doors.cli.app import build, run


@pytest.fixture
def printed(capsys):
    def output(line):
        with pytest.raises(SystemExit) as ended:
            run(line.split())
        assert ended.value.code == 0
        return capsys.readouterr().out

    return output


def test_the_help_fits_a_screen_and_starts_with_the_everyday_commands(printed):
    lines = printed("--help").splitlines()
    assert len(lines) <= 70
    assert max(map(len, lines)) <= 80
    assert not [each for each in lines if each.startswith("   ")], "a line had to be wrapped"
    first_group = printed("--help").split("\n\n")[2]
    assert re.findall(r"^  (\S+)", first_group, re.MULTILINE)[:3] == ["capture", "search", "ask"]
    assert "brain setup" in lines[2]
    assert "brain help --all" in lines[-1]
    assert printed("help") == printed("-h")


def test_the_full_help_names_every_command(printed):
    text = " ".join(printed("help --all").split())
    for word, command in get_command(build()).commands.items():
        for name in [word, *(f"{word} {verb}" for verb in getattr(command, "commands", ()))]:
            is_listed = re.search(rf" {name} [A-Z]|Also: [a-z, -]*\b{name}[,.]", text)
            assert is_listed or name == "help", name


def test_help_explains_one_command(printed):
    assert printed("help task add") == printed("task add --help")
    assert "--due" in printed("help task add")


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "openbrain", *arguments]
    done = subprocess.run(command, input="", capture_output=True, text=True, check=True)
    return set(re.findall(r"\| +openbrain\.(\S+)", done.stderr))


def test_other_systems_names_are_entered_only_when_they_are_named(no_models):
    assert not imported_by("search", "kiln", "-n", "3") & {"doors.compat", "features.catalogue"}
    assert "doors.compat" not in imported_by("task", "add", "Fire it", "--due", "friday")
    assert "doors.compat" in imported_by("search", "kiln", "--lexical")


def test_the_default_tools_need_no_other_systems_names():
    code = (
        "import sys; from openbrain.doors.mcp import server, tools;"
        "assert tools.offered('all', tools.McpSettings());"
        "print('openbrain.doors.compat' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
