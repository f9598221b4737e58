from datetime import UTC, datetime

import pytest

from openbrain import Brain
from openbrain.models.reranker import LocalReranker
from openbrain.search.periods import named_period
from support.helpers import texts

NOTES = [
    "The dog needs his rabies shot",
    "Taxes are due in April",
    "We moved the capital budget to the third quarter",
    "Build failed with E4471 on the old runner",
    "Our flight to Tokyo leaves at dawn",
]


def chat(session, *turns, day="2024-03-01"):
    return [
        {"text": text, "author": ("Ana", "Ben")[n % 2], "session": session, "created_at": day}
        for n, text in enumerate(turns)
    ]


@pytest.fixture
def notes(brain, write_rows):
    brain.import_(write_rows(*NOTES))
    return brain


def test_an_answer_is_found_through_the_question_before_it(brain, write_rows):
    answer = "About six years now, since I left school and had nothing better to do"
    cello = chat(
        "a", "Morning, all well?", "Fine, thanks.", "How long have you played the cello?", answer
    )
    other = chat(
        "b", "Any plans?", "Just shopping for a while", "Nice", "It took years to find the shop"
    )
    # Two conversations at once, as two agents would record them.
    brain.import_(write_rows(*(turn for pair in zip(cello, other, strict=True) for turn in pair)))
    for effort in ("fast", "best"):
        hits = brain.search(
            "How long has Ben played the cello?", effort=effort, explain=True
        ).results
        (hit,) = (each for each in hits[:2] if each.text == answer)
        assert hit.signals["question"] > 2


def test_a_hidden_turn_lends_nothing(brain):
    question = brain.capture("Where do you keep the spare key?", session="s")
    brain.capture("Under the blue flowerpot", session="s")

    def lent():
        hits = brain.search("spare key flowerpot", explain=True).results
        return next(hit for hit in hits if hit.id != question.id).signals.get("question", 0)

    assert lent() > 0
    brain.forget(question.id)
    assert lent() == 0


def test_names_and_dates_boost_and_never_filter(brain, write_rows):
    said = [("Ana", "2024-03-05"), ("Ben", "2024-03-06"), ("Ana", "2024-09-05")]
    rows = (
        {"text": "The server crashed", "author": who, "created_at": day, "ref": day}
        for who, day in said
    )
    brain.import_(write_rows(*rows))
    for query, first in (
        ("the server crash that Ben reported", "2024-03-06"),
        ("server crash in September 2024", "2024-09-05"),
        ("what did Ana say about the server in March?", "2024-03-05"),
    ):
        hits = brain.search(query).results
        assert (hits[0].ref, len(hits)) == (first, 3), query


def test_a_named_period_is_gathered_though_others_match_better(brain, write_rows):
    crowd = ({"text": f"Team lunch number {n}", "created_at": "2022-01-01"} for n in range(200))
    wanted = {"text": "Had lunch by the river and talked it through", "created_at": "2024-07-09"}
    brain.import_(write_rows(wanted, *crowd))
    assert wanted["text"] in texts(brain.search("team lunch on 9 July 2024", effort="fast"))


@pytest.mark.parametrize(
    ("query", "start"),
    [
        ("outage on 2024-03-05", "2024-03-05"),
        ("on March 5th, 2024", "2024-03-05"),
        ("the 5th of Mar 2024", "2024-03-05"),
        ("what happened in September?", "2024-09-01"),
        ("plans in 2023", "2023-01-01"),
        ("what broke last week", "2025-06-09"),
        ("on 13/03/2024", "2024-03-13"),
        ("may we march on port 2020?", None),
        ("31 June 2024", None),
    ],
)
def test_a_query_may_name_a_period(query, start):
    period = named_period(query, datetime(2025, 6, 18, 12, tzinfo=UTC))
    assert (period and str(period.readings[0].start.astimezone().date())) == start


def test_priors_break_ties_but_an_old_exact_answer_wins(brain):
    exact = brain.capture(
        "The wifi password hint is our street", created_at="2015-01-01", salience=1
    )
    brain.capture("The wifi was slow again today", salience=5)
    for _ in range(20):
        brain.search("slow wifi", effort="fast", limit=1)
    brain.search_history()
    for effort in ("fast", "best"):
        assert brain.search("wifi password hint", effort=effort).results[0].id == exact.id
    salient = brain.capture("Lunch is at noon", created_at="2020-01-01", salience=5)
    brain.capture("Lunch is at noon.", created_at="2020-01-01")
    assert brain.search("lunch").results[0].id == salient.id


def test_the_shares_add_up_and_fast_skips_the_reranker(notes):
    best = notes.search("flight to Japan", explain=True)
    assert best.reranked
    assert best.results[0].signals["reranker"] > 0
    assert sum(best.results[0].signals.values()) == pytest.approx(best.results[0].score, abs=0.01)
    fast = notes.search("flight to Japan", effort="fast", explain=True)
    assert not fast.reranked
    assert "reranker" not in fast.results[0].signals


def test_the_reranker_matches_the_reference_and_keeps_its_budget():
    passages = [
        "We chose Postgres over MongoDB for orders.",
        "Le café ferme à dix-huit heures, même en été.",
    ]
    query = "which database do we use for orders?"
    # From sentence-transformers on torch, in float32.
    assert LocalReranker().score(query, passages, 1000) == pytest.approx([1.87, -11.21], abs=0.5)
    assert len(LocalReranker().score(query, passages, 30)) == 1


def test_without_the_reranker_a_search_says_so(notes, cli, tmp_path, request):
    notes.search("dog")
    embedder = notes.runtime.embedding.embedder.cached.folder
    request.getfixturevalue("offline")
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / embedder.name).symlink_to(embedder)
    reply = cli("search", "puppy vaccination")
    assert (reply["mode"], reply["degraded"], reply["results"][0]["text"]) == (
        "hybrid",
        True,
        NOTES[0],
    )
    assert "effort=fast" in reply["notices"][0]


def test_when_nothing_is_relevant_it_says_so(notes, configure):
    reply = notes.search("What is the boiling point of mercury?")
    assert reply.results == []
    assert "Nothing stored is relevant" in reply.notices[0]
    # Gibberish lies at the threshold, on either side of it by the version of ONNX Runtime.
    assert [each for each in notes.search("zxqv wvut plomb").results if not each.weak] == []
    assert texts(notes.search("puppy vaccination"))[0] == NOTES[0]
    assert len(notes.search("when are taxes due?").results) < len(NOTES)
    configure("[search]\nfill_limit = true")
    assert len(notes.search("What is the boiling point of mercury?").results) == len(NOTES)


def test_an_exact_match_is_never_hidden(notes):
    for query in ("runner", "e4471", "is the boiling point of liquid mercury related to E4471?"):
        assert NOTES[3] in texts(notes.search(query)), query


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("Haustier Tierarzt", "Der Hund muss gegen Tollwut geimpft werden"),
        ("¿Cuándo sale el avión?", "Our flight to Tokyo leaves at dawn"),
        ("when is the meeting?", "会议改到星期五下午三点"),
        ("Zahnarzt Termin", "Dentist appointment on the 14th"),
        ("налоги", "Taxes are due in April"),
    ],
)
@pytest.mark.slow
def test_other_languages_are_not_judged_irrelevant(home, configure, write_rows, query, answer):
    configure("[embedding]\nmodel = 'multilingual-MiniLM-L12-v2'")
    with Brain.open(home) as brain:
        brain.import_(write_rows(answer, "The printer is out of toner", "Buy oat milk"))
        assert texts(brain.search(query))[0] == answer


@pytest.mark.slow
@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_both_stores_give_the_same_order(brain, write_rows, tmp_path, monkeypatch):
    rows = [
        {"text": f"{NOTES[n % 5]}, note {n * 7 % 31}", "ref": str(n), "created_at": "2024-01-01"}
        for n in range(90)
    ]
    path = write_rows(*rows, *chat("s", "Who feeds the dog?", "I do, at dawn"))
    monkeypatch.delenv("OPENBRAIN_DB_URL")
    with Brain.open(tmp_path / "sqlite") as on_sqlite:
        assert (brain.status().store, on_sqlite.status().store) == ("postgresql", "sqlite")
        orders = []
        for each in (brain, on_sqlite):
            each.import_(path)
            orders.append(
                [texts(each.search(query)) for query in ("dog at dawn", "note 12 on tax")]
            )
    assert orders[0] == orders[1]
    assert [len(each) for each in orders[0]] == [10, 10]


def test_a_named_period_is_never_called_irrelevant(notes):
    notes.capture("Swapped the printer toner", created_at="2024-03-05")
    assert texts(notes.search("what happened on 2024-03-05?"))[0] == "Swapped the printer toner"


def test_deep_pages_neither_repeat_nor_lose(brain, write_rows):
    brain.import_(write_rows(*(f"Service {n} is slow at {n % 13} o'clock" for n in range(150))))
    pages = [
        brain.search("slow service", limit=30, offset=at, effort="fast") for at in range(0, 150, 30)
    ]
    assert len({text for page in pages for text in texts(page)}) == 150


def test_only_good_matches_are_counted_elsewhere(brain, write_rows):
    brain.import_(write_rows(*NOTES), project="other")
    assert brain.search("How do I bake sourdough?", project="mine").elsewhere == 0
    assert brain.search("rabies", project="mine").elsewhere == 1
