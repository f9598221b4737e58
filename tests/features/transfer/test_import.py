import json
import zipfile
from datetime import timedelta, timezone

import pytest
import zstandard

from openbrain import Brain, InvalidInputError
from openbrain.base.errors import SettingsError
from openbrain.core.principal import Principal
from openbrain.domain.settings import load_settings
from openbrain.markdown.layout import Layout
from support.helpers import claude_turn, texts

CAFE = "Café at 5 €, “maybe”"
CSV = 'text,created_at,tags\n"Café at 5 €, “maybe”",2024-03-13,"a,b"\nSecond,2024-03-14,\n'
ROWS = [
    {"text": CAFE, "created_at": "2024-03-13", "tags": ["a", "b"]},
    {"text": "Second", "created_at": "2024-03-14"},
]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
SAVED_AS = {
    "plain.csv": CSV.encode(),
    "excel.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "old-mac.csv": CSV.replace("\n", "\r").encode(),
    "windows.csv": CSV.encode("cp1252"),
    "unicode.txt": f"Text\tDate\tTags\n{CAFE}\t3/13/2024\ta, b\nSecond\t3/14/2024\n".encode(
        "utf-16"
    ),
    "german.csv": f"sep=;\nNotes\n\n Content ;Created At;TAGS;\n{CAFE};13.03.2024;a,b;\n;;;\nSecond;14 March 2024;;\n".encode(),
    "plain.jsonl": JSONL.encode(),
    "no-mark.jsonl": JSONL.encode("utf-16-le"),
    "misnamed.json": JSONL.encode(),
    "list.json": json.dumps(ROWS, indent=2).encode(),
    "list.jsonl": json.dumps(ROWS).encode(),
    "wrapped.json": json.dumps({"version": [1], "memories": ROWS[:1], "notes": ROWS[1:]}).encode(),
    "one-after-another.json": "".join(json.dumps(row, indent=1) for row in ROWS).encode(),
    "from-a-chat.json": f"```json\n{json.dumps(ROWS, indent=2)}\n```\n".encode(),
    "commented.jsonl": f"// Exported on Monday\n{JSONL}# The end\n".encode(),
    "pandas.jsonl": JSONL.replace("}", ', "title": NaN, "score": NaN}').encode(),
}
ENCODINGS = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
OTHER_FORMATS = {
    "notes.txt": f"{CAFE}\n",
    "thoughts.csv": f'id,raw_text,thought_type,topics,created_at\n1,"{CAFE}",note,{{}},2024-03-13\n',
    "conversations.json": f'```\n[{{"chat_messages": [{{"sender": "human", "text": "{CAFE}"}}]}}]\n```',
    "session.jsonl": claude_turn("user", "TEXT").replace("TEXT", CAFE),
}


@pytest.fixture
def local(home):
    """Reading files does not depend on the database."""
    with Brain.open(home) as brain:
        yield brain


def saved(tmp_path, name, data):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return tmp_path / name


def days(brain):
    listed = brain.browse(oldest_first=True).memories
    return [(each.text, str(each.created_at.astimezone().date())) for each in listed]


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_is_read_however_it_was_saved(local, tmp_path, name):
    reply = local.import_(saved(tmp_path, name, SAVED_AS[name]))
    assert reply.errors == []
    assert days(local) == [(CAFE, "2024-03-13"), ("Second", "2024-03-14")]
    assert texts(local.browse(tags="b")) == [CAFE]
    assert any("--encoding" in notice for notice in reply.notices) == (name == "windows.csv")


@pytest.mark.parametrize("name", OTHER_FORMATS)
def test_every_format_is_read_in_every_encoding(no_models, local, tmp_path, name):
    for encoding in ENCODINGS:
        data = OTHER_FORMATS[name].replace("\n", "\r\n").encode(encoding)
        assert local.import_(saved(tmp_path, name, data), keep=True).errors == []
        assert texts(local.browse()) == [CAFE], encoding


def two_rows(name, first, second):
    if name == "session.jsonl":
        turns = claude_turn("user", "FIRST") + claude_turn("user", "SECOND")
        return turns.replace("FIRST", first).replace("SECOND", second)
    head, row, between, end = {
        "notes.txt": ("", "%s", "\n", "\n"),
        "notes.csv": ("text,tags\n", "%s,a", "\n", "\n"),
        "notes.jsonl": ("", '{"text": "%s"}', "\n", "\n"),
        "notes.json": ("[", '{"text": "%s"}', ",", "]"),
        "thoughts.csv": ("id,raw_text,thought_type,topics,created_at\n", "ID,%s,note,{},2024-03-13", "\n", "\n"),
        "conversations.json": ("[", '{"uuid": "ID", "chat_messages": [{"sender": "human", "text": "%s"}]}', ",", "]"),
    }[name]  # fmt: skip
    return head + row.replace("ID", "1") % first + between + row.replace("ID", "2") % second + end


@pytest.mark.parametrize("name", [*OTHER_FORMATS, "notes.csv", "notes.jsonl", "notes.json"])
@pytest.mark.parametrize(
    ("encoding", "unfit"), [("cp1251", b"\x98"), ("iso2022_jp", b"\x1b$B\x7e\x7e\x1b(B")]
)
def test_in_a_named_encoding_bytes_that_do_not_fit_fail_their_row(
    no_models, local, tmp_path, name, encoding, unfit
):
    data = two_rows(name, "Bad ? row", "Привет").encode(encoding).replace(b" ? ", unfit)
    reply = local.import_(saved(tmp_path, name, data), encoding=encoding, keep=True)
    assert (texts(local.browse()), reply.failed) == (["Привет"], 1)


@pytest.mark.parametrize("name", ["thoughts.csv", "conversations.json", "chats.zip"])
def test_a_named_encoding_holds_inside_a_folder(no_models, local, tmp_path, name):
    (folder := tmp_path / "folder").mkdir()
    if name == "chats.zip":
        with zipfile.ZipFile(folder / name, "w") as archive:
            archive.writestr("a.jsonl", two_rows("session.jsonl", "Да", "Нет").encode("koi8-r"))
    else:
        saved(folder, name, two_rows(name, "Да", "Нет").encode("koi8-r"))
    local.import_(folder, encoding="koi8-r", keep=True)
    assert sorted(texts(local.browse())) == ["Да", "Нет"]


@pytest.mark.parametrize(
    ("saved_as", "named"),
    [
        *(("utf-8-sig", "UTF8"), ("utf-8-sig", "cp1251"), ("utf-16", "utf-16-le")),
        *(("utf-16-le", "utf-16"), ("utf-16-be", "utf-16"), ("cp1252", "windows-1252")),
    ],
)
def test_a_named_encoding_needs_no_mark_and_yields_to_one(
    no_models, local, tmp_path, saved_as, named
):
    reply = local.import_(saved(tmp_path, "a.csv", CSV.encode(saved_as)), encoding=named)
    assert days(local) == [(CAFE, "2024-03-13"), ("Second", "2024-03-14")]
    assert not any("Windows-1252" in notice for notice in reply.notices)


def test_an_encoding_that_means_nothing_is_refused(no_models, local, tmp_path):
    for name in ("cp9999", "base64", "rot13", "idna", "undefined", "", "a\0"):
        with pytest.raises(InvalidInputError, match=r"not a text encoding\. Name one such as"):
            local.import_(saved(tmp_path, "a.txt", "Hello"), encoding=name)
    with pytest.raises(InvalidInputError, match="Leave out --encoding"):
        local.import_(f"postgresql:///none?host={tmp_path}", encoding="cp1251")


def test_a_named_encoding_is_read_on_the_clients_side(server, tmp_path):
    path = saved(tmp_path, "a.txt", "Привет\n".encode("cp1251") + b"Bad \x98\n")
    with Brain.connect(server.url, server.token("client")) as remote:
        assert remote.import_(path, encoding="cp1251").failed == 1
        assert texts(remote.browse()) == ["Привет"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_settings_are_read_in_every_encoding(tmp_path, encoding):
    saved(tmp_path, "config.toml", f'author = "{CAFE}"\r\n'.encode(encoding))
    saved(tmp_path, "brain.config.json", f'{{"name": "{CAFE}"}}\r\n'.encode(encoding))
    assert load_settings(tmp_path).author == Layout(tmp_path).config.name == CAFE


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('author =\xa0"Zoe"\n', "no-break space"),
        ("author = “Zoe”\r\n", "curly quotes"),
        ('[hooks]\r\noff = ["C:\\Users"]\r\n', "single quotes"),
        ('author = "Zoe"\renrich = false\r', "line endings"),
        ('author = "Zoe"'.encode("utf-16")[:-1], "not valid TOML"),
        ("a = " + "[" * 2000, "not valid TOML"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_slip_in_the_settings_is_named(tmp_path, data, message):
    saved(tmp_path, "config.toml", data)
    with pytest.raises(SettingsError, match=message):
        load_settings(tmp_path)


def test_a_spreadsheets_numbers_are_read(no_models, local, tmp_path):
    local.import_(saved(tmp_path, "a.csv", "text,salience\na,2.00\nb,4E+00\nc,1.000\n"))
    assert [local.fetch(number).salience for number in (1, 2, 3)] == [2, 4, None]


def test_the_ends_of_the_calendar_can_be_shown_in_any_zone(no_models, local, write_rows):
    ends = {"created_at": "0001-01-01T00:00+14:00", "valid_until": "9999-12-31T23:59-12:00"}
    local.import_(write_rows({"text": "Always", **ends}))
    version = {"change": {"id": "c", "action": "capture", "actor": "a"}, **ends}
    times = dict.fromkeys(("valid_from", "updated_at"), ends["created_at"])
    line = {"id": "1" * 32, "text": "Too", "history": [version], "openbrain": 1, **times}
    local.import_(write_rows(line))
    for held in map(local.fetch, (1, 2)):
        assert held.created_at.astimezone(timezone(timedelta(hours=-12))).year == 1
        assert held.valid_until.astimezone(timezone(timedelta(hours=14))).year == 9999


def test_a_damaged_line_of_a_transcript_is_reported(no_models, local, tmp_path):
    turn = claude_turn("user", "Hello")
    reply = local.import_(saved(tmp_path, "a.jsonl", f"{turn}{turn[:-5]}\n{turn[:-5]}"))
    assert (reply.imported, reply.failed) == (1, 1)
    assert "Left out 1 line" in reply.errors[0].message


def test_a_damaged_archive_is_an_error(no_models, local, tmp_path):
    turns = "".join(claude_turn("user", f"Turn {n**9}") for n in range(2000)).encode()
    packed = zstandard.ZstdCompressor(write_checksum=True).compress(turns)
    reply = local.import_(saved(tmp_path, "a.jsonl.zst", packed[:-4] + b"oops"), dry_run=True)
    assert "checksum" in reply.errors[0].message
    with zipfile.ZipFile(tmp_path / "A.ZIP", "w") as archive:
        archive.writestr("inner.zip", "Cut short")
    with pytest.raises(InvalidInputError, match="not a whole zip file"):
        local.import_(tmp_path / "A.ZIP")


def test_plain_text_has_a_thought_per_line_and_may_start_with_a_date(local, tmp_path):
    lines = "[2024-01-05] - One\n\n2024-01-06: Two\n7 Jan 2024 Three\n2024-01-08 -5 degrees\n[todo] 2024 plans\n"
    local.import_(saved(tmp_path, "notes.txt", lines))
    assert days(local)[:4] == [
        ("One", "2024-01-05"),
        ("Two", "2024-01-06"),
        ("Three", "2024-01-07"),
        ("-5 degrees", "2024-01-08"),
    ]
    assert days(local)[4][0] == "[todo] 2024 plans"


@pytest.mark.parametrize(
    ("name", "data", "lines"),
    [
        (
            "a.jsonl",
            b'{"text": "ok"}\n{oops\n\n{"ref": 1}\n[1]\n{"text": "caf\xc3\xa9 \xc3\xa9"}\n{"text": "\xff"}',
            [2, 4, 5, 7],
        ),
        ("a.jsonl", '{"text": "ok"}\n{"text": "x", "created_at": "yesterday"}\n{"text": "y"}', [2]),
        ("a.json", '[\n {"text": "ok"},\n {"text": ["no"]},\n "a string",\n]', [3]),
        ("a.json", '[{"text": "ok"},\n{"text": "fine"},\n{"text": oops},\n{"text": oops}]', [3, 4]),
        ("a.json", '[{"text": "ok"},\n{"text": oops},\n{"text": "found"}]', [2]),
        ("a.csv", 'text,ref\n"two\nlines",1\n"stray,2\nok,3\ntoo,many,cells\n', [4, 6]),
    ],
)
def test_a_bad_row_is_reported_by_line_and_the_rest_goes_in(local, tmp_path, name, data, lines):
    reply = local.import_(saved(tmp_path, name, data))
    assert [error.line for error in reply.errors] == lines
    assert (reply.imported, reply.failed, local.status().memories) == (2, len(lines), 2)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", "name,age\nAna,3\n", "No header row names a text column"),
        ("a.csv", "What,Type\nBuy milk,note\nCall,action\n", "No header row names a text column"),
        ("a.xlsx", b"PK\x03\x04rest", "not a text file"),
        ("a.jsonl", '{"words": "x"}', "line 1: The row has no text .it has words"),
        ("a.csv", "text,date\nx,01/02/2024\n", "--date-order"),
        ("a.csv", "text,date\nx,45364\n", "spreadsheet's number for a date"),
    ],
)
def test_an_unusable_file_is_an_error(local, tmp_path, name, data, message):
    with pytest.raises(InvalidInputError, match=message):
        local.import_(saved(tmp_path, name, data))


def test_the_date_order_settles_an_ambiguous_date(local, tmp_path):
    local.import_(saved(tmp_path, "a.csv", "text,date\nx,01/02/2024\n"), date_order="dmy")
    assert days(local) == [("x", "2024-02-01")]


def test_rows_are_keyed_whole_and_kept_in_order(brain, write_rows):
    rows = [
        {"text": "Yes", "ref": "1"},
        {"text": "No", "ref": "1"},
        {"text": "Yes", "ref": "2", "mood": "glad"},
    ]
    path = write_rows(*rows, rows[0])
    dry = brain.import_(path, dry_run=True)
    assert (dry.imported, dry.skipped, brain.status().memories) == (3, 1, 0)
    first, second = brain.import_(path), brain.import_(path, tags="x")
    assert (first.imported, first.pending_vectors, second.imported, second.skipped) == (3, 0, 0, 4)
    assert texts(brain.browse(oldest_first=True)) == ["Yes", "No", "Yes"]
    assert brain.fetch(3).metadata == {"mood": "glad"}


@pytest.mark.slow
def test_an_interrupted_import_is_resumed_by_repeating_it(brain, write_rows):
    def interrupt(activity, done, total):
        raise KeyboardInterrupt

    path = write_rows(*({"text": f"Row {n}"} for n in range(520)))
    with pytest.raises(KeyboardInterrupt):
        brain.acting_as(progress=interrupt).import_(path)
    resumed = brain.import_(path)
    assert (resumed.imported, resumed.skipped, resumed.pending_vectors) == (20, 500, 0)


@pytest.fixture
def lived_in(brain, clock):
    old = brain.capture(
        "Old\u2028rule", tags="a", people="Zoë", metadata={"k": [1]}, project="p", salience=2
    )
    brain.purge(brain.capture("A gap in the numbers").id, confirm=True)
    new = brain.capture("New rule", supersedes=old.id, idempotency_key="k")
    brain.link(old.id, new.id, type="cites")
    brain.update(new.id, text="New rule, corrected")
    brain.forget(brain.capture("Forgotten").id)
    brain.kinds_define("recipe", colour="#112233", description="Food")
    brain.search("rule")
    return brain


def test_an_export_imports_back_whole(lived_in, tmp_path, monkeypatch):
    assert lived_in.export(tmp_path / "one.jsonl").exported == 3
    assert lived_in.import_(tmp_path / "one.jsonl").skipped == 3
    monkeypatch.delenv("OPENBRAIN_DB_URL", raising=False)
    with Brain.open(tmp_path / "second") as copy:
        assert copy.import_(tmp_path / "one.jsonl").imported == 3
        copy.export(tmp_path / "two.jsonl")
        assert texts(copy.search("rule")) == ["New rule, corrected"]
        assert copy.capture("New rule", idempotency_key="k").duplicate
    assert (tmp_path / "two.jsonl").read_text() == (tmp_path / "one.jsonl").read_text()


def test_an_export_goes_into_another_namespace_with_its_links(lived_in, tmp_path):
    lived_in.export(tmp_path / "one.jsonl")
    other = lived_in.acting_as(principal=Principal("other", "other"))
    assert other.import_(tmp_path / "one.jsonl").imported == 3
    (hit,) = other.search("rule").results
    assert {link.type for link in other.fetch(hit.id).links} == {"supersedes", "cites"}


def test_an_exported_row_never_overwrites(brain, tmp_path):
    saved = brain.capture("Original")
    path = tmp_path / "one.jsonl"
    brain.export(path)
    brain.update(saved.id, text="Edited here")
    assert brain.import_(path).imported == 0
    path.write_text(path.read_text().replace("Original", "Edited there"))
    assert [brain.import_(path).imported for _ in range(2)] == [1, 0]
    assert sorted(texts(brain.browse())) == ["Edited here", "Edited there"]


def test_an_export_replaces_only_an_export(local, tmp_path):
    local.capture("One")
    precious = saved(tmp_path, "thesis.txt", "Years of work")
    with pytest.raises(InvalidInputError, match="is not an export"):
        local.export(precious)
    assert precious.read_text() == "Years of work"
    assert [local.export(tmp_path / "out.jsonl").exported for _ in range(2)] == [1, 1]


def test_an_export_does_not_replace_a_larger_one(local, tmp_path):
    local.capture("One")
    local.export(tmp_path / "backup.jsonl")
    with Brain.open(tmp_path / "new") as empty, pytest.raises(InvalidInputError, match="holds 1"):
        empty.export(tmp_path / "backup.jsonl")


def test_the_import_of_an_export_is_undone_and_redone_as_it_arrived(lived_in, tmp_path):
    lived_in.export(tmp_path / "one.jsonl")
    other = lived_in.acting_as(principal=Principal("other", "other"))
    redo = other.undo(batch=other.import_(tmp_path / "one.jsonl").batch).change
    assert other.status().memories == 0
    assert "another status" in other.import_(tmp_path / "one.jsonl").notices[0]
    other.undo(change=redo)
    assert texts(other.browse()) == ["New rule, corrected"]


def test_a_ref_that_is_also_a_number_is_ambiguous(local, tmp_path):
    local.capture("First")
    local.import_(saved(tmp_path, "a.csv", "id,text,salience\n1,Row one,N/A\n"))
    with pytest.raises(InvalidInputError, match="fits several"):
        local.forget("1")
    assert (local.fetch("#1").text, local.fetch(2).metadata) == ("First", {"salience": "N/A"})
