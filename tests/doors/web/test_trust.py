"""The pages show what is stored, and their buttons do what they say."""

from html import escape

import pytest
from playwright.sync_api import expect

from support.browser import click, says
from support.sessions import ClaudeSession

pytestmark = pytest.mark.slow

TYPED = [
    "-18 °C is right for the freezer",
    "> 500 euros needs a second signature",
    "A kibibyte has 2**10 bytes",
    r"Backups go to \\nas\share\_old, but not __init__.py, 3*4*5 or `x`",
    "#1 priority is the roof",
]


@pytest.fixture
def brain(site):
    return site.brain


@pytest.fixture
def quick(no_models):
    """Name it first, for a test that needs no model."""


def test_a_capture_is_shown_as_it_was_typed(page, brain):
    ids = [brain.capture(text, tags="odd").id for text in TYPED]
    brain.wiki_refresh("odd")
    for address in ("/browse", "/timeline", "/", "/wiki?topic=odd", "/session?actor=owner"):
        page.goto(address)
        shown = page.locator("main").inner_text()
        assert [each for each in TYPED if each not in shown] == [], address
    for id, text in zip(ids, TYPED, strict=True):
        page.goto(f"/memory?id={id}")
        assert page.locator(".prose").inner_text() == text
    for question, text in (("How cold should the freezer be?", 0), ("What needs a signature?", 1)):
        page.goto(f"/ask?question={question}")
        expect(page.locator(".prose")).to_contain_text(TYPED[text])
        expect(page.locator(".sources")).to_contain_text(TYPED[text])

    titled = brain.capture("Area is 3*4*5\n\nin __init__.py", title="Shed")
    page.goto(f"/memory?id={titled.id}")
    assert page.locator(".prose").inner_text() == titled.text
    page.goto(f"/memory?id={brain.note_create('Lamps', text='Use **2700K**').id}")
    expect(page.locator(".prose strong")).to_have_text("2700K")


def test_history_marks_both_of_two_late_edits(quick, page, brain):
    text = " ".join(f"Sentence {n} is about the kiln." for n in range(60))
    saved = brain.capture(text)
    brain.update(saved.id, text=text.replace("30 is", "30 was").replace("55 is", "55 seems"))
    page.goto(f"/memory?id={saved.id}")
    expect(page.locator(".history ins")).to_have_text(["was", "seems"])


def test_back_a_failure_and_a_slow_line_put_no_wrong_task_on_screen(quick, page, brain):
    first, second = (
        brain.task_create(text, due=due) for text, due in (("A", "friday"), ("B", None))
    )
    page.goto("/tasks")
    page.get_by_label("Status of A").select_option("blocked")
    says(page, "Status changed")
    page.get_by_role("link", name="B", exact=True).click()
    expect(page.get_by_label("Assignee")).to_be_visible()
    brain.task_update(second.id, due="today")  # The rows change places.
    page.evaluate("history.back()")
    expect(page.locator(".task .open")).to_have_text(["B", "A"])
    expect(page.get_by_label("Status of B")).to_have_value("open")
    page.get_by_label("Status of B").focus()
    for _ in range(4):
        page.keyboard.press("Tab")
    assert [each.status for each in brain.task_list().tasks] == ["open", "blocked"]

    brain.forget(first.id)
    page.get_by_label("Status of A").select_option("done")
    expect(page.locator(".toast.error")).to_be_visible()
    expect(page.get_by_label("Status of A")).to_have_value("blocked")
    page.errors.clear()  # The browser logs each refusal.

    # The second Enter comes when the answer is there, and the page has yet to be reloaded.
    page.evaluate(
        "addEventListener('finished', () => "
        "setTimeout(() => document.forms['new-task'].requestSubmit()))"
    )
    page.get_by_label("New task").fill("Sweep")
    page.keyboard.press("Enter")
    says(page, "Added")
    assert sorted(each.text for each in brain.task_list().tasks) == ["B", "Sweep"]


def test_undo_in_a_history_is_for_that_memory_or_asks(quick, page, brain, write_rows):
    brain.import_(write_rows({"text": "Kiln"}, {"text": "Clay"}, {"text": "Glaze"}))
    kiln, clay = (brain.search(word).results[0] for word in ("kiln", "clay"))
    page.goto(f"/memory?id={kiln.id}")
    page.locator(".history").get_by_role("button").click()
    says(page, "Undone for this memory")
    assert (brain.status().memories, page.dialogs) == (2, [])

    brain.capture("Porcelain", supersedes=clay.id)
    page.goto(f"/memory?id={clay.id}")
    expect(page.get_by_role("button", name="Supersede")).to_have_count(0)
    page.locator(".history").get_by_role("button").first.click()
    says(page, "Undone")
    assert page.dialogs == ["confirm: This change touched 2 memories. Undo it for all of them?"]


def test_a_session_opens_into_all_it_wrote_and_its_undo_tells_the_truth(quick, page, brain, clock):
    turns = [{"role": "user", "text": "Fix the webhooks", "key": "1"}]
    brain.record(turns=turns, session="by-hook", agent="codex")
    codex = brain.acting_as(agent="codex", is_person=False, session="mcp-1")
    written = [f"Finding {n} about webhooks" for n in range(5)]
    for text in written:
        codex.capture(text)
    codex.session_wrap("Webhooks are fixed")
    brain.rules_approve(codex.capture("Never deploy on Friday", kind="rule").id)
    brain.record(
        turns=[{"role": "assistant", "text": "Done", "key": "2"}], session="by-hook", agent="codex"
    )

    page.goto("/activity")
    card = page.locator(".card", has_text="6 captured")
    card.get_by_role("link", name="See all of it").click()
    for text in (*written, "Fix the webhooks"):
        expect(page.locator("main")).to_contain_text(text)

    page.goto("/activity")
    assert "changed by" not in page.locator("main").inner_text()
    card.get_by_role("button").click()
    says(page, 'Undone in part. Left 1 change in place. "Never deploy on Friday" has been approved')
    page.locator(".card", has_text="1 captured").get_by_role("button").click()
    says(page, "Nothing was undone")


def test_deleted_tasks_and_replaced_memories_come_back(quick, page, brain):
    task = brain.task_create("Order clay")
    page.goto(f"/memory?id={task.id}")
    click(page, "Delete")
    says(page, "Deleted")
    click(page, "Restore")
    says(page, "Restored")
    assert [each.id for each in brain.task_list().tasks] == [task.id]

    brain.vault_detach()
    old = brain.capture("We ship on Monday", created_at="2025-01-06")
    page.goto(f"/memory?id={old.id}")
    click(page, "Supersede")
    page.get_by_label("What is true now?").fill("We ship on Tuesday")
    page.get_by_label("Since, if not today").fill("2025-03-04")
    click(page, "Save, and end")
    says(page, "Superseded")
    assert str(brain.fetch(old.id).valid_until.astimezone().date()) == "2025-03-04"
    click(page, "Delete")
    says(page, "What it replaced is not current either")
    page.goto(f"/memory?id={old.id}")
    click(page, "Make this current again")
    says(page, "Current again")
    assert brain.fetch(old.id).status == "active"


def test_a_settled_conflict_shows_its_winner_and_its_own_reason_and_reopens(page, brain):
    for text in ("Free shipping starts at 60 euros.", "Free shipping now starts at 80 euros."):
        brain.capture(text)
    brain.audit(all_=True)
    (conflict,) = brain.conflicts_list().conflicts
    brain.undo(change=brain.conflicts_resolve(conflict.id, "newer", note="Prices rose").change)
    brain.supersede(conflict.newer.id, conflict.older.id)
    page.goto("/conflicts?status=resolved")
    expect(page.locator(".winner")).to_contain_text("60 euros")
    expect(page.locator("main")).not_to_contain_text("Prices rose")
    click(page, "Reopen")
    says(page, "Reopened")
    page.goto("/conflicts")
    page.get_by_label("Why").fill("It is on the site")
    click(page, "The newer is true")
    says(page, "Settled")
    page.goto("/conflicts?status=resolved")
    expect(page.locator(".winner")).to_contain_text("80 euros")
    expect(page.locator("main")).to_contain_text("Why: It is on the site")


def test_a_wrong_paragraph_is_struck_from_a_rejected_page(quick, page, brain):
    for text in ("Stoneware fires at 1240.", "Celadon never crazes.", "Shelves need wash."):
        brain.capture(text, tags="kiln")
    brain.wiki_refresh("kiln")
    brain.wiki_reject("kiln", reason="Celadon does craze")
    page.goto("/wiki?topic=kiln")
    click(page, "Refresh")
    says(page, "still rejected")
    expect(page.locator("main .notice")).to_contain_text("Celadon does craze")
    page.locator(".paragraph", has_text="Celadon").get_by_role("button").click()
    says(page, "Struck")
    click(page, "Refresh")
    says(page, "Refreshed")
    expect(page.locator(".prose .paragraph")).to_have_count(2)
    expect(page.locator("main .notice")).to_have_count(0)


def test_an_imported_chat_is_read_kept_from_graded_and_undone(page, brain):
    long_reply = "Noted. " + "It is a good choice for many reasons. " * 30 + "\nThe end."
    chat = ClaudeSession().user("We decided to keep orders for ten years.").reply(long_reply)

    def bring_in():
        page.goto("/capture")
        page.get_by_label("Files, or a zip").set_input_files(chat.path)
        click(page, "Import")
        click(page, "Find what to keep")
        expect(page.locator("main")).to_contain_text("said 1 time in 1 session")

    bring_in()
    page.goto("/activity")
    click(page, "Undo this import")
    says(page, "Undone")
    expect(page.locator(".card", has_text="an import")).to_contain_text("undone")
    expect(page.locator(".side .badge")).to_have_count(0)
    bring_in()

    page.goto("/browse")
    expect(page.locator("main")).to_contain_text("You have 1 conversation")
    for address in ("/", "/timeline", "/conversations"):
        page.goto(address)
        page.locator("main").get_by_role("link", name="keep orders").click()
        expect(page.locator(".chat .theirs .typed")).to_have_text(long_reply)
    page.locator(".mine").get_by_role("button", name="Keep this").click()
    page.locator(".mine textarea").fill("Orders are kept for ten years.")
    click(page, "Save as a memory")
    says(page, "Kept as a memory")
    expect(page.locator("main .list")).to_contain_text("Orders are kept for ten years.")
    assert [(e.project, e.author) for e in brain.browse().memories] == [("shop", "user")]

    page.goto("/search?query=good+choice+for+many+reasons")
    page.get_by_role("link", name="Look in conversations").click()
    expect(page.locator("#results .card").first).to_contain_text("good choice")


def test_documents_and_their_folders_have_a_page(quick, page, site, tmp_path):
    (folder := tmp_path / "handbook").mkdir()
    (folder / "leave.md").write_text("# Leave\n\nAsk two weeks ahead.")
    page.goto("/documents")
    page.get_by_label("A folder on this computer").fill(str(folder))
    click(page, "Follow it")
    says(page, "Followed")
    expect(page.locator("main .list")).to_contain_text("Leave")
    expect(page.locator("main .card")).to_contain_text("1 document")

    page.goto(f"/documents?key={site.token('owner', role='admin', person=True)}")
    expect(page.locator("main")).not_to_contain_text(str(folder))
    refused = page.evaluate(
        "import('/static/actions.js')"
        ".then(e => e.run('sources_add', {folder: '/'})).catch(e => e.code)"
    )
    assert refused == "not_allowed"
    page.errors.clear()  # The browser logs each refusal.


def test_dates_drafts_links_projects_and_kinds(quick, page, brain, tmp_path):
    page.goto("/capture")
    page.get_by_label("What to remember").fill("Bake the bread at 230 degrees")
    page.get_by_label("Kind").fill("recipe")
    page.get_by_label("Date, if not today").fill("2025-05-02")
    page.goto("/browse")
    page.goto("/capture")
    click(page, "Save")
    says(page, "Saved")
    expect(page.locator("main .meta").first).to_contain_text("2 May 2025")

    oven = brain.capture("The oven runs hot")
    click(page, "Link")
    page.get_by_label("Find the memory to link to").fill("oven")
    expect(page.get_by_role("radio")).to_have_count(1)
    click(page, "Link them")
    says(page, "Linked")
    assert [each.title for each in brain.fetch(oven.id).links] == ["Bake the bread at 230 degrees"]

    page.goto("/browse")
    page.get_by_label("Kind").select_option("recipe")
    click(page, "Filter")
    expect(page.locator("main .card")).to_have_count(1)

    page.goto(f"/memory?id={brain.project_create('Bakery').id}")
    page.get_by_label("New task").fill("Buy flour")
    click(page, "Add")
    says(page, "Added")
    page.get_by_label("Done: Buy flour").click()
    says(page, "Done")
    assert [(e.status, e.project) for e in brain.task_list(status="all").tasks] == [
        ("done", "Bakery")
    ]

    (rows := tmp_path / "rows.csv").write_text("text,date\nFirst,2025-01-01\nSecond,01/02/2025\n")
    page.goto("/capture")
    expect(page.get_by_label("What to remember")).to_have_value("")
    page.get_by_label("Files, or a zip").set_input_files(rows)
    click(page, "Import")
    expect(page.locator("#date-question")).to_contain_text("rows.csv has the date 01/02/2025")
    assert not brain.search("first").results
    click(page, "Day first")
    expect(page.locator("output")).to_contain_text("Imported 2, skipped 0, failed 0")
    assert brain.search("second").results[0].created_at.astimezone().month == 2


def test_what_was_never_markdown_keeps_its_signs(quick, page, brain, tmp_path, write_rows):
    odd = r"> 500 euros for \\nas\share\_old, __init__.py, `x`, **y** and 3*4*5"
    (folder := tmp_path / "papers").mkdir()
    (folder / "a.txt").write_text(f"Limits\n\n{odd}\n")
    (folder / "b.html").write_text(
        f"<html><title>B</title><h2>Part</h2><p>{escape(odd)}</p></html>"
    )
    brain.import_(folder)
    brain.import_(write_rows({"title": "A row", "text": odd}))
    brain.capture(f"# of guests: 12\n{odd}", title="Party")
    listed = brain.browse().memories
    for each in listed:
        page.goto(f"/memory?id={each.id}")
        assert odd in page.locator(".prose").inner_text(), each.title
    page.goto("/browse")
    assert (len(listed), page.locator("main").inner_text().count(odd)) == (4, 4)
    expect(page.locator("main")).to_contain_text("# of guests: 12")


def test_a_shared_memory_says_so_and_offers_only_what_works(quick, page, site, brain):
    brain.vault_detach()
    task = brain.task_create("Sweep the yard")
    page.goto(f"/memory?id={task.id}")
    click(page, "Share")
    says(page, "Shared")
    owner = site.token("owner", role="admin", person=True)

    page.goto(f"/tasks?key={site.token('ana', namespace='ana', person=True)}")
    expect(page.locator(".task")).to_contain_text("shared")
    expect(page.get_by_label("Done: Sweep")).to_be_disabled()
    page.goto("/session?actor=owner")
    expect(page.locator("main .card")).to_have_count(1)
    expect(page.locator("main").get_by_role("button")).to_have_count(0)

    page.goto(f"/memory?id={task.id}&key={owner}")
    click(page, "Stop sharing")
    says(page, "No longer shared")
    page.goto("/tasks")
    expect(page.locator(".task")).to_have_count(1)
