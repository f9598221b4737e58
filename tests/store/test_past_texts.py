"""A history that grows by what changed, and an export that always imports back."""

import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from openbrain import Brain
from openbrain.core.principal import Principal
from openbrain.domain.text_edits import edited, edits_between
from openbrain.formats import export
from openbrain.store import history, judgements
from support.helpers import texts

pytestmark = pytest.mark.usefixtures("no_models")

LINES = [
    f"Line {n}: parcel p{n}x went to shelf {n % 7} of the depot, in Köln.\n" for n in range(40)
]
some_text = st.lists(st.sampled_from([*LINES, "\n", "- [ ] ", "x", "\r\n"]), max_size=60).map(
    "".join
)


def inside(brain, namespace):
    return brain.acting_as(principal=Principal("owner", namespace))


def versions(brain, id):
    return [brain.fetch(id, version=n + 1).text for n in range(brain.fetch(id).version)]


def stored_size(brain):
    with brain.runtime.database.reading() as connection:
        rows = connection.exec_driver_sql("SELECT text, text_edits FROM history")
        return sum(len(text) + len(edits or "") for text, edits in rows)


@pytest.fixture
def log(brain):
    id = brain.capture(LINES[0], title="Log").id
    for line in LINES[1:]:
        brain.note_append(id, line)
    return id


@given(some_text, some_text)
def test_edits_make_the_text_again(source, target):
    edits = edits_between(source, target)
    assert edits is None or edited(source, json.loads(json.dumps(edits))) == target


def test_changes_at_both_ends_are_stored_without_what_lies_between():
    old, new = "".join(LINES), "".join(["First\n", *LINES[1:-1], "Last\n"])
    assert len(json.dumps(edits_between(new, old))) < 200


def test_every_way_into_the_past_gives_whole_texts(brain, log, clock):
    whole, then = brain.fetch(log).text, clock()
    brain.update(log, text=whole.replace("p20x", "p20y"))
    brain.note_append(log, "One more line")
    assert stored_size(brain) < 3 * len(whole)
    assert versions(brain, log)[:40] == [
        "\n\n".join(each.strip() for each in LINES[: n + 1]) for n in range(40)
    ]
    assert "p20x" in brain.search("p20x", known_at=then).results[0].text
    assert brain.browse(known_at=then).memories[0].text.startswith("Line 0")
    assert "p20x" in brain.history(log).history[1].before["text"]
    brain.undo()
    brain.undo()
    assert brain.fetch(log).text == whole
    brain.reindex()
    assert "p20x" in brain.search("p20x", known_at=then).results[0].text


def test_an_export_holds_edits_and_imports_back(brain, log, tmp_path):
    brain.export(file := tmp_path / "export.jsonl")
    assert file.stat().st_size < 4 * len(brain.fetch(log).text) + 200 * len(LINES)
    copy = inside(brain, "copy")
    assert copy.import_(file).imported == 1
    assert versions(copy, log) == versions(brain, log)


def as_released(brain, id, file):
    """The memory's line as format 1 had it, with every version whole."""
    brain.export(file, overwrite=True)
    row = json.loads(file.read_text().splitlines()[0])
    for entry, text in zip(row["history"], versions(brain, id), strict=True):
        entry.pop("text_edits", None)
        entry["text"] = text
    return json.dumps(row | {"openbrain": 1}) + "\n"


def test_an_overlong_line_is_read_if_it_is_ours_and_else_costs_only_itself(
    brain, log, tmp_path, monkeypatch
):
    monkeypatch.setattr("openbrain.formats.json_rows.LONGEST_JSON_LINE", 5000)
    ours, theirs = as_released(brain, log, file := tmp_path / "old.jsonl"), {"text": "x " * 9000}
    file.write_text(f'{ours}{json.dumps(theirs)}\n{{"text": "The last row"}}\n')
    reply = (copy := inside(brain, "copy")).import_(file)
    assert (reply.imported, [each.line for each in reply.errors]) == (2, [2])
    assert versions(copy, log) == versions(brain, log)


def test_a_released_line_that_is_too_large_for_a_request_reaches_a_server(server, tmp_path):
    brain, file = server.brain, tmp_path / "old.jsonl"
    id = brain.capture("".join(f"{n} {line}" for n in range(40) for line in LINES)).id
    for line in LINES[:10]:
        brain.note_append(id, line)
    file.write_text(as_released(brain, id, file))
    assert file.stat().st_size > 1 << 20
    with Brain.connect(server.url, server.token(namespace="copy")) as remote:
        assert remote.import_(file).imported == 1
    copy = inside(brain, "copy")
    assert copy.fetch(id, version=3).text == brain.fetch(id, version=3).text


def test_edits_cannot_fill_the_memory(brain, log, tmp_path, monkeypatch):
    brain.export(file := tmp_path / "export.jsonl")
    row = json.loads(file.read_text())
    row["history"][-2]["text_edits"] = [[0, 2000]] * 10_000
    (bomb := tmp_path / "bomb.jsonl").write_text(json.dumps(row) + '\n{"text": "Sound"}\n')
    assert "too long a text" in inside(brain, "one").import_(bomb).errors[0].message
    monkeypatch.setattr(export, "MOST_PAST_CHARACTERS", 10_000)
    reply = (copy := inside(brain, "other")).import_(file)
    assert "without its 35 oldest versions" in reply.notices[0]
    assert versions(copy, log) == versions(brain, log)[-5:]


def test_whatever_a_vault_holds_imports_back(notes, vault, tmp_path):
    tags = ", ".join(f"tag{n}" for n in range(150))
    vault["Empty.md"] = ""
    vault["Tagged.md"] = f"---\ntags: [{tags}]\nnotes: {'long ' * 30_000}\n---\nWords"
    vault["Titled.md"] = f"---\ntitle: {'Very ' * 200}\nauthor: {'A' * 900}\n---\n    code  \n"
    vault["Odd.md"] = f"---\ntype: {'k' * 90}\nproject: {'p' * 900}\ntags: [{'t' * 900}]\n---\nOdd"
    notes.export(file := tmp_path / "export.jsonl")
    reply = (copy := inside(notes, "copy").acting_as(vault=None)).import_(file)
    assert (reply.imported, reply.errors) == (4, [])
    fields = {"id", "text", "title", "tags", "kind", "author"}
    assert [e.model_dump(include=fields) for e in copy.browse(all_projects=True).memories] == [
        e.model_dump(include=fields) for e in notes.browse(all_projects=True).memories
    ]


def test_an_export_carries_wiki_pages_verdicts_and_the_distillation_mark(brain, tmp_path):

    older, newer, _ = (brain.capture(f"The kiln fires at {n} degrees", tags="kiln") for n in "123")
    verdict = ("c0ffee00", "default", older.number, newer.number, True, 0.9, 3, "Heat", "llm")
    with brain.runtime.database.writing() as connection:
        judgements.add(connection, [judgements.Judgement(*verdict, older.created_at)])
    brain.wiki_refresh("kiln")
    brain.wiki_reject("kiln", reason="Too hot")
    turns = [{"role": "user", "text": "We decided to use Postgres.", "key": "1"}]
    brain.record(turns=turns, session="s", agent="codex")
    assert brain.distil().turns == 1
    brain.export(file := tmp_path / "export.jsonl")

    copy, busy = inside(brain, "copy"), inside(brain, "busy")
    busy.record(turns=turns, session="own", agent="codex")
    for each in (copy, copy, busy):
        assert not each.import_(file).failed
    shown = {"markdown", "rejection", "version"}
    assert copy.wiki_get("kiln").model_dump(include=shown) == brain.wiki_get("kiln").model_dump(
        include=shown
    )
    assert [(e.older.id, e.reason) for e in copy.conflicts_list().conflicts] == [(older.id, "Heat")]
    assert (copy.distil().turns, busy.distil().turns) == (0, 2)


def test_an_upgrade_turns_whole_versions_into_edits_and_gives_the_room_back(home):
    with Brain.open(home) as brain:
        id = brain.capture("".join(f"{n} {line}" for n in range(20) for line in LINES)).id
        for line in LINES:
            brain.note_append(id, line)
        before = versions(brain, id)
        with brain.runtime.database.reading() as connection:
            wholes = [(e.text, e.version) for e, _ in history.backwards(connection, [1])]
    with closing(sqlite3.connect(home / "brain.db", isolation_level=None)) as database:
        database.executemany("UPDATE history SET text = ? WHERE version = ?", wholes)
        database.executescript(
            "ALTER TABLE history DROP text_edits; DROP TABLE followed_files;"
            "ALTER TABLE judgements DROP older_at; ALTER TABLE judgements DROP newer_at;"
            "ALTER TABLE judgements DROP note_for;"
            "ALTER TABLE pages DROP receipt; UPDATE alembic_version SET version_num = '0002'"
        )
    size = (home / "brain.db").stat().st_size
    with Brain.open(home) as brain:
        assert versions(brain, id) == before
        assert texts(brain.search("p39x"))
    assert (home / "brain.db").stat().st_size < size / 2
