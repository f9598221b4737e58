import re

import pytest

from openbrain import InvalidInputError, NotFoundError
from openbrain.core.principal import Principal


@pytest.fixture
def ids(brain):
    notes = {
        "note": "Invoices go out on the first of the month",
        "question": "Should we bill yearly?",
        "decision": "We chose Stripe for payments",
    }
    return {
        kind: brain.capture(text, kind=kind, tags="Billing Rules").id
        for kind, text in notes.items()
    }


def test_a_local_page_is_an_ordered_extract_of_what_still_holds(brain, ids):
    dry = brain.wiki_refresh("billing rules", dry_run=True)
    assert (dry.status, len(dry.sources), brain.wiki_list().pages) == ("would_compile", 3, [])
    assert brain.wiki_refresh("Billing Rules").level == "local"
    assert brain.wiki_refresh("billing-rules").status == "unchanged"
    page = brain.wiki_get("billing rules")
    assert re.findall("## (.*)", page.markdown) == ["Decisions", "Notes", "Open questions"]
    assert {source.id for source in page.sources} == set(ids.values())

    brain.capture("We chose Adyen for payments", tags="billing rules", supersedes=ids["decision"])
    assert brain.wiki_get("billing rules").staleness.changed_sources == 1
    assert brain.jobs_run("stale-pages").runs[0].outcome == "refreshed 1 page"
    assert "Stripe" not in brain.wiki_get("billing rules").markdown
    assert "Stripe" in brain.wiki_get("billing rules", version=1).markdown


def test_an_open_conflict_is_shown_as_such_on_pages_and_in_answers(brain, ids):
    brain.capture("Invoices now go out on the 15th of the month", tags="another")
    brain.audit()
    brain.wiki_refresh("billing rules")
    assert re.search(
        "## Open conflicts\n\nUnsettled. Newer.*15th.*Older.*first",
        brain.wiki_get("billing rules").markdown,
    )
    answer = brain.ask("When do invoices go out?")
    assert len(answer.conflicts) == 1
    assert answer.answer.index("15th") < answer.answer.index("first")


def test_a_draft_must_cite_its_sources(brain, ids):
    stranger = brain.capture("Unrelated").id
    for citations, message in (([], "cites nothing"), ([stranger], "not among the sources")):
        with pytest.raises(InvalidInputError, match=message):
            brain.wiki_refresh("billing rules", draft=[{"text": "x", "citations": citations}])
    with pytest.raises(InvalidInputError, match="blank line or a citation"):
        brain.wiki_refresh("billing rules", draft=[{"text": "A\n\nB", "citations": [ids["note"]]}])
    draft = [{"text": "Stripe takes payments.", "citations": [ids["decision"][:8]]}]
    assert brain.wiki_refresh("billing rules", draft=draft).level == "assistant"
    assert (
        brain.wiki_get("billing rules").markdown
        == f"Stripe takes payments. [[#{ids['decision'][:8]}]]"
    )
    brain.update(ids["note"], salience=1)
    assert brain.jobs_run("stale-pages").runs[0].outcome == "refreshed 0 pages"
    brain.forget(ids["decision"])
    assert brain.wiki_get("billing rules").markdown == ""
    brain.purge(ids["note"], confirm=True)
    with pytest.raises(NotFoundError):
        brain.wiki_get("billing rules")


def test_a_rejection_is_heeded_by_the_extract_and_by_the_llm(brain, ids, request):
    brain.wiki_refresh("billing rules")
    reason = f"{ids['question'][:8]} is off topic"
    assert brain.wiki_reject("billing rules", reason=reason).staleness.stale
    brain.wiki_refresh("billing rules")
    assert "yearly" not in brain.wiki_get("billing rules").markdown

    llm = request.getfixturevalue("llm")
    llm.reply = lambda data: {
        "paragraphs": [{"text": data["rejections"][0], "citations": [data["sources"][0]["id"]]}]
    }
    assert brain.wiki_refresh("billing rules").level == "llm"
    assert brain.wiki_get("billing rules").markdown.startswith(reason)


def test_an_llm_that_invents_citations_is_replaced_by_the_extract(brain, ids, llm):
    llm.reply = lambda data: {"paragraphs": [{"text": "Made up", "citations": ["deadbeef"]}]}
    for reply in (brain.wiki_refresh("billing rules"), brain.ask("Who takes our payments?")):
        assert reply.level == "local"
        assert "not among the sources" in reply.notices[0]
    with pytest.raises(InvalidInputError, match="denylist"):
        brain.wiki_refresh("health")


def test_a_project_has_its_own_page_and_a_thin_topic_has_none(brain, ids):
    shop = brain.acting_as(project="shop")
    for text in ("Opened in May", "Sells tea", "Ships worldwide"):
        shop.capture(text)
    shop.wiki_refresh()
    assert len(shop.wiki_get().sources) == 3
    with pytest.raises(InvalidInputError, match="needs 3 active memories"):
        brain.wiki_refresh("nothing")


def test_a_summary_cites_what_its_filter_selects(brain, ids):
    assert len(brain.summarize(tags="billing rules").sources) == 3


def test_a_page_draws_on_search_when_no_label_has_its_name(brain, ids, write_rows):
    notes = ["The boiler leaks again", "Boiler serviced for 90 pounds", "A new boiler costs 2,400"]
    brain.import_(write_rows(*notes))
    brain.wiki_refresh("boiler")
    page = brain.wiki_get("boiler")
    assert sorted(each.text for each in page.sources) == sorted(notes)
    assert not page.staleness.stale
    assert [each.topic for each in brain.search("what about the boiler?").pages] == ["boiler"]
    assert brain.search("invoices").pages == []


def test_a_page_on_a_person_opens_with_their_own_note(notes, vault):
    vault["People/Ana Silva.md"] = "---\ntags: [crew]\n---\nOur accountant, based in Porto.\n"
    for text in ("Ana Silva filed the return", "Lunch with Ana Silva", "Ana Silva is away"):
        notes.capture(text, people="Ana Silva")
    notes.wiki_refresh("Ana Silva")
    assert notes.wiki_get("Ana Silva").markdown.startswith("Our accountant, based in Porto.")


def test_a_page_opens_by_the_name_under_which_it_is_listed(brain, ids):
    shop = brain.acting_as(project="shop")
    for text in ("Opened in May", "Sells tea", "Ships worldwide"):
        shop.capture(text, tags="retail")
    shop.wiki_refresh()
    shop.wiki_refresh("retail")
    for reader in (brain, shop, brain.acting_as(project="blog")):
        for entry in reader.wiki_list().pages:
            assert reader.wiki_get(entry.topic).compiled_at == entry.compiled_at
            assert reader.wiki_get(entry.topic, project=entry.project).topic == entry.topic
    with pytest.raises(NotFoundError):
        brain.acting_as(project="blog").wiki_reject("retail", reason="Not ours")


def test_a_review_puts_what_was_said_before_what_was_copied_in(brain, write_rows):
    brain.capture("Told the landlord that we are leaving")
    rows = [{"text": f"We chose option {n}", "kind": "decision"} for n in range(30)]
    brain.import_(write_rows(*rows))
    said, _, copied = brain.review().summary.partition("## From files and imports")
    assert ("landlord" in said, "option" in said, copied.count("option")) == (True, False, 5)


def test_a_review_covers_its_period_and_older_open_actions(brain, ids, clock):
    brain.capture("TODO: chase the late payers")
    clock.advance(days=10)
    brain.capture("Met with Ana Silva about refunds")
    review = brain.review()
    assert (review.by_kind, review.people) == ({"meeting": 1}, {"Ana Silva": 1})
    assert [each.text for each in review.open_actions] == ["Chase the late payers"]
    assert (brain.digest().memories, brain.digest("10 days ago").memories) == (1, 4)


def test_a_page_stays_rejected_until_what_was_wrong_is_struck(brain, ids, tmp_path):
    topic = "billing rules"
    brain.wiki_refresh(topic)
    brain.wiki_reject(topic, reason="We never chose Stripe")
    assert brain.wiki_refresh(topic).status == "unchanged"
    brain.capture("Refunds take a week", tags="Billing Rules")
    assert "still rejected" in brain.wiki_refresh(topic).notices[-1]
    page = brain.wiki_get(topic)
    assert page.rejection == "We never chose Stripe"

    (wrong,) = (each.number for each in page.paragraphs if "Stripe" in each.text)
    assert brain.wiki_strike(topic, paragraph=wrong).rejection is None
    brain.capture("Reminders go out twice", tags="Billing Rules")
    brain.wiki_refresh(topic)
    brain.export(tmp_path / "all.jsonl")
    other = brain.acting_as(principal=Principal("owner", "other"))
    other.import_(tmp_path / "all.jsonl")
    for reader in (brain, other):
        markdown = reader.wiki_get(topic).markdown
        assert ("Stripe" in markdown, "Reminders" in markdown) == (False, True)
    assert "Stripe" in brain.wiki_strike(topic, paragraph="chose stripe", restore=True).markdown
