import io
import json
import zipfile

import pytest

from openbrain import Brain, InvalidInputError
from openbrain.domain.time import parse_recorded
from openbrain.formats.apps.export import AppExport
from openbrain.formats.archives import files_in

pytestmark = pytest.mark.usefixtures("no_models")

A, B, C, D, E = (letter * 32 for letter in "abcde")
NOTION = {
    f"Studio {A}.md": (
        f"# Studio\n\nSee [Kiln log](Studio%20{A}/Kiln%20log%20{B}.csv).\n\n"
        f"![plan](Studio%20{A}/plan.png)\n\n- [ ]  Sweep\n- [x]  Order clay\n\n`[a](b.md)`\n"
    ),
    f"Studio {A}/plan.png": "",
    f"Studio {A}/Kiln log {B}.csv": "\ufeffFiring,Tags\nBisque,kiln\n",
    f"Studio {A}/Kiln log {B}_all.csv": (
        "\ufeffFiring,Tags,Created,Cone,Project\n"
        f'Bisque,"kiln, slow","March 5, 2024 8:00 PM (GMT+9)",04,Studio (../Studio%20{A}.md)\n'
        'Bisque,kiln,"April 1, 2024 9:00 AM (UTC)",06,\n'
        "Raku,,soon,,\n"
    ),
    f"Studio {A}/View {E}.csv": "\ufeffFiring,Cone\nBisque,06\n",
    f"Studio {A}/Kiln log {B}/Bisque {C}.md": "# Bisque\n\nTags: kiln\nCone: 06\n\nA lid cracked.",
    f"Studio {A}/Kiln log {B}/Bisque {D}.md": "# Bisque\n\nCone: 04\n\nAll came out whole.",
}
KEEP = {
    "Takeout/archive_browser.html": "",
    "Takeout/Keep/Labels.txt": "Travel",
    "Takeout/Keep/Packing.html": "",
    "Takeout/Keep/Packing.json": json.dumps({
        "title": "Packing", "labels": [{"name": "Travel"}], "isArchived": True,
        "listContent": [{"text": "Apron", "isChecked": False}, {"text": "Plug", "isChecked": True}],
        "attachments": [{"filePath": "a.png"}], "createdTimestampUsec": 1700000000123456,
    }),
    "Takeout/Keep/Gone.json": '{"textContent": "Gone", "isTrashed": true}',
}  # fmt: skip
ENEX = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE en-export SYSTEM "evernote-export4.dtd">
<en-export><note><title>Café&nbsp;list</title><created>20240305T110000Z</created><tag>a, b</tag>
<content><![CDATA[<?xml version="1.0"?><en-note><div><b><en-todo checked="true"/>Beans</b></div>
<div>Also <en-todo/>Cups<br/><en-todo/>Lids</div><en-media hash="1"/><en-crypt>QUJD</en-crypt>
<ul style="--en-todo:true;"><li style="--en-checked:true;"><div>Milk</div></li></ul>
<table><tr><td><en-todo/>Spoons</td></tr></table>
<div style="--en-task-group:true; --en-id:g;">Content not supported</div></en-note>]]></content>
<task><title>Pay</title><taskStatus>open</taskStatus><taskGroupNoteLevelID>g</taskGroupNoteLevelID>
<dueDate>20240311T035959Z</dueDate><timeZone>America/New_York</timeZone></task>
<resource><data encoding="base64">QUJD</data></resource></note></en-export>"""
GRAPH = [
    {"type": "entity", "name": "Ana", "entityType": "person", "observations": ["Throws pots"]},
    {"type": "relation", "from": "Ana", "to": "Kilnworks", "relationType": "works_at"},
]
MEM0 = {"id": "m1", "memory": "Likes tea", "user_id": "ana", "categories": ["food"]}
BASIC = (
    "---\ntitle: Glazes\ntype: decision\npermalink: studio/glazes\ntags: [clay]\n"
    "created: 2024-03-05T11:00Z\n---\n- [method] Dip twice #glaze\n- requires [[Kiln]]\n"
)


@pytest.fixture
def local(home):
    with Brain.open(home) as brain:
        yield brain


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def saved(folder, name, data):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def packed(tmp_path, files, form):
    if form == "folder":
        for name, data in files.items():
            saved(tmp_path / "export", name, data)
        return tmp_path / "export"
    whole = zipped(files)
    return saved(
        tmp_path, "upload.zip", zipped({"Part-1.zip": whole}) if form == "parts" else whole
    )


def stored(brain):
    return [brain.fetch(each.id) for each in brain.browse(oldest_first=True).memories]


def items(memory):
    return [(each["text"], each["done"]) for each in memory.details["action_items"]]


def minute(memory):
    return memory.created_at.isoformat()[:16]


@pytest.mark.parametrize("form", ["folder", "zip", "parts"])
def test_a_notion_row_and_its_page_are_one_memory(local, tmp_path, form):
    reply = local.import_(path := packed(tmp_path, NOTION, form))
    assert (reply.format, reply.imported, reply.failed) == ("notion", 4, 0)
    march, april, studio, raku = stored(local)
    assert (march.title, minute(march), march.ref) == ("Bisque", "2024-03-05T11:00", D)
    assert (list(march.tags), march.project) == (["kiln", "slow"], None)
    assert march.text.endswith("Project: Studio\nCone: 04\n\nAll came out whole.")
    assert (minute(april), april.ref) == ("2024-04-01T09:00", C)
    assert studio.text.startswith("See Kiln log.\n")
    assert studio.text.endswith("`[a](b.md)`")
    assert items(studio) == [("Sweep", False), ("Order clay", True)]
    assert raku.text == "Raku\n\nCreated: soon"
    assert "Left out: 1 attachment." in reply.notices
    assert any("2 notes" in each and "'soon'" in each for each in reply.notices)
    assert local.import_(path).imported == 0


def test_a_page_that_is_called_yesterday_finds_its_row(local, tmp_path):
    files = {
        f"Days {A}_all.csv": 'Name,Mood\n"@May 1, 2024",Calm\n"@May 2, 2024",Glad\n',
        f"Days/@Yesterday {B}.md": "# @Yesterday\n\nMood: Glad\n\nSwam.",
    }
    assert local.import_(packed(tmp_path, files, "zip")).imported == 2
    day = stored(local)[1]
    assert (day.title, day.text) == ("@May 2, 2024", "Mood: Glad\n\nSwam.")


@pytest.mark.parametrize(
    ("table", "text"),
    [
        ("\ufeffBook,Shelf,Tags\nDune,Attic,\n", "Dune\n\nShelf: Attic"),
        (f"Name,Project\nDune,Club (Club%20{A}.md)\n", "Dune\n\nProject: Club"),
        ("Name,Status\nDune,Read\n", "Dune\n\nStatus: Read"),
        ("Nombre;Etiquetas\nDune;novela\n", "Dune\n\nEtiquetas: novela"),
        ("Subject,Body\nDune,Long\n", "Long"),
    ],
)
def test_a_table_finds_its_title_whatever_the_file_is_called(local, tmp_path, table, text):
    local.import_(saved(tmp_path, "upload.csv", table))
    assert [(each.title, each.text, each.project) for each in stored(local)] == [
        ("Dune", text, None)
    ]


@pytest.mark.parametrize("form", ["folder", "zip"])
def test_a_keep_checklist_is_text_and_action_items(local, tmp_path, form):
    files = KEEP | {"Takeout/Keep/Cut.json": '{"title": ', "Takeout/Drive/a.pdf": ""}
    reply = local.import_(packed(tmp_path, files, form))
    (note,) = stored(local)
    assert (note.title, minute(note), list(note.tags)) == (
        "Packing",
        "2023-11-14T22:13",
        ["Travel"],
    )
    assert (note.text, note.metadata) == ("- [ ] Apron\n- [x] Plug", {"archived": True})
    assert items(note) == [("Apron", False), ("Plug", True)]
    assert "Cut.json: Not valid JSON" in reply.errors[0].message
    assert "Left out: 1 note in the trash; 1 attachment." in reply.notices
    assert reply.notices[-1].endswith("separately: Takeout/Drive/a.pdf")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_every_kind_of_evernote_to_do_is_an_action_item(local, tmp_path, encoding):
    reply = local.import_(saved(tmp_path, "upload.xml", ENEX.encode(encoding)))
    (note,) = stored(local)
    assert (note.title, minute(note), list(note.tags)) == (
        "Café list",
        "2024-03-05T11:00",
        ["a, b"],
    )
    assert items(note) == [
        *(("**Beans**", True), ("Cups", False), ("Lids", False)),
        *(("Milk", True), ("Spoons", False), ("Pay", False)),
    ]
    assert note.details["action_items"][-1]["due"] == "2024-03-10"
    assert "QUJD" not in note.text
    assert "supported" not in note.text
    assert "Left out: 1 encrypted passage; 1 attachment." in reply.notices


def test_a_damaged_enex_keeps_the_notes_before_the_damage(local, tmp_path):
    reply = local.import_(saved(tmp_path, "a.enex", ENEX.replace("</en-export>", "<note><title>")))
    assert (reply.imported, reply.failed) == (1, 1)
    with pytest.raises(InvalidInputError, match="not XML as Evernote writes it"):
        local.import_(saved(tmp_path, "b.enex", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'))


@pytest.mark.parametrize(
    "data",
    [
        "\n".join(map(json.dumps, GRAPH)),
        "\n".join(["{cut", *map(json.dumps, reversed(GRAPH))]),
        json.dumps({"entities": GRAPH[:1], "relations": GRAPH[1:]}, indent=1),
    ],
)
def test_an_entity_comes_with_its_observations_and_relations(local, tmp_path, data):
    assert local.import_(saved(tmp_path, "memory.json", data)).failed == data.count("{cut")
    (ana,) = stored(local)
    assert (ana.title, list(ana.tags)) == ("Ana", ["person"])
    assert ana.text == "Ana (person)\n\n- Throws pots\n- Ana works at Kilnworks"


def test_mem0_keeps_its_categories_and_its_graph(local, tmp_path):
    relation = {"source": "ana", "relationship": "lives_in", "target": "porto"}
    page = {"results": [MEM0], "relations": [relation], "next": "page 2"}
    reply = local.import_(saved(tmp_path, "a.json", json.dumps(page)))
    assert [(each.text, list(each.tags)) for each in stored(local)] == [
        ("Likes tea", ["food"]),
        ("ana lives in porto", []),
    ]
    assert "one page" in reply.notices[0]
    assert local.import_(saved(tmp_path, "a.jsonl", json.dumps(MEM0))).skipped == 1


def test_openmemorys_backup_leaves_out_what_was_deleted(local, tmp_path):
    memories = [{"content": "Tea", "category_ids": ["1"]}, {"content": "No", "state": "deleted"}]
    categories = [{"id": "1", "name": "food"}]
    backup = {"apps": [], "categories": categories, "memories": memories, "memory_categories": []}
    reply = local.import_(packed(tmp_path, {"memories.json": json.dumps(backup)}, "zip"))
    assert [(each.text, list(each.tags)) for each in stored(local)] == [("Tea", ["food"])]
    assert reply.notices == ["Left out: 1 deleted memory."]


def test_a_basic_memory_note_keeps_its_frontmatter(local, tmp_path):
    other = BASIC.replace("Glazes", "Slips")
    files = {
        "a.md": BASIC.replace("\n", "\r\n"),
        "b.md": other,
        "New.md": "Raw",
        ".trash/c.md": BASIC,
    }
    local.import_(packed(tmp_path, files, "folder"))
    glazes, _, new = stored(local)
    assert (glazes.title, glazes.kind, minute(glazes)) == ("Glazes", "decision", "2024-03-05T11:00")
    assert (list(glazes.tags), glazes.ref) == (["clay", "glaze"], "studio/glazes")
    assert glazes.text == "- [method] Dip twice #glaze\n- requires [[Kiln]]"
    assert (new.title, new.text) == ("New", "Raw")


@pytest.mark.parametrize(
    "files",
    [
        {"a.md": "---\ntitle: About\ntype: page\npermalink: /about/\n---\nHello"},
        {"a.md": BASIC, "b.md": "# Other", "c.pdf": ""},
        {"a.json": '{"text": "Mine", "createdTimestampUsec": 1}'},
    ],
)
def test_other_folders_are_no_export(tmp_path, files):
    assert AppExport.at(packed(tmp_path, files, "folder"), None, None) is None


def test_an_export_is_read_on_the_clients_side(server, tmp_path):
    with Brain.connect(server.url, server.token("client")) as remote:
        reply = remote.import_(packed(tmp_path, KEEP, "zip"))
        assert items(*stored(remote)) == [("Apron", False), ("Plug", True)]
    assert "Left out: 1 note in the trash; 1 attachment." in reply.notices


def test_a_zip_among_other_files_is_an_attachment(tmp_path):
    files = {"a/b.MD": "Text", "a/c.zip": "Not whole", "a/.git/d.md": "", "__MACOSX/a/._b.md": ""}
    for form in ("folder", "zip", "parts"):
        assert [each.name for each in files_in(packed(tmp_path, files, form), (".md",))] == [
            "a/b.MD"
        ]


def test_an_export_that_expands_too_far_is_refused(local, tmp_path, monkeypatch):
    monkeypatch.setattr("openbrain.formats.archives.ALWAYS_UNPACKED", 0)
    with pytest.raises(InvalidInputError, match="more than 200 times"):
        local.import_(packed(tmp_path, {f"Page {A}.md": "a" * 1_000_000}, "parts"))


@pytest.mark.parametrize(
    ("whole", "notice"),
    [
        (
            {"notes": [{"text": "a"}], "users": [{"age": 3}], "version": 2},
            "The rows were read from 'notes'. Left out: 'users', 'version'.",
        ),
        ({"cards": [{"name": "a", "due": "May"}], "n": 0}, "The rows were read from 'cards'."),
        ({"note": "Exported", "rows": [{"text": "a"}]}, "read as one row, with 'rows' in its"),
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_the_reply_says_which_list_held_the_rows(local, tmp_path, whole, notice, indent):
    reply = local.import_(saved(tmp_path, "a.json", json.dumps(whole, indent=indent)))
    assert (reply.imported, notice in reply.notices[0]) == (1, True)


def test_a_date_column_that_cannot_be_read_costs_no_row_and_is_named(local, tmp_path):
    reply = local.import_(saved(tmp_path, "a.csv", "Notes,Created time\nLong,01/02/2024\n"))
    assert reply.imported == 1
    assert "'Created time' cannot be read" in reply.notices[0]
    assert "--date-order" in reply.notices[0]


def test_a_wrapper_is_not_taken_for_a_row_because_it_has_a_title(local, tmp_path):
    with pytest.raises(InvalidInputError, match="it has title, data"):
        local.import_(saved(tmp_path, "a.json", '{"title": "All", "data": {"rows": ["a"]}}'))


def test_a_row_whose_title_is_now_found_keeps_the_key_that_it_had(local, tmp_path):
    local.import_(saved(tmp_path, "a.csv", "Name,Notes,Category\nDune,Long,novel\n"))
    local.export(tmp_path / "out.jsonl")
    row = json.loads((tmp_path / "out.jsonl").read_text())
    assert (row["title"], row["tags"]) == ("Dune", ["novel"])
    assert row["idempotency_key"] == "fe079ae158f193291a78aab0a1b5b932"


@pytest.mark.parametrize(
    "written",
    [
        "Tue Mar 05 2024 20:00:00 GMT+0900 (Japan Standard Time)",
        "March 5, 2024 8:00 PM (GMT+9)",
        "2024-03-05 16:30 utc+5:30",
        "2024-03-05 12:00 CET+1",
        "March 5, 2024 3:00 AM GMT-8",
        "March 5, 2024 8:00 PM → March 6, 2024 9:00 PM (GMT+9)",
        "March 5, 2024 8:00 PM (GMT+9) → 9:00 PM",
        "5 de março de 2024 8:00 (GMT-3)",
        "2024年3月5日 20:00 (GMT+9)",
    ],
)
def test_an_offset_after_gmt_is_ahead_of_it(written):
    assert parse_recorded(written).start.isoformat() == "2024-03-05T11:00:00+00:00"


@pytest.mark.parametrize("written", ["30 de febrero de 2024", "marzo de 2024", "a → b → c"])
def test_what_names_no_day_is_refused_in_any_language(written):
    with pytest.raises(InvalidInputError, match="Cannot read"):
        parse_recorded(written)


@pytest.mark.parametrize(
    ("name", "content", "title", "words"),
    [
        ("jira.csv", "Summary,Status,Description\nFix login,Open,On Safari", "Fix login", "Safari"),
        ("trello.csv", "Card ID,Card Name,Labels\n1,Plan trip,travel", "Plan trip", "trip"),
        ("books.csv", "Book,Author,Rating\nDune,Herbert,5", "Dune", "Rating: 5"),
        ("books.csv", "\ufeffRating,Name,Genre\n7,Dune,sf", "Dune", "Genre: sf"),
        ("a.json", '[{"title": "T", "description": "Slow", "labels": [{"id": 1}]}]', "T", "Slow"),
        ("a.json", '{"activeNotes": [{"text": "A"}], "trashedNotes": [{"text": "B"}]}', "A", "A"),
    ],
)
def test_a_table_of_any_app_finds_its_titles(
    no_models, brain, tmp_path, name, content, title, words
):
    (tmp_path / name).write_text(content, encoding="utf-8")

    brain.import_(tmp_path / name)

    (memory,) = brain.browse().memories
    assert (memory.title, words in memory.text) == (title, True)
