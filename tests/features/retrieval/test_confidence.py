import pytest

from support.helpers import on_sqlite, texts

NOTES = [
    "The dog needs his rabies shot",
    "Taxes are due in April",
    "The on-call rota is in the wiki",
    "Our flight to Tokyo leaves at dawn",
    "The shop on the corner sells stamps",
]


@pytest.fixture
def filled(brain, write_rows):
    brain.import_(write_rows(*NOTES))
    return brain


@pytest.mark.parametrize("way", [{"effort": "fast"}, {}, {"mode": "keyword"}, {"mode": "semantic"}])
def test_confidence_falls_down_the_list_and_is_high_for_a_plain_match(filled, way):
    hits = filled.search("when are taxes due?", **way).results
    chances = [hit.confidence for hit in hits]
    assert chances == sorted(chances, reverse=True)
    assert 0.4 < chances[0] <= 1
    assert [hit.weak for hit in hits] == [False] + [True] * (len(hits) - 1)


def test_where_nothing_answers_every_hit_is_weak(filled):
    for effort in ("fast", "best"):
        assert all(hit.weak for hit in filled.search("my passport number", effort=effort).results)


def test_the_best_effort_keeps_what_typing_showed(filled):
    for query, note in (("puppy jabs", 0), ("trip to Japan", 3), ("income levy", 1)):
        assert NOTES[note] in texts(filled.search(query, effort="fast")), query
        assert NOTES[note] in texts(filled.search(query)), query


def test_better_conversations_are_named_though_something_kept_matches(filled):
    turns = [
        {"role": "user", "text": "Which gate does the Tokyo flight leave from?", "key": "1"},
        {"role": "assistant", "text": "The Tokyo flight leaves from gate 14.", "key": "2"},
    ]
    filled.call("record", {"turns": turns, "session": "trip"})
    filled.jobs_run()
    reply = filled.search("which gate for the Tokyo flight?")
    assert texts(reply)[0] == NOTES[3]
    assert "within=conversations" in reply.notices[0]
    assert filled.search("when are taxes due?").notices == []
    answer = filled.ask("which gate for the Tokyo flight?", within="conversations")
    assert answer.answer.startswith("The Tokyo flight leaves from gate 14.")


@pytest.mark.parametrize(
    ("signal", "gone"),
    [("keywords", {"keywords", "coverage", "exact", "window"}), ("meaning", {"meaning"})],
)
def test_a_side_of_the_search_that_is_off_leaves_no_trace(filled, configure, signal, gone):
    configure(f"[search]\nfill_limit = true\n[search.weights]\n{signal} = 0")
    hits = filled.search("flight to Tokyo", explain=True, effort="fast").results
    assert hits[0].text == NOTES[3]
    assert not gone & {name for hit in hits for name in hit.signals}
    assert (hits[0].matched == []) == (signal == "keywords")


@on_sqlite
def test_the_command_line_sets_weak_hits_apart(filled, cli):
    filled.capture("Taxes for the shop are paid by the quarter")
    before, _, after = cli.run("search", "when are taxes due?").stdout.partition("Less likely:")
    assert NOTES[1] in before
    assert "paid by the quarter" in after
