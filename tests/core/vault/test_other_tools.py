"""Vaults as Obsidian, its plugins and sync tools leave them."""

import base64
import json
import random
import subprocess
import textwrap

import pytest

from openbrain import ConflictError, InvalidInputError, VaultError
from openbrain.markdown import layout, sync_tools
from openbrain.markdown.git import Repository
from openbrain.markdown.sections import appended, section_text, with_section

DATA = base64.b64encode(random.Random(1).randbytes(1500)).decode()
IMAGE = f"![label](data:image/png;base64,{DATA})"
SETTINGS = '%% kanban:settings\n```\n{"kanban-plugin":"board"}\n```\n%%'
ARCHIVE = "***\n\n## Archive\n\n- [x] Old"
SCENE = f"## Drawing\n```compressed-json\n{DATA[:256]}\n\n{DATA[256:300]}\n```\n%%"
DRAWING = f"# Excalidraw Data\n\n## Text Elements\nPond ^a1B2c3D4\n\n%%\n{SCENE}"
STANDUP = "Attendees: Anna, Ben, Carla, Dev\nRoom 4\nAgenda: last week, blockers, next steps\n"
OFFER = "# Offer\n\nThe price is 900 euros.\n\n- [x] Send the offer\n"
OLD_OFFER = "# Offer\n\nThe price is 700 euros.\n\n- [ ] Send the offer\n"


def listed(notes):
    return sorted(each.path for each in notes.note_list().notes)


def named(notes, rule):
    return sorted(each.path for each in notes.doctor(rule=rule).findings)


def offload(vault, path):
    vault[sync_tools.placeholder_of(path)] = b"bplist00"
    (vault.root / path).unlink()


def test_an_image_is_not_indexed_or_counted_and_outlasts_every_change(notes, vault):
    image = f"![label](data:image/png;base64,{DATA * 501})"
    vault["Boiler.md"] = original = f"# Boiler\r\n\r\n{image}\r\n\r\nThe plumber is Zoltan.\r\n"
    note = notes.fetch(notes.search("Zoltan").results[0].id)
    assert len(note.text) < 100
    notes.note_edit("Boiler", old_text="![label]", new_text="Photo: ![plate]")
    assert vault["Boiler.md"] == original.replace("![label]", "Photo: ![plate]")
    notes.undo()
    notes.note_move("Boiler", "house/")
    notes.undo()
    notes.forget(note.id)
    notes.undo()
    assert vault["Boiler.md"] == original


def test_a_label_can_be_moved_but_not_dropped_or_made_up(notes, vault):
    other = IMAGE.replace("png", "gif")
    vault["a.md"] = f"{IMAGE}\n{other}\n"
    note = notes.fetch("a")
    one, two = note.text.split("\n")
    with pytest.raises(ConflictError, match="would erase an image"):
        notes.note_replace("a", one, if_version=note.version)
    notes.note_replace("a", f"{two}\n{one}", if_version=note.version)
    notes.supersede(note.id, notes.capture("The pictures are out of date.").id)
    assert vault["a.md"].endswith(f"{other}\n{IMAGE}\n")
    with pytest.raises(ConflictError, match="does not hold"):
        notes.note_append(note.id, "[encoded 0123abcd]")


def test_no_title_or_file_name_comes_from_encoded_data(notes, vault):
    vault["a.md"] = f"# {IMAGE.replace('label', '')} Kiln\n"
    vault["Garden.excalidraw.md"] = DRAWING
    assert notes.fetch("a").title == "Kiln"
    assert notes.fetch("Garden.excalidraw.md").title == "Garden.excalidraw"
    saved = notes.fetch(notes.capture(f"{IMAGE.replace('label', '')}\nThe new glaze").id)
    assert saved.title == "The new glaze"
    assert saved.path.endswith(" The new glaze.md")
    assert DATA in vault[saved.path]


def test_a_private_key_is_still_masked_whole(notes, vault):
    key = "PRIVATE KEY-----"
    vault["a.md"] = f"-----BEGIN {key}\n{textwrap.fill(DATA, 64)}\n-----END {key}\n"
    assert notes.fetch("a").text.startswith("[masked ")


@pytest.mark.parametrize(
    "closing",
    [
        SETTINGS,
        f"{ARCHIVE}\n\n{SETTINGS}",
        DRAWING,
        f"%%\n# Excalidraw Data\n## Text Elements\n{SCENE}",
        f"# Text Elements\nPond ^a1B2c3D4\n\n%%\n{SCENE[1:]}",
        '%% other:state\n```json\n{"zoom": 2}\n```\n%%',
    ],
    ids=range(6),
)
def test_additions_go_before_a_closing_block(closing):
    body = f"## Goal\n\n- a\n\n\n{closing}"
    assert appended(body, "- b") == appended(body, "- b", "Goal") == body.replace("- a", "- a\n- b")
    assert appended(body, "b", "Log") == body.replace("- a", "- a\n\n## Log\n\nb")
    assert with_section(body, "Goal", "c") == body.replace("- a", "c")
    assert section_text(body, "goal") == "- a"
    assert appended(closing, "b") == f"b\n\n{closing}"


def test_a_board_takes_tasks_and_logs_and_a_note_about_boards_is_none(notes, vault):
    vault["projects/Studio.md"] = f"## Next\n\n- [ ] Clay\n\n{ARCHIVE}\n\n{SETTINGS}"
    notes.task_create("Pay the rent", project="Studio")
    notes.project_update("Studio", log="It works")
    notes.note_append("Studio", "- [x] Older", heading="Archive")
    assert vault["projects/Studio.md"].endswith(f"works\n\n{ARCHIVE}\n- [x] Older\n\n{SETTINGS}")
    assert "keeps only cards" in notes.note_append("Studio", "Prose").notices[0]
    example = f"````\n{SETTINGS}\n````"
    assert appended(example, "b") == f"{example}\n\nb"


def test_stale_copies_are_no_notes_and_the_doctor_names_them(notes, vault):
    copies = [
        "Offer.sync-conflict-20260301-101500-ABCDEFG.md",
        "Offer (Sam's conflicted copy 2026-03-01).md",
        "Offer (In Konflikt stehende Kopie von Sam 2026-03-01).md",
        *("Offer-DESKTOP-4F7K2QX.md", "Offer-Sam’s MacBook Pro.md", "Offer 2.md"),
    ]
    vault["Offer.md"] = OFFER
    for path in (*copies, "logseq/bak/pages/Offer/2026.md", "logseq/version-files/local/Offer.md"):
        vault[path] = OLD_OFFER
    assert listed(notes) == ["Offer.md"]
    assert notes.task_list().tasks == []
    assert named(notes, "sync-conflict") == sorted(copies)
    assert named(notes, "stale-copy") == ["logseq/bak", "logseq/version-files"]
    (vault.root / "Offer.md").unlink()
    assert "Offer 2.md" in listed(notes)


def test_a_note_that_only_looks_like_a_copy_stays(notes, vault):
    files = {
        "Chapter.md": "She left the harbour at dawn.",
        "Chapter 2.md": "The storm came on the third day.",
        "Offer.md": OFFER,
        "Offer 2.md": OLD_OFFER.replace("# Offer", "# Offer 2"),
        "Offer 3.md": f"---\nbrain_index: true\n---\n{OFFER}",
        "Offer-v2.md": OLD_OFFER,
        "Offer 17.md": OLD_OFFER,
        "Standup.md": f"{STANDUP}We chose walrus hosting.",
        "Standup 2.md": f"{STANDUP}We dropped the pelican contract.",
        "Setup-DESKTOP-4F7K2QX.md": "Drivers",
        "Dropbox (what a conflicted copy is).md": "Two versions",
        "Talks (conflict review 2026-03-01).md": "Minutes",
        **dict.fromkeys(("Week.md", "Week 1.md", "Week 2.md"), "Run and swim"),
    }
    for path, text in files.items():
        vault[path] = text
    assert listed(notes) == sorted(files)


def test_what_earlier_rules_indexed_is_read_again(notes, vault, monkeypatch):
    vault["Offer.md"], vault["Offer 2.md"] = OFFER, OLD_OFFER
    with monkeypatch.context() as earlier:
        earlier.setattr(sync_tools, "possible_originals", lambda _: [])
        earlier.setattr(layout, "_RULES", 1)
        vault["brain.config.json"] = "{}"
        assert len(listed(notes)) == 2
    vault["brain.config.json"] = "{ }"
    assert listed(notes) == ["Offer.md"]


def test_an_offloaded_note_is_not_a_deleted_one(notes, vault):
    vault["notes/Lease.md"] = text = "It ends in October.\n"
    vault["Other.md"] = "See [[Far]]."
    vault["notes/.Far.md.icloud"] = b"bplist00"
    before = notes.fetch("Lease")
    offload(vault, "notes/Lease.md")
    assert [each.id for each in notes.search("October").results] == [before.id]
    assert named(notes, "offloaded") == ["notes/Far.md", "notes/Lease.md"]
    assert named(notes, "broken-link") == named(notes, "unreadable") == []
    for change in (notes.note_create, notes.note_append):
        with pytest.raises(VaultError, match="iCloud has offloaded it"):
            change("Lease", "New")
    vault["notes/Lease.md"] = text
    (vault.root / "notes/.Lease.md.icloud").unlink()
    assert notes.fetch("Lease").version == before.version
    offload(vault, "notes/Lease.md")
    assert "notes/Lease.md" in listed(notes)
    (vault.root / "notes/.Lease.md.icloud").unlink()
    assert listed(notes) == ["Other.md"]


def test_an_offloaded_note_is_not_committed_as_deleted(vault):
    subprocess.run(["git", "init", "-q", vault.root], check=True)
    vault["a.md"], vault["b.md"] = "One", "Two"
    repository = Repository.around(vault.root, layout.GitConfig())
    repository.commit(["a.md"], "First")
    offload(vault, "a.md")
    assert repository.uncommitted() == ["b.md"]


def test_an_excluded_folder_that_we_write_to_still_works_and_that_is_said(notes, vault):
    filters = ["Archive/", "/daily/", "Private/"]
    vault[".obsidian/app.json"] = json.dumps({"userIgnoreFilters": filters})
    vault["Plan.md"] = vault["Private/Diary.md"] = "Dig the pond."

    notes.archive("Plan")
    notes.task_create("Buy milk")

    assert "archive/Plan.md" in vault
    assert [each.text for each in notes.task_list().tasks] == ["Buy milk"]
    assert [each.status for each in notes.search("pond").results] == ["archived"]
    assert notes.vault_attach(vault.root).notices[1].startswith("daily/ is indexed all the same")


def test_a_day_to_come_in_a_name_is_no_date_of_writing(notes, vault):
    vault["Tax deadline 2099-04-15.md"] = "File the return."

    assert notes.search("return").results[0].created_at.year < 2099


def test_excluded_files_are_left_out_but_their_links_are_kept(notes, vault):
    for path in ("Private/Therapy.md", "work/Private/Plan.md", "a.draft.md", "Shop.md"):
        vault[path] = "See [[Shop]] and [[Therapy]]."
    assert len(listed(notes)) == 4
    filters = ["private/", r"/\.DRAFT\./", "/(/", 7]
    vault[".obsidian/app.json"] = json.dumps({"userIgnoreFilters": filters})
    assert listed(notes) == ["Shop.md", "work/Private/Plan.md"]
    assert named(notes, "broken-link") == []
    vault[".obsidian/templates.json"] = "{,}"
    assert notes.doctor().by_rule["obsidian-settings"] == 2
    assert layout.Layout(vault.root).is_excluded("Private/scan.pdf")
    assert not layout.Layout(vault.root).is_excluded("work/scan.pdf")
    with pytest.raises(InvalidInputError, match="excluded in Obsidian"):
        notes.note_move("Shop", "Private/")
    notes.note_move("Shop", "Store")
    assert vault["Private/Therapy.md"] == "See [[Store]] and [[Therapy]]."


@pytest.mark.parametrize("has_sets", [False, True])
def test_periodic_notes_place_and_date_notes(notes, vault, has_sets):
    day = {"enabled": True, "folder": "Days", "format": "YYMMDD"}
    month = {"enabled": True, "folder": "Months", "format": ""}
    settings = {"daily": day | {"template": "Day.md"}, "monthly": month}
    if has_sets:
        own = {"id": "Own", "day": day | {"templatePath": "Day.md"}, "month": month}
        settings = {"activeCalendarSet": "Own", "calendarSets": [{"id": "Other"}, own]}
    vault[".obsidian/plugins/periodic-notes/data.json"] = json.dumps(settings)
    vault[".obsidian/daily-notes.json"] = '{"folder": "Core"}'
    vault["Day.md"], vault["Days/240507.md"], vault["Months/2024-05.md"] = "Mood:", "a", "b"
    assert notes.daily_log("Met Ana", day="2025-01-02").path == "Days/250102.md"
    assert "Mood:" in vault["Days/250102.md"]
    assert "Day.md" not in listed(notes)
    days = [str(notes.fetch(e).created_at.astimezone().date()) for e in ("240507", "2024-05")]
    assert days == ["2024-05-07", "2024-05-01"]
    vault[".obsidian/community-plugins.json"] = "[]"
    assert notes.daily_log(day="2025-01-02").path == "Core/2025-01-02.md"


def test_daily_notes_keep_to_the_language_of_the_vault(notes, vault):
    vault[".obsidian/daily-notes.json"] = '{"format": "YYYY/MMMM/DD dddd", "template": "Day"}'
    vault["Day.md"] = "{{date:dddd}}"
    vault["2024/Mai/07 Dienstag.md"], vault["2024/Mai/08 keskiviikko.md"] = "a", "b"
    assert notes.daily_log("x", day="2024-05-08").path == "2024/Mai/08 keskiviikko.md"
    assert notes.daily_log("x", day="2025-03-02").path == "2025/März/02 Sonntag.md"
    assert "\nSonntag\n" in vault["2025/März/02 Sonntag.md"]


def test_a_canvas_links_to_notes_and_follows_their_moves(notes, vault):
    cards = [
        {"type": "file", "file": "notes/Préis.md", "subpath": "#Plans"},
        {"type": "file", "file": "old/Préis.md"},
        {"type": "text", "text": 'See\n"[[notes/Préis|it]]"'},
    ]
    vault["Plan.canvas"] = canvas = json.dumps({"nodes": cards}, indent="\t", ensure_ascii=False)
    vault["Broken.canvas"], vault["notes/Préis.md"] = '{"file": "\\x', "Per seat"
    assert [each.path for each in notes.note_links("Préis").backlinks] == ["Plan.canvas"]
    assert (named(notes, "orphan-note"), named(notes, "broken-link")) == ([], ["Plan.canvas"])
    notes.note_move("Préis", "sales/List")
    assert vault["Plan.canvas"] == canvas.replace("notes/Préis", "sales/List")
    notes.undo()
    assert vault["Plan.canvas"] == canvas
