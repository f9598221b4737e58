"""Each page's main action, in a browser."""

import json
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from openbrain.doors.web.pages import PAGES
from support.browser import click, only_in_chromium, says
from support.documents import MADE

pytestmark = pytest.mark.slow

OLD, NEW = "Free shipping starts at 60 euros.", "Free shipping now starts at 80 euros."
SCRIPT = "\"'></title></svg><img src=x onerror=alert(1)><script>alert(2)</script>"


def converse(brain, *said):
    turns = [{"role": "user", "text": text, "key": str(n)} for n, text in enumerate(said)]
    brain.call("record", {"turns": turns, "session": "monday"})
    brain.distil()


def test_a_first_memory_is_captured_corrected_and_taken_back(page, site):
    assert page.url == f"{site.url}/"
    assert page.evaluate("document.cookie") == ""
    expect(page.get_by_role("heading", level=1)).to_have_text("Your memory starts here")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Capture")
    page.keyboard.press("Escape")
    old = site.brain.capture(OLD, tags="shipping")

    page.keyboard.press("c")
    page.get_by_label("What to remember").fill(NEW)
    click(page, "#shipping")
    page.get_by_label("What to remember").press("Control+Enter")
    says(page, "Saved")
    expect(page.locator(".hint")).to_contain_text(OLD)
    click(page, "It replaces that")
    says(page, "Superseded")
    assert site.brain.fetch(old.id).status == "superseded"
    [new] = site.brain.browse(tags="shipping").memories

    page.keyboard.press("e")
    page.locator("#edit textarea").fill(NEW.replace("80", "90"))
    page.keyboard.press("Control+Enter")
    expect(page.locator(".history ins").first).to_have_text("90")
    says(page, "Saved")
    page.keyboard.press("z")
    says(page, "Undone")
    assert site.brain.fetch(new.id).text == NEW

    for button, said, status in (
        ("Archive", "Archived", "archived"),
        ("Unarchive", "Back", "active"),
        ("Delete", "Deleted", "deleted"),
        ("Restore", "Restored", "active"),
    ):
        click(page, button)
        says(page, said)
        assert site.brain.fetch(new.id).status == status
    click(page, "Supersede")
    page.get_by_label("What is true now?").fill("Shipping is always free.")
    click(page, "Save, and end")
    says(page, "Superseded")
    assert site.brain.fetch(new.id).status == "superseded"


def test_an_edit_never_overwrites_what_changed_meanwhile(page, site):
    saved = site.brain.capture("First")
    page.goto(f"/memory?id={saved.id}")
    page.keyboard.press("e")
    page.locator("#edit textarea").fill("My draft")
    site.brain.update(saved.id, text="Theirs")
    page.keyboard.press("Control+Enter")
    says(page, "Not saved")
    page.errors[:] = [e for e in page.errors if "409" not in e]  # Chromium logs each refusal.
    expect(page.locator(".prose")).to_have_text("Theirs")
    expect(page.locator("#edit textarea")).to_have_value("My draft")

    page.goto("/browse")
    site.brain.update(saved.id, text="Theirs again")
    page.go_back()
    expect(page.locator("#edit")).to_contain_text("has changed since you wrote this draft")
    expect(page.locator(".prose")).to_have_text("Theirs again")
    click(page, "Discard the draft")
    expect(page.locator("#edit textarea")).to_have_value("Theirs again")


def test_memories_are_found_by_search_question_list_and_link(page, site, vault):
    brain = site.brain
    old = brain.capture("The shop is hosted on Heroku.", created_at="2024-01-05", tags="hosting")
    brain.capture("The shop is hosted on Fly.io.", supersedes=old.id, kind="decision")
    vault["Kiln.md"] = "# Kiln\n\nSee the [[Glaze tests|tests]], at **1240** degrees.\n"
    vault["Glaze tests.md"] = "Celadon crazes.\n"

    page.keyboard.press("Control+k")
    box = page.get_by_role("searchbox")
    box.fill("hosted")
    expect(page.locator("#results")).to_contain_text("so far")
    assert not brain.search_history().searches
    box.press("Enter")
    expect(page.locator("#results")).not_to_contain_text("so far")
    expect(page.locator("#results mark").first).to_have_text("hosted")
    page.get_by_text("Why it ranks here").first.click()
    expect(page.locator(".why meter").first).to_be_visible()
    page.get_by_text("Mode and filters").click()
    page.get_by_label("True as of").fill("2024-06-01")
    expect(page.locator("#results .card").first).to_contain_text("Heroku")

    page.goto("/ask")
    page.get_by_label("Question").fill("Where is the shop hosted?")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Source 1").first.click()
    expect(page.locator(".prose")).to_contain_text("Fly.io")

    page.goto("/browse")
    page.get_by_label("Kind").select_option("decision")
    click(page, "Filter")
    expect(page.locator("main .card")).to_have_count(1)
    page.wait_for_load_state()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".prose")).to_contain_text("Fly.io")

    page.goto("/timeline")
    page.get_by_role("link", name="Kiln").click()
    expect(page.locator(".prose strong")).to_have_text("1240")
    page.locator(".prose").get_by_role("link", name="tests").click()
    expect(page.locator(".prose")).to_contain_text("Celadon crazes.")


def test_a_file_is_imported_exported_and_its_import_undone(page, site, write_rows):
    padding = {"metadata": {"note": "." * 4000}}  # So that it is sent in more than one piece.
    rows = write_rows(*({"text": f"Row {n}"} | padding for n in range(300)), {"text": ""})
    page.goto("/capture")
    page.get_by_label("Files, or a zip").set_input_files(rows)
    click(page, "Import")
    expect(page.locator("output")).to_contain_text("Imported 300, skipped 0, failed 1")
    with page.expect_download() as started:
        page.get_by_text("Download the export").click()
    lines = started.value.path().read_text().splitlines()
    assert sum(json.loads(line).get("text", "").startswith("Row") for line in lines) == 300

    page.goto("/activity")
    click(page, "Undo this import")
    says(page, "Undone")
    assert site.brain.status().memories == 0


def test_documents_are_uploaded_and_a_hit_names_its_page(page, site):
    page.goto("/capture")
    page.get_by_label("Files, or a zip").set_input_files(
        [MADE / "printed.pdf", MADE / "locked.pdf"]
    )
    click(page, "Import")
    expect(page.locator("output")).to_contain_text("Imported 1, skipped 0, failed 1")
    expect(page.locator("output")).to_contain_text("locked.pdf is encrypted")
    page.goto("/search?query=pallets")
    page.get_by_role("link", name="Orchard handbook › Page 4").click()
    expect(page.locator(":target")).to_have_text("Page 4")


@only_in_chromium  # Firefox cannot be handed a folder.
def test_a_folder_is_uploaded(page, site):
    site.brain.import_(MADE / "printed.pdf")
    page.goto("/capture")
    page.get_by_label("Or a folder of documents").set_input_files(MADE)
    click(page, "Import")
    expect(page.locator("output")).to_contain_text(
        "Imported 4, skipped 1, failed 1", timeout=60_000
    )


def test_projects_tasks_and_wiki_pages_are_kept(page, site):
    page.goto("/projects")
    page.get_by_label("New project").fill("Café order")
    click(page, "Start")
    says(page, "Project started")
    page.get_by_role("link", name="0 open tasks").click()
    page.get_by_label("New task").fill("Send the quote")
    page.get_by_label("Due").fill("friday")
    click(page, "Add")
    says(page, "Added")
    page.get_by_label("Status of Send").focus()
    for key in ("ArrowDown", "ArrowDown", "Tab"):
        page.keyboard.press(key)
    says(page, "Status changed")
    page.get_by_role("link", name="Send the quote").click()
    page.get_by_label("Assignee").fill("Ana")
    click(page, "Save the task")
    says(page, "Saved")
    assert [(e.status, e.assignee) for e in site.brain.task_list().tasks] == [("blocked", "Ana")]
    page.goto("/")
    expect(page.locator(".task")).to_contain_text("20 Jun 2025")
    page.get_by_label("Done: Send the quote").click()
    says(page, "Done")
    assert [(e.status, e.project) for e in site.brain.task_list(status="all").tasks] == [
        ("done", "Café order")
    ]

    for text in ("Stoneware is fired to 1240 degrees.", "Celadon crazes.", "Shelves need wash."):
        site.brain.capture(text, tags="kiln")
    page.goto("/wiki")
    page.get_by_label("A topic or a name").fill("kiln")
    click(page, "Compile")
    expect(page.locator(".sources")).to_contain_text("1240 degrees")
    site.brain.capture("Mugs warp less when they dry upside down.", tags="kiln")
    site.brain.forget(site.brain.search("shelves").results[0].id)
    page.reload()
    expect(page.locator("main .notice")).to_contain_text("stale: 1 new, 1 changed")
    click(page, "Refresh")
    says(page, "Refreshed")
    expect(page.locator(".prose")).to_contain_text("upside down")
    click(page, "Reject")
    page.get_by_label("What is wrong with it?").fill("Too short")
    page.keyboard.press("Enter")
    expect(page.locator("main .notice")).to_contain_text("Too short")


def test_conflicts_candidates_and_rules_are_decided_by_key(page, site):
    brain = site.brain
    old, _ = brain.capture(OLD), brain.capture(NEW)
    brain.audit(all_=True)
    converse(brain, "We decided to keep orders for ten years.", "We decided to drop the Perl API.")
    brain.acting_as(agent="codex", is_person=False).capture("Never deploy on Sunday.", kind="rule")
    page.goto("/")
    page.get_by_role("link", name="1 conflict to settle").click()
    expect(page.locator("del")).to_have_text("60")
    page.wait_for_load_state()
    page.keyboard.press("1")
    says(page, "Settled")
    assert brain.fetch(old.id).status == "superseded"

    page.goto("/grade")
    first = page.locator(".statement").first.inner_text()
    expect(page.locator(".turns .cited").first).to_contain_text("We decided")
    page.keyboard.press("1")
    page.keyboard.press("2")
    assert len(brain.candidates().candidates) == 2
    page.keyboard.press("Control+Enter")
    says(page, "Graded 2")
    assert [each.text for each in brain.browse(kind="decision").memories] == [first]
    assert not brain.candidates().candidates
    page.keyboard.press("z")
    says(page, "Undone")
    assert len(brain.candidates().candidates) == 2

    page.goto("/browse?kind=episode")
    page.locator(".card", has_text="unreviewed").get_by_role("link").click()
    expect(page.locator(".chat > li").last).to_contain_text("drop the Perl API")

    page.goto("/activity")
    click(page, "Approve")
    says(page, "Approved")
    assert not brain.rules(waiting=True).rules

    for agent in ("cursor", "gemini"):
        brain.acting_as(agent=agent, session="friday").capture(f"By {agent}", tags="friday")
    page.reload()
    page.locator(".card", has_text="By gemini").get_by_role("button").click()
    says(page, "Undone")
    assert [each.text for each in brain.browse(tags="friday").memories] == ["By cursor"]


def test_every_page_is_accessible_fits_a_phone_and_keeps_scripts_inert(page, site, vault, axe):
    brain = site.brain
    links = "[a](javascript:alert(3)) ![b](http://pictures.invalid/b.png) [[x|<script>]]"
    old = brain.capture(f"{OLD} {SCRIPT}", tags="kiln", people=SCRIPT, author=SCRIPT)
    new = brain.capture(f"{NEW} {SCRIPT}", tags="kiln", entities=SCRIPT)
    odd = brain.capture(f"{SCRIPT}\n\n{links}", title=SCRIPT, tags="kiln", entities=SCRIPT)
    brain.link(odd.id, new.id)
    brain.update(odd.id, text=f"{SCRIPT} again\n\n{links}")
    brain.project_create("<img src=x onerror=alert(4)>", goal=SCRIPT)
    brain.task_create(SCRIPT, due="yesterday", assignee=SCRIPT)
    brain.token_create("laptop")
    brain.acting_as(agent="codex", is_person=False).capture(f"Never {SCRIPT}", kind="rule")
    converse(brain, "We decided to keep orders for ten years. <img src=x onerror=alert(5)>", SCRIPT)
    brain.audit(all_=True)
    brain.wiki_refresh("kiln")
    (episode,) = brain.browse(kind="episode").memories
    asked = quote(f"free shipping {SCRIPT}")
    filled = [
        *("/", "/browse", "/timeline", "/tasks", "/projects", "/wiki?topic=kiln", "/conflicts"),
        *("/grade", "/graph", "/map", "/activity", f"/search?query={asked}"),
        *(f"/ask?question={asked}", f"/memory?id={odd.id}&ends={old.id}"),
        *("/conversations", f"/conversation?id={episode.id}", "/session?actor=codex"),
    ]
    others = ["/documents", "/capture", "/settings", "/wiki", "/graph?of=conflicts", "/sign-in"]
    assert {each.partition("?")[0] for each in filled + others} >= set(PAGES)

    for address in filled + others:
        page.goto(address)
        assert address in others or "alert(" in page.locator("main").inner_html(), address
        active = "main :is(script, img, [onerror], [href^=javascript])"
        assert page.locator(active).count() == 0, address
        page.evaluate(axe)
        for scheme, width in (("light", 1280), ("dark", 390)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
            serious = [e for e in found if e["impact"] in ("serious", "critical")]
            assert [(address, e["id"], e["nodes"][0]["html"]) for e in serious] == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width, address
