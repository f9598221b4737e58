"""Importing documents."""

import os
import shutil
from datetime import UTC, date, datetime
from email.message import EmailMessage

import pytest

from openbrain import Brain
from openbrain.base.errors import InvalidInputError
from openbrain.features.transfer.importing import import_
from openbrain.formats.documents.content import LARGEST_FILE, LARGEST_MARKUP, LONGEST_DOCUMENT
from support.documents import HERE, MADE, decision, scanned, with_part, zipped
from support.folder import Folder

HANDBOOKS = [MADE / "handbook.pdf", MADE / "printed.pdf", MADE / "handbook.docx"]
HANDBOOKS += [MADE / "handbook.epub", HERE / "handbook.html"]
PAGE = """<!doctype html><html><head><meta charset="{charset}"><title>Crème brûlée | Cooks</title>
<meta property="article:published_time" content="2023-04-05T10:00:00Z">
<link rel="canonical" href="https://cooks.example/creme"><script>track("visit")</script></head>
<body><nav><a href="/">Home</a></nav><div class="cookie-banner">We use cookies</div>
<main><h1>Crème brûlée</h1><p>Bake it at 150 °C for <b>forty</b>
minutes.</p><img src="data:image/png;base64,AAAA" alt="Six ramekins"></main>
<footer>All rights reserved</footer></body></html>"""


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "papers")


def stored(brain):
    listed = brain.browse(limit=100, all_projects=True).memories
    return {each.ref: brain.fetch(each.id) for each in listed}


def imported(brain, folder, name, content, **options):
    folder[name] = content
    brain.import_(folder.root / name, **options)
    return stored(brain)[name]


def message(subject, body, *, id, day=5, subtype="plain", charset="utf-8"):
    mail = EmailMessage()
    mail["From"], mail["To"] = "Zoë Brandt <zoe@example.org>", "team@example.org"
    mail["Subject"], mail["Message-ID"] = subject, f"<{id}@example.org>"
    mail["Date"] = f"Tue, {day:02} Mar 2024 09:30:00 +0100"
    mail.set_content(body, subtype=subtype, charset=charset, cte="quoted-printable")
    return mail


@pytest.mark.parametrize("path", HANDBOOKS, ids=lambda path: path.name)
def test_a_document_is_one_memory_with_its_title_date_and_sentences(plain, path):
    reply = plain.import_(path)

    assert (reply.imported, reply.failed, plain.status().memories) == (1, 0, 1)
    document = stored(plain)[path.name]
    assert (document.title, document.kind) == ("Orchard handbook", "document")
    assert (document.source, document.created_at.date()) == (path.name, date(2024, 3, 5))
    for sentence in (  # The first crosses lines in one of two columns.
        "The sprinklers are switched on when the sensor in the lower field reads minus two degrees",
        "Señor Íñigo Muñoz of Logroño",
        "the finest labels from Łódź",
        "| Gräfin von Paris | November | 9 weeks | €44 |",
    ):
        assert sentence in document.text
    assert plain.import_(path).skipped == 1


@pytest.mark.parametrize("name", ["handbook.pdf", "printed.pdf"])
def test_a_question_is_answered_with_the_right_page(brain, name):
    brain.import_(MADE / name)

    for question, words, page in (
        ("When are the sprinklers switched on?", "minus two degrees", 2),
        ("What does a crate of Gräfin von Paris cost?", "Price per crate: €44", 3),
        ("Who services the press?", "Íñigo Muñoz", 4),
    ):
        reply = brain.ask(question)
        assert reply.answered, question
        assert words in reply.answer
        assert f"page {page})" in reply.answer
        assert reply.sources[0].page == page
    assert not brain.ask("What does a crate of Jonagold cost?").answered


@pytest.mark.parametrize("name", ["tables.pdf", "tables-printed.pdf"])
def test_a_printed_table_keeps_its_columns_with_tight_wrapped_and_empty_cells(plain, name):
    plain.import_(HERE / name)

    assert stored(plain)[name].text.splitlines()[3:] == [
        "| Role | Duty | Hours a week |",
        "| --- | --- | --- |",
        "| Head of the packing shed | Checks every crate before it leaves, and signs the green "
        "book at the end of each working day in the season | 12 |",
        "| Cook |  | 8 |",
        "Between the tables comes a paragraph of ordinary prose, which is long enough to run "
        "across all of them.",
        "| Room | Monday | Tuesday | Price per night |",
        "| --- | --- | --- | --- |",
        "| Tournesol | Ana | Chloé | €140 |",
        "| Cellar |  | Dmitri | €60 |",
        "Thank you.",
    ]


def test_a_hit_names_its_page_slide_or_heading_and_fetch_reads_on_from_there(plain):
    for name in ("printed.pdf", "handbook.docx", "season.pptx"):
        plain.import_(MADE / name)

    hits = {each.ref: each for each in plain.search("pallets", limit=5).results}
    assert (hits["printed.pdf"].page, hits["printed.pdf"].heading) == (4, "Page 4")
    assert hits["printed.pdf"].text.startswith("Suppliers")
    assert (hits["handbook.docx"].page, hits["handbook.docx"].heading) == (None, "Suppliers")
    word = hits["handbook.docx"]
    assert plain.fetch(word.id, offset=word.starts_at).text.startswith(word.text)
    slide = plain.search("school contract").results[0]
    assert (slide.title, slide.heading) == ("The season in review", "Slide 2: Juice sales")


@pytest.mark.parametrize(
    ("declared", "saved"),
    [("utf-8", "utf-8"), ("utf-8", "utf-8-sig"), ("utf-8", "utf-16"), ("iso-8859-1", "cp1252")],
)
def test_a_web_page_keeps_its_article_and_none_of_its_furniture(plain, folder, declared, saved):
    page = imported(plain, folder, "page.html", PAGE.format(charset=declared).encode(saved))

    assert page.text == "# Crème brûlée\n\nBake it at 150 °C for forty minutes.\n\nSix ramekins"
    assert (page.title, page.created_at.date()) == ("Crème brûlée", date(2023, 4, 5))
    assert page.details["document"]["url"] == "https://cooks.example/creme"


@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
def test_markdown_gives_the_same_however_it_was_saved(plain, folder, line_end, encoding):
    text = "---\ntitle: Café rota\ndate: 2024-02-01\ntags: [work]\n---\nZoë opens.\n\nAl closes.\n"

    rota = imported(plain, folder, "rota.md", text.replace("\n", line_end).encode(encoding))

    assert (rota.title, rota.text, rota.tags) == ("Café rota", "Zoë opens.\n\nAl closes.", ["work"])
    assert rota.created_at.date() == date(2024, 2, 1)


def test_a_thought_on_each_line_is_still_rows_and_the_format_decides_either_way(plain, folder):
    folder["lines.md"] = "Buy stamps\nThe boiler is serviced in June\n"
    folder["other.md"] = "Fix the gate\nOil the hinge\n"
    folder["headed.md"] = "# Errands\nPost the parcel\nCall the vet\n"

    assert plain.import_(folder.root / "lines.md").imported == 2
    assert plain.import_(folder.root / "other.md", format="document").imported == 1
    assert plain.import_(folder.root / "headed.md", dry_run=True).imported == 1
    assert plain.import_(folder.root / "headed.md", format="text").imported == 3


def test_a_misnamed_file_is_read_as_what_it_is(plain, folder):
    document = imported(plain, folder, "download", (MADE / "handbook.docx").read_bytes())

    assert document.title == "Orchard handbook"


def test_an_email_has_its_subject_sender_and_date_and_is_the_same_in_a_mailbox(plain, folder):
    first = message(
        "Rénovation", "<p>The tiler comes on <b>Friday</b>, à 9h.</p>", id=1, subtype="html"
    )
    first.add_attachment(b"%PDF-", maintype="application", subtype="pdf", filename="quote.pdf")
    second = message("Keys", "Café first.\nFrom there, go left.\n", id=2, day=6, charset="latin-1")
    folder["one.eml"] = bytes(first)
    folder["all.mbox"] = b"".join(
        b"From zoe@example.org Tue Mar  5 09:30:00 2024\n"
        + bytes(each).replace(b"\nFrom there", b"\n>From there")
        + b"\n"
        for each in (first, second)
    )

    alone, together = (plain.import_(folder.root / name) for name in ("one.eml", "all.mbox"))

    assert "one.eml has attachments, which were not read" in alone.notices[0]
    assert (together.imported, together.skipped) == (1, 1)
    mail, other = (plain.fetch(plain.search(e).results[0].id) for e in ("tiler", "left"))
    assert (mail.title, mail.author) == ("Rénovation", "Zoë Brandt")
    assert mail.created_at == datetime(2024, 3, 5, 8, 30, tzinfo=UTC)
    assert mail.text.endswith("Attachments: quote.pdf\n\nThe tiler comes on Friday, à 9h.")
    assert other.text.endswith("Café first.\nFrom there, go left.")


@pytest.mark.parametrize("as_zip", [False, True], ids=["folder", "zip"])
def test_what_cannot_be_read_is_named_with_its_cause_and_the_rest_goes_in(notes, folder, as_zip):
    pdf = (MADE / "handbook.pdf").read_bytes()
    files = {
        "good/handbook.pdf": pdf,
        "good/plan.md": "Dig the pond\nin spring\n",
        "half.pdf": scanned(before=(MADE / "printed.pdf").read_bytes()),
        "cut.pdf": pdf[: len(pdf) // 2],
        "cut.docx": (MADE / "handbook.docx").read_bytes()[:2000],
        "blank.html": "<p>&#65279;</p>",
        "empty.pptx": b"",
        "locked.docx": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500),
        "locked.pdf": (MADE / "locked.pdf").read_bytes(),
        "old.doc": b"\xd0\xcf\x11\xe0",
        "scan.pdf": scanned(),
        "photo.jpg": b"\xff\xd8",
        "~$cut.docx": b"lock",
        "good/plan.sync-conflict-20240305-101500-ABCDEFG.md": "Dig the pond\n",
    }
    for name, content in ({"all.zip": zipped(files)} if as_zip else files).items():
        folder[name] = content

    reply = notes.import_(folder.root / "all.zip" if as_zip else folder.root)

    assert stored(notes).keys() == {"good/handbook.pdf", "good/plan.md", "half.pdf"}
    causes = {
        "blank.html": "has no text",
        "cut.docx": "is damaged",
        "cut.pdf": "is damaged",
        "empty.pptx": "is empty",
        "locked.docx": "is encrypted",
        "locked.pdf": "is encrypted",
        "old.doc": "is in a format that is not read",
        "scan.pdf": "has no text: it is scanned",
    }
    messages = sorted(each.message for each in reply.errors)
    assert (reply.imported, reply.failed) == (3, len(causes))
    for said, (name, cause) in zip(messages, causes.items(), strict=True):
        assert said.startswith(f"{name} {cause}")
    assert "half.pdf has scanned pages, which were left out (5)" in " ".join(reply.notices)
    assert "Left out 1 file of other kinds (.jpg)." in reply.notices


def test_a_single_file_that_cannot_be_read_is_an_error(plain):
    with pytest.raises(InvalidInputError, match=r"^locked\.pdf is encrypted\. Open it"):
        plain.import_(MADE / "locked.pdf")


def test_a_file_past_a_limit_of_size_or_expansion_is_refused(plain, folder):
    folder["huge.pdf"] = b"%PDF-1.7\n"
    os.truncate(folder.root / "huge.pdf", LARGEST_FILE + 1)
    bomb = b" " * (LARGEST_MARKUP + 1)
    folder["bomb.docx"] = with_part(MADE / "handbook.docx", "word/document.xml", bomb)
    folder["long.md"] = "# Long\n" + "word " * (LONGEST_DOCUMENT // 5)
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    container = f'<!DOCTYPE c [<!ENTITY e0 "ha">{laughs}]><c>&e10;</c>'
    folder["laughs.epub"] = with_part(MADE / "handbook.epub", "META-INF/container.xml", container)

    for name, cause in {
        "huge.pdf": "has more than 200,000,000 bytes",
        "bomb.docx": "unpacks to more than 50,000,000 bytes",
        "long.md": "has more than 5,000,000 characters",
        "laughs.epub": "is damaged",
    }.items():
        with pytest.raises(InvalidInputError, match=cause):
            plain.import_(folder.root / name)


def test_a_changed_file_is_a_new_version_that_keeps_what_people_added(plain, folder):
    first = imported(plain, folder, "plan.md", "# Plan\n\nThe launch is in May.\n")
    plain.update(first.id, add_tags=["launch"])

    second = imported(plain, folder, "plan.md", "# Plan, revised\n\nThe launch is in June.\n")

    assert (second.id, second.title, second.tags) == (first.id, "Plan, revised", ["launch"])
    assert plain.status().memories == 1
    assert not plain.search("May").results
    assert "May" in plain.fetch(first.id, version=1).text


def test_files_of_one_name_stay_apart_and_a_moved_one_is_no_second_memory(plain, folder):
    folder["a/README.md"], folder["b/README.md"] = "# A\n\nAlpha.", "# B\n\nBeta."
    for name in "ab":
        plain.import_(folder.root / name / "README.md")
    shutil.move(folder.root / "a", folder.root / "c")

    assert plain.import_(folder.root).imported == 0
    assert plain.status().memories == 2


def test_a_copy_that_is_edited_never_overwrites_its_original(plain, folder):
    imported(plain, folder, "acme.md", "# Offer\n\nFor Acme.")
    folder["globex.md"] = folder["acme.md"]
    assert plain.import_(folder.root / "globex.md").skipped == 1

    imported(plain, folder, "globex.md", "# Offer\n\nFor Globex.")

    assert stored(plain)["acme.md"].text.endswith("For Acme.")


def test_uploads_of_one_name_are_one_document_only_with_one_title(plain, folder):
    uploader = plain.acting_as(is_remote=True)
    for text in ("# Shop\n\nOrders.", "# Garden\n\nBeans.", "# Shop\n\nRefunds."):
        folder["README.md"] = text
        reply = import_.run(plain.runtime, uploader.caller, {"path": folder.root / "README.md"})

    assert reply.notices[0].startswith("A new version was made of README.md.")
    assert sorted(e.text[-6:] for e in plain.browse().memories) == ["Beans.", "funds."]


@pytest.mark.parametrize(
    "dating",
    [
        "**Date:** Tuesday, March 5, 2024 (Room 4)",
        "* Date: 2024-03-05 <!-- optional -->",
        "## Date\n\n5 March 2024",
    ],
)
def test_a_date_is_found_as_it_is_written_and_code_gives_no_title(plain, folder, dating):
    text = f"```sh\n# remove the old build\n```\n\n# Minutes\n\n{dating}\n"

    minutes = imported(plain, folder, "a.md", text)

    assert (minutes.title, minutes.created_at.date()) == ("Minutes", date(2024, 3, 5))


def test_a_year_names_no_successor(plain, folder):
    folder["travel.md"] = "# Travel\n\nStatus: Superseded by the 2024 policy"
    folder["2024-12-party.md"] = "# Party"

    plain.import_(folder.root)

    assert [(e.title, e.links) for e in stored(plain).values()] == [("Party", [])]


def test_ordinary_words_do_not_make_a_file_mail_or_a_section_a_banner(plain, folder):
    folder["log.txt"] = "Received: parcel from DHL\nPaid the rent\n"
    section = '<h1>HTTP</h1><section id="cookie-handling"><p>A jar holds them.</p></section>'

    assert plain.import_(folder.root / "log.txt").imported == 2
    assert imported(plain, folder, "http.html", section).text.endswith("A jar holds them.")


def test_a_forgotten_or_purged_document_does_not_come_back(plain, folder):
    one, other = (imported(plain, folder, f"{e}.md", f"# {e}\n\nOf {e}.") for e in ("x", "y"))
    plain.forget(one.id)
    plain.purge(other.id, confirm=True)

    assert plain.import_(folder.root).skipped == 2
    assert plain.status().memories == 0


def test_an_import_of_documents_can_be_tried_undone_and_repeated(plain):
    assert plain.import_(MADE, dry_run=True).imported == 5
    assert plain.status().memories == 0
    plain.undo(batch=plain.import_(MADE).batch)

    assert plain.status().memories == 0
    assert plain.import_(MADE).imported == plain.status().memories == 5


def test_a_secret_in_a_document_is_masked(plain, folder):
    runbook = imported(plain, folder, "run.html", "<h1>Runbook</h1><p><b>Password:</b> Tr0ub4dor&3")

    assert "Tr0ub4dor" not in runbook.model_dump_json()


@pytest.mark.parametrize(
    "status",
    [
        "Superseded by [2. Use PostgreSQL](0002-use-postgresql.md)",
        "Accepted\n\nSuperceded by [2. Use PostgreSQL](0002-use-postgresql.md)",
        "**Superseded** by ADR-0002",
    ],
)
def test_a_decision_record_has_its_own_date_and_is_superseded_as_it_says(plain, folder, status):
    folder["0001-use-mysql.md"] = decision(1, "Use MySQL", "2021-02-03", status, "Orders: MySQL.")
    folder["0002-use-postgresql.md"] = decision(
        2, "Use PostgreSQL", "2023-06-01", "Accepted\n\nSupersedes 1", "Orders: PostgreSQL."
    )

    plain.import_(folder.root)

    assert [each.title for each in plain.search("orders").results] == ["2. Use PostgreSQL"]
    (then,) = plain.search("orders", as_of="2022-01-01").results
    assert (then.title, then.valid_until.date()) == ("1. Use MySQL", date(2023, 6, 1))


def test_documents_from_one_template_are_no_conflict(brain, folder):
    for number, (name, day) in enumerate((("MySQL", "2021-02-03"), ("Redis", "2023-06-01")), 1):
        body = f"We will use {name} as our database. The owner is the {name} team."
        folder[f"000{number}.md"] = decision(number, f"Use {name}", day, "Accepted", body)
    brain.import_(folder.root)

    brain.audit(all=True)

    assert brain.conflicts_list().conflicts == []


@pytest.mark.slow
def test_a_book_goes_to_a_server_and_through_an_export(server, folder, tmp_path, monkeypatch):
    folder["book.md"] = "# Book\n\n" + "".join(f"Line {n} of the book.\n" for n in range(45_000))
    shutil.copy(MADE / "printed.pdf", folder.root)

    with Brain.connect(server.url, server.token()) as remote:
        assert remote.import_(folder.root).imported == 2
        assert remote.search("pallets").results[0].page == 4
        remote.export(tmp_path / "all.jsonl")

    monkeypatch.delenv("OPENBRAIN_DB_URL", raising=False)
    with Brain.open(tmp_path / "second") as second:
        assert second.import_(tmp_path / "all.jsonl").imported == 2
        assert "Line 44999 " in second.search("44999").results[0].text
        assert second.import_(folder.root).skipped == 2


def test_a_remote_caller_cannot_have_a_path_read(server):
    token = server.token(role="admin")

    for operation, arguments in (("import", "path"), ("sources_add", "folder")):
        assert server.post(token, operation, **{arguments: str(MADE)}).status_code in (403, 404)
    assert server.brain.status().memories == 0


def test_progress_is_told_page_by_page(plain):
    told = []

    plain.acting_as(progress=lambda *step: told.append(step)).import_(MADE / "printed.pdf")

    assert told[:4] == [("Reading printed.pdf", page, 4) for page in (1, 2, 3, 4)]
