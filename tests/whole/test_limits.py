"""What docs/limits.md states. Past a limit, the refusal comes before the memory runs out."""

import io
import json
import os
import subprocess
import sys
import zipfile

import pytest
import zstandard

from openbrain import Brain, InvalidInputError
from openbrain.domain import fields
from openbrain.formats import archives, chat_exports, json_rows, lines
from openbrain.formats.csv_rows import read_csv
from openbrain.markdown import scan
from support.helpers import claude_turn
from support.places import ROOT

pytestmark = pytest.mark.usefixtures("no_models")

MEGABYTE = 1_000_000
CAPPED = f"""
import json, resource, sys
from openbrain.doors.cli import main
resource.setrlimit(resource.RLIMIT_DATA, ({700 * MEGABYTE},) * 2)
for sys.argv[1:] in json.loads(sys.argv[1]):
    try:
        main()
    except SystemExit as ended:
        print(ended.code or "", end="\\0", flush=True)
"""


def capped(*commands, stdin=subprocess.DEVNULL):
    """What each command says. They share a process, as starting one takes most of the time."""
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, json.dumps(commands, default=str)],
        stdin=stdin,
        capture_output=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().split("\0")[:-1]


def huge(path, start):
    """Two gigabytes with no line break, which take no room on the disk."""
    path.write_text(start + "a" * 5000)
    os.truncate(path, 2000 * MEGABYTE)
    return path


def zipped(name, pieces, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive, archive.open(name, "w") as member:
        member.writelines(pieces)
    return packed.getvalue()


def nested(levels):
    return json.loads('{"a":' * levels + "1" + "}" * levels)


@pytest.fixture
def local(home):
    with Brain.open(home) as brain:
        yield brain


def test_the_page_states_the_limits_of_the_code():
    page = (ROOT / "docs" / "limits.md").read_text()
    limits = (
        *(fields.LONGEST_TEXT, fields.LONGEST_QUERY, fields.LONGEST_TITLE, fields.LONGEST_NAME),
        *(fields.MOST_NAMES, fields.LARGEST_OBJECT, fields.DEEPEST_OBJECT, scan.LARGEST_NOTE),
        *(lines.LONGEST_LINE, lines.LONGEST_JSON_LINE, json_rows.LARGEST_DOCUMENT),
        *(chat_exports.LARGEST_CONVERSATION, archives.MOST_EXPANSION, archives.ALWAYS_UNPACKED),
    )
    assert [each for each in limits if f" {each:,} " not in page] == []


@pytest.mark.parametrize(
    ("name", "make", "most", "message"),
    [
        ("text", lambda n: "a" * n, 1_000_000, "the most is 1,000,000"),
        ("title", lambda n: "a" * n, 500, "the most is 500"),
        ("tags", lambda n: [f"t{each}" for each in range(n)], 100, "at most 100"),
        ("metadata", nested, 20, "more than 20 deep"),
    ],
)
def test_a_field_is_taken_up_to_its_limit(local, name, make, most, message):
    assert not local.capture(**{"text": "Some words", name: make(most)}).duplicate
    with pytest.raises(InvalidInputError, match=message):
        local.capture(**{"text": "Other words", name: make(most + 1)})


def test_a_text_may_open_with_more_spaces_than_the_rules_read(local):
    assert local.fetch(local.capture(" " * 6000 + "Far right\nLeft").id).kind == "note"


def test_a_query_is_taken_up_to_its_limit(local):
    local.capture("Kiln")
    assert local.search("kiln " * 799 + "kilns").results
    with pytest.raises(InvalidInputError, match="the most is 4,000"):
        local.search("a" * 4001)


def test_a_file_full_of_stray_quotes_is_not_read_over_and_over():
    records = list(read_csv(io.StringIO("text,ref\n" + 'a","\n' * 1000)))
    assert len(records) < 20
    assert "up to line 1001" in records[-1].message


def test_a_list_full_of_broken_rows_is_given_up():
    records = list(json_rows.read_json(io.StringIO("[" + '{"text": oops},\n' * 1000)))
    assert len(records) == 101
    assert "the rest of the file was not read" in records[-1].message


def test_a_zip_that_cannot_be_unpacked_as_a_stream_is_refused(local, tmp_path):
    (path := tmp_path / "a.zip").write_bytes(zipped("a.json", [b"[]"], zipfile.ZIP_BZIP2))
    with pytest.raises(InvalidInputError, match="unusual method"):
        local.import_(path)


@pytest.mark.slow
def test_huge_input_is_refused(tmp_path):
    files = {
        "a.txt": ("", "more than 10,000,000 characters"),
        "a.csv": ("text,ref\n", "more than 10,000,000 characters"),
        "a.jsonl": ('{"text": "', "more than 100,000,000 characters"),
        "a.json": ('[{"text": "', "Save it as JSONL or CSV"),
        "conversations.json": ('[{"chat_messages": [{"text": "', "more than 200,000,000"),
    }
    imports = [("import", huge(tmp_path / name, start)) for name, (start, _) in files.items()]
    with (tmp_path / "a.txt").open("rb") as text:
        capture, *refusals = capped(("capture", "-"), *imports, stdin=text)
    assert "the most is 1,000,000" in capture
    for (_, message), refusal in zip(files.values(), refusals, strict=True):
        assert message in refusal


@pytest.mark.slow
def test_an_archive_that_expands_too_far_is_refused(tmp_path):
    padding = [b" " * MEGABYTE + b"\n"] * 110
    inner = zipped("conversations.json", padding)
    (tmp_path / "a.zip").write_bytes(zipped("inner.zip", [inner]))
    with zstandard.open(tmp_path / "a.jsonl.zst", "wb") as file:
        for piece in (claude_turn("user", "Hi").encode(), *padding):
            file.write(piece)
    for_zip, for_zstandard = capped(("import", "a.zip"), ("import", "a.jsonl.zst"))
    assert "more than 200 times its size" in for_zip
    assert "more than 200 times its size" in for_zstandard


@pytest.mark.slow
def test_a_huge_or_deep_row_or_note_costs_no_other(tmp_path, vault):
    (tmp_path / "a.jsonl").write_text('{"text": "Fine"}\n' + "[" * 5 * MEGABYTE)
    huge(vault.root / "Huge.md", "")
    vault["Deep.md"] = "---\na: " + "[" * 20_000 + "\n---\n" + "> - " * 5000 + "```\n\nKiln"
    search = ("search", "kiln", "--vault", vault.root, "--json")
    imported, found = map(json.loads, capped(("import", "a.jsonl", "--json"), search))
    assert (imported["imported"], imported["failed"]) == (1, 1)
    assert "nested too deeply" in imported["errors"][0]["message"]
    assert [each["path"] for each in found["results"]] == ["Deep.md"]
