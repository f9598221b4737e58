"""The habits of Windows and macOS, as far as Linux can act them out."""

import json
import subprocess
import sys
from types import SimpleNamespace
from unicodedata import normalize

import pytest

from openbrain import Brain, ConflictError, InvalidInputError
from openbrain.markdown import scan
from openbrain.markdown.file_names import file_name
from support.helpers import call, claude_turn, mcp_process, texts

pytestmark = pytest.mark.usefixtures("no_models")

TEXT = "Zoë pays 5 € in 東京 ☕"
CAFE, DECOMPOSED = "Café", normalize("NFD", "Café")

# Our modules take this for Windows. Libraries that ask for the platform are imported first.
AS_ON_WINDOWS = """
import os, sys, types
import subprocess
if "mcp" in sys.argv:
    import mcp.server.stdio
sys.modules.update(fcntl=None, inotify_simple=None)
from openbrain.base import paths
from openbrain.markdown import edits
from openbrain.markdown import watch
for module in (paths, edits, watch):
    module.sys = types.SimpleNamespace(**vars(sys) | {"platform": "win32"})
del os.symlink, os.getuid
from openbrain.doors.cli import main
main()
"""


@pytest.fixture
def local(home, vault, clock):
    with Brain.open(home, vault=vault.root, clock=clock) as brain:
        yield brain


@pytest.fixture
def windows(monkeypatch):
    """Runs a command with a narrow code page on its streams, and ASCII as the files' default."""
    for name, value in (("LC_ALL", "C"), ("PYTHONUTF8", "0"), ("PYTHONCOERCECLOCALE", "0")):
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PYTHONIOENCODING", "cp850")

    def run(*arguments, stdin=b"", fails=False):
        command = [sys.executable, "-c", AS_ON_WINDOWS, *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=120)
        assert done.returncode == fails, done.stderr
        assert b"Traceback" not in done.stderr
        return done.stderr if fails else done.stdout

    return run


@pytest.mark.slow
def test_the_command_line_on_a_code_page(windows, vault):
    vault["Old.md"] = "- [ ] Call Zoë\r\n".encode("cp1252")
    windows("import", "-", stdin=f"{TEXT}\r\n".encode("utf-16"))
    windows("note", "append", "Old", "-", "--vault", vault.root, stdin="Olé".encode("cp1252"))
    assert (vault.root / "Old.md").read_bytes() == "- [ ] Call Zoë\r\n\r\nOlé\r\n".encode("cp1252")
    found = json.loads(windows("search", "pays", "--json"))["results"]
    assert [each["text"] for each in found] == [TEXT]
    assert "Zoë pays 5 ? in ?? ?" in windows("search", "pays").decode("cp850")
    complaint = windows("import", "-", stdin="text,date\nx,東ë\n".encode(), fails=True)
    assert "Cannot read '?ë' as a date" in complaint.decode("cp850")


@pytest.mark.slow
@pytest.mark.anyio
async def test_mcp_and_the_hooks_ignore_the_code_page(windows, tmp_path):
    (transcript := tmp_path / "t.jsonl").write_text(claude_turn("user", f"Said: {TEXT}"))
    event = {"session_id": "s1", "transcript_path": str(transcript), "hook_event_name": "Stop"}
    hook = [sys.executable, "-m", "openbrain", "hook", "claude"]
    subprocess.run(hook, input=json.dumps(event).encode("utf-16"), check=True)
    async with mcp_process(code=AS_ON_WINDOWS) as client:
        await call(client, "capture", text=TEXT, kind="decision")
        found = await call(client, "search", query="東京", within="all")
    assert {each["text"] for each in found["results"]} == {TEXT, f"Said: {TEXT}"}
    start = json.dumps(event | {"hook_event_name": "SessionStart"}).encode()
    said = subprocess.run(hook, input=start, capture_output=True, check=True).stdout
    assert TEXT in json.loads(said)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("CON", "CON note"),
        ("nul.tar.gz", "nul note.tar.gz"),
        ("com¹", "com¹ note"),
        ("aux...", "aux note"),
        ("Conference", "Conference"),
        ('Why? "Because": a/b. ', "Why Because a b"),
        (DECOMPOSED, CAFE),
    ],
)
def test_a_file_gets_a_name_that_every_system_takes(title, name):
    assert file_name(title) == name


@pytest.mark.parametrize("folder", ["aux", "a/NUL.d", "Acme Inc.", "Q1: plans", "why?/b"])
def test_no_folder_is_made_that_windows_cannot_hold(local, vault, folder):
    with pytest.raises(InvalidInputError, match="Windows cannot hold"):
        local.note_create("Plan", folder=folder)
    vault[f"{folder}/Mine.md"] = "Made by hand"
    assert local.note_create("Plan", folder=folder).path == f"{folder}/Plan.md"


def test_no_new_name_differs_from_another_only_in_case_or_composition(local, vault):
    vault[f"Work/{DECOMPOSED}.md"] = "Espresso"
    for title in (CAFE, CAFE.upper()):
        with pytest.raises(ConflictError, match="exists already"):
            local.note_create(title, folder="work")
    assert local.note_create("Plan", folder="WORK").path == "Work/Plan.md"
    paths = [local.capture(text).path for text in ("buy clay", "Buy clay", "BUY CLAY")]
    assert len({path.casefold() for path in paths}) == 3


def test_decomposed_accents_meet_composed_ones(home, vault):
    config = {"folders": {"archive": "Passé"}, "ignore": ["Privé\\**"]}
    vault["brain.config.json"] = json.dumps(config)
    vault[f"{DECOMPOSED}.md"] = normalize("NFD", "## Thé\n\nGreen\n")
    vault["Menu.md"] = f"[[{CAFE}]] and [it](Caf%C3%A9.md)\n"
    vault[normalize("NFD", "Passé/Old.md")] = vault[normalize("NFD", "Privé/Diary.md")] = "Words"
    with Brain.open(home, vault=vault.root) as brain:
        assert texts(brain.browse(status="archived")) == ["Words"]
        assert "Words" not in texts(brain.browse())
        brain.note_append(CAFE, "Black", heading="Thé")
        brain.note_move(CAFE, "Bar")
    assert vault["Bar.md"].endswith(normalize("NFD", "## Thé\n\nGreen\n\nBlack\n"))
    assert vault["Menu.md"] == "[[Bar]] and [it](Bar.md)\n"


def test_a_note_is_read_and_edited_in_every_encoding(local, vault):
    source = "---\r\ntags: [été]\r\n---\r\n- [ ] Call Zoë\r\n"
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"):
        vault[f"{encoding}.md"] = source.encode(encoding)
        local.note_append(encoding, "- Olé")
        assert local.fetch(encoding).tags == ["été"]
        assert vault.snapshot()[f"{encoding}.md"] == f"{source}- Olé\r\n".encode(encoding)
    assert [each.text for each in local.task_list().tasks] == ["Call Zoë"] * 5


def test_an_old_file_that_was_just_edited_on_windows_is_read_again(monkeypatch):
    monkeypatch.setattr(scan, "time", SimpleNamespace(time_ns=lambda: 10**18 + 1000))
    assert not scan.has_reliable_stamp(SimpleNamespace(st_ctime_ns=10**17, st_mtime_ns=10**18 + 1))
    assert scan.has_reliable_stamp(SimpleNamespace(st_ctime_ns=10**17, st_mtime_ns=10**17 + 1))
