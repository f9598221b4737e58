"""The upkeep that an assistant does: a bounded batch out, and its answers back as one change."""

import pytest

from openbrain import InvalidInputError, NotAllowedError, NotFoundError
from openbrain.core.principal import Principal
from openbrain.core.reply import estimate_tokens
from support.helpers import on_sqlite, texts
from support.sessions import talk

pytestmark = pytest.mark.usefixtures("no_models")


@pytest.fixture
def bot(brain):
    return brain.acting_as(agent="claude-code", is_person=False, source="mcp")


def test_a_session_is_summed_up_and_distilled_and_that_is_undone_as_one(brain, bot):
    talk(brain, "a", "Which queue shall we take?", "I would take NATS.", "fine, that one", "Set.")
    (session,) = bot.tidy().sessions
    ids = [each.id for each in session.turns]
    done = bot.tidy_apply(
        summaries=[{"id": session.id, "text": "Chose NATS, and set it up.", "citations": ids}],
        candidates=[{"kind": "decision", "text": "Order events use NATS", "citations": ids[1:3]}],
    )
    assert (done.summaries, done.candidates, brain.status().memories) == (1, 1, 0)
    assert 'Gist: "Chose NATS, and set it up."' in brain.context().text
    (candidate,) = brain.candidates().candidates
    assert (candidate.text, candidate.level) == ("Order events use NATS", "assistant")
    assert bot.tidy().instructions == "Nothing needs tidying."

    bot.undo(change=done.change)
    assert ("Chose NATS" in brain.context().text, texts(brain.candidates())) == (False, [])
    assert bot.tidy().sessions == [session]


@on_sqlite
@pytest.mark.parametrize(("whose", "promoted"), [("user", 0), ("anyone", 1)])
def test_what_an_assistant_words_is_not_the_users(brain, bot, configure, whose, promoted):
    rule = f"promote_kinds = ['decision']\npromote_after_sessions = 1\npromote_from = '{whose}'"
    configure(f"[distil]\n{rule}")
    talk(brain, "a", "Let me think about queues")
    (session,) = bot.tidy().sessions
    bot.tidy_apply(candidates=[{"kind": "decision", "text": "Use NATS", "citations": session.id}])
    assert brain.distil().promoted == promoted


@on_sqlite
def test_a_summary_goes_with_a_turn_that_it_cites(brain, bot):
    talk(brain, "a", "Plan the trip with me", "Where to?", "By Zeppelin", "Fine.")
    (session,) = bot.tidy().sessions
    cited = session.turns[2].id
    bot.tidy_apply(summaries=[{"id": session.id, "text": "A Zeppelin trip.", "citations": cited}])
    brain.forget(cited)
    assert brain.search("Zeppelin", within="all").results == []


@on_sqlite
def test_one_wrong_answer_saves_nothing(brain, bot):
    talk(brain, "a", "Move the shop to Postgres")
    talk(brain, "b", "Write the release notes")
    note = brain.capture("A note that is no turn")
    one, other = (each.id for each in bot.tidy().sessions)
    good = [{"id": one, "text": "Moved it.", "citations": [one]}]
    for cites, error, cause in (
        ([], InvalidInputError, "at least one"),
        (["ffffffff"], NotFoundError, "ffffffff"),
        ([note.id], InvalidInputError, "no turn"),
        ([one, other], InvalidInputError, "two sessions"),
    ):
        with pytest.raises(error, match=cause):
            bot.tidy_apply(
                summaries=good,
                candidates=[{"kind": "fact", "text": "It is so", "citations": cites}],
            )
    assert len(bot.tidy().sessions) == 2


@on_sqlite
def test_a_long_session_comes_in_bounded_parts_until_it_is_done(brain, bot):
    talk(brain, "a", *(f"Step {n} is about the " + "tax rates " * 60 for n in range(90)))
    seen = []
    while (batch := bot.tidy()).sessions:
        assert estimate_tokens(batch.model_dump_json()) < 8000
        (part,) = batch.sessions
        assert part.summary_so_far == (f"Up to {len(seen)}." if seen else None)
        seen += [each.text.split()[1] for each in part.turns]
        bot.tidy_apply(
            summaries=[{"id": part.id, "text": f"Up to {len(seen)}.", "citations": part.id}]
        )
    assert seen == [str(n) for n in range(90)]


@on_sqlite
def test_labels_replace_guesses_but_not_what_was_stated(brain, bot):
    guessed = brain.capture("kiln seems to run hot on the left")
    stated = brain.capture("order more clay", kind="reference")
    assert {each.id for each in bot.tidy().notes} == {guessed.id[:8], stated.id[:8]}
    labels = [{"id": each.id, "kind": "insight", "tags": ["pots"]} for each in (guessed, stated)]
    done = bot.tidy_apply(labels=labels)
    assert [(e.kind, e.tags) for e in map(brain.fetch, (guessed.id, stated.id))] == [
        ("insight", ["pots"]),
        ("reference", ["pots"]),
    ]
    assert (bot.tidy().notes, "keeps the kind" in done.notices[0]) == ([], True)


def test_a_stale_page_is_rewritten_and_an_undo_brings_the_old_one_back(brain, bot):
    for text in ("Ana runs billing", "Ana is in Porto", "Ana joined in May"):
        brain.capture(text, people=["Ana"], tags=["team"], kind="fact")
    brain.wiki_refresh("Ana")
    before = brain.wiki_get("Ana").markdown
    brain.update(brain.search("billing").results[0].id, text="Ana runs billing and payroll, too")
    (page,) = bot.tidy().pages
    draft = [{"text": "Ana runs billing and payroll.", "citations": [e.id for e in page.sources]}]
    done = bot.tidy_apply(pages=[{"id": page.id, "draft": draft}])
    assert ("billing and payroll." in brain.wiki_get("Ana").markdown, bot.tidy().pages) == (
        True,
        [],
    )
    bot.undo(change=done.change)
    assert brain.wiki_get("Ana").markdown == before


@on_sqlite
def test_the_denylist_and_the_wall_hold(brain, bot, configure):
    configure("denylist = ['Zeppelin']")
    talk(brain, "a", "Plan the trip with me", "Where to?", "By Zeppelin", "Fine.", "Book it", "Ok.")
    assert "Zeppelin" not in bot.tidy().model_dump_json()
    talk(brain, "b", "Write the release notes")
    (session,) = bot.tidy().sessions[:1]
    stranger = brain.acting_as(principal=Principal("other", "elsewhere"))
    assert stranger.tidy().sessions == []
    with pytest.raises((NotFoundError, NotAllowedError)):
        stranger.tidy_apply(summaries=[{"id": session.id, "text": "x", "citations": [session.id]}])
