import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from openbrain import Brain
from openbrain.search import passages
from support.helpers import on_sqlite, texts

NOTES = {
    "cpp": "The renderer is written in C++",
    "c": "Vitamin C helps, and so does plan C",
    "script": "Deploy with ops/run.sh after the tests",
    "camel": "getUserById throws on HTTPServerError",
    "snake": "Raise max_retry_count before a migration",
    "cafe": "Rendez-vous au Café Müller in Łódź",
    "chinese": "我们决定使用数据库来保存订单",
    "japanese": "明日は東京タワーで会議があります",
    "hindi": "कल दिल्ली में बैठक है",
    "postgres": "Orders live in postgres",
    "kubernetes": "Kubernetes was too much for us",
    "stop": "It's what it is",
    "version": "Pinned to v2.14.3 for now",
}


@pytest.fixture
def filled(brain, write_rows, configure):
    configure("[search]\nmultilingual = false")
    brain.import_(write_rows(*({"ref": ref, "text": text} for ref, text in NOTES.items())))
    return brain


def refs(reply):
    return [hit.ref for hit in reply.results]


def test_words_are_found_however_they_are_written(filled):
    expected = {
        "cpp": ["C++", "c++", "renderers"],
        "script": ["ops/run.sh", "run.sh", "ops"],
        "camel": ["getUserById", "getuserbyid", "user", "http server"],
        "snake": ["max_retry_count", "retry", "maxRetryCount"],
        "cafe": ["cafe", "MULLER", "lodz", "cafe\u0301", "ＣＡＦＥ"],
        "chinese": ["数据库", "订单", "库"],
        "japanese": ["東京", "タワー", "ﾀﾜｰ"],
        "hindi": ["दिल्ली"],
        "postgres": ["postgers", "postgrs", "posgtres"],
        "kubernetes": ["kubernetse", "kubern"],
        "stop": ["it's", "it’s"],
        "version": ["v2.14.3"],
    }
    for ref, queries in expected.items():
        for query in queries:
            assert refs(filled.search(query, mode="keyword")) == [ref], query
            assert refs(filled.search(query))[0] == ref, query


def test_a_guess_is_reported_and_the_match_is_named(filled):
    reply = filled.search("postgers")
    assert reply.corrections == {"postgers": "postgres"}
    assert reply.results[0].matched == ["postgres"]


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from(['"', "'", "AND", "NEAR(", "*", ":", "%", "\\", "\0", "$1", "--", "[SEP]"])
        | st.text(max_size=6)
    )
)
def test_a_query_is_never_syntax(filled, pieces):
    assert "postgres" in refs(
        filled.search(" ".join([*pieces, "orders"]), mode="keyword", limit=50)
    )


def test_meaning_finds_what_keywords_cannot(brain):
    for text in ("The dog needs his rabies shot", "Taxes are due in April", "Buy oat milk"):
        brain.capture(text)
    query = "puppy vaccination"
    assert texts(brain.search(query, mode="keyword")) == []
    for mode in ("semantic", "hybrid"):
        reply = brain.search(query, mode=mode)
        assert (reply.mode, reply.results[0].text) == (mode, "The dog needs his rabies shot")


def test_every_filter_narrows(brain):
    brain.capture("Plan one", created_at="2025-06-01", tags="home", people="Zoë")
    wanted = brain.capture(
        "Plan two",
        kind="decision",
        tags="Work",
        people="José",
        author="Ana",
        source="slack",
        session="s",
        created_at="2025-06-13T12:00",
    )
    for filters in (
        {"kind": "decision,insight"},
        {"tags": ["work", "absent"]},
        {"people": "jose"},
        {"author": "ana"},
        {"source": "slack"},
        {"session": "s"},
        {"since": "last friday", "until": "last friday"},
    ):
        assert texts(brain.search("plan", **filters)) == [wanted.text], filters
        assert texts(brain.browse(**filters)) == [wanted.text], filters
    assert texts(brain.search("plan", until="2025-06-01")) == ["Plan one"]
    assert texts(brain.search("plan", tags="work", people="zoe")) == []


def test_a_filter_applies_before_the_top_is_cut(brain, write_rows, configure):
    rows = [{"text": f"apple pie {n}"} for n in range(300)]
    brain.import_(
        write_rows({"text": "A long aside that once names an apple", "tags": "rare"}, *rows)
    )
    for mode in ("keyword", "semantic"):
        assert len(brain.search("apple pie", tags="rare", mode=mode).results) == 1
    configure("[embedding]\nmodel = 'none'")
    brain.import_(write_rows(*({"text": f"apple pie {n}"} for n in range(300, 4000))))
    assert len(brain.search("apple pie", tags="rare").results) == 1


def test_a_project_sees_itself_and_global_memories_and_hears_of_the_rest(brain):
    for project in ("shop", "blog", None):
        brain.capture(f"Cache rule of {project}", project=project)
    shop = brain.acting_as(project="shop")
    reply = shop.search("cache rule")
    assert sorted(texts(reply)) == ["Cache rule of None", "Cache rule of shop"]
    assert reply.elsewhere == 1
    assert "1 match outside shop" in reply.notices[0]
    assert texts(shop.search("cache rule", strict=True)) == ["Cache rule of shop"]
    assert len(shop.search("cache rule", all_projects=True).results) == 3
    assert len(brain.search("cache rule").results) == 3


def test_a_long_text_is_one_hit_that_shows_the_passage(brain):
    filler = [
        f"Paragraph {n} of the minutes covers routine budget matters at length." * 4
        for n in range(40)
    ]
    filler.insert(31, "The spare key is hidden under the blue flowerpot.")
    saved = brain.capture("\n\n".join(filler))
    for mode in ("keyword", "semantic"):
        (hit,) = brain.search("where is the spare key?", mode=mode).results
        assert hit.partial
        assert "blue flowerpot" in hit.text
    assert brain.fetch(saved.id).text == "\n\n".join(filler)


def test_a_long_text_does_not_crowd_out_the_others(brain, configure):
    configure("[embedding]\nmodel = 'none'")
    brain.capture("\n\n".join(f"{n} " + "walrus " * 120 for n in range(400)))
    brain.capture("One walrus among many other words")
    assert len(brain.search("walrus").results) == 2


@given(
    st.lists(
        st.sampled_from(["word ", "Stop. ", "\n", "\n\n", "\n# Head\n", "語", "x" * 700]),
        max_size=300,
    )
)
def test_passages_are_bounded_and_lose_nothing(pieces):
    text = "".join(f"{piece}{n}" for n, piece in enumerate(pieces))
    parts = passages.split(text)
    assert all(len(part.encode()) <= passages.WHOLE_UP_TO and part in text for part in parts)
    assert all(
        any(word in part for part in parts) for word in text.split() if len(word.encode()) < 150
    )


def test_pages_do_not_overlap(brain, write_rows):
    brain.import_(write_rows(*({"text": f"Melon fact {n}", "ref": str(n)} for n in range(7))))
    first = brain.search("melon", limit=4)
    second = brain.search("melon", limit=4, offset=first.next_offset)
    assert sorted(refs(first) + refs(second)) == list("0123456")
    assert second.next_offset is None


def test_searches_and_uses_are_remembered(brain, configure):
    saved = brain.capture("Tulips bloom in April")
    brain.search("tulips")
    (entry,) = brain.search_history().searches
    assert (entry.query, entry.results) == ("tulips", [saved.id])
    assert brain.fetch(saved.id).uses == 1
    assert brain.clear_search_history().removed == 1
    configure("search_history = false")
    brain.search("tulips")
    assert brain.search_history().searches == []


def test_a_search_does_not_wait_for_a_writer(brain, home):
    brain.capture("Tulips bloom in April")
    with brain.runtime.database.writing(), Brain.open(home) as reader:
        assert len(reader.search("spring flowers").results) == 1


def test_a_rebuilt_index_gives_the_same_answers(filled):
    filled.update("cpp", text="The renderer moved to Rust", tags="graphics")
    filled.forget("c")
    queries = ("renderer language", "graphics", "orders database")

    def answers():
        return [[(hit.id, hit.text) for hit in filled.search(query).results] for query in queries]

    before = answers()
    assert filled.reindex().memories == len(NOTES)
    assert answers() == before


def test_people_topics_and_kinds_are_counted(brain):
    brain.capture("One", people="Zoë,Ana", tags="db", kind="recipe")
    brain.capture("Two", people="Zoë", author="Zoë", tags="DB,ops")
    brain.forget(brain.capture("Three", people="Ana", tags="ops").id)
    assert [(each.name, each.count) for each in brain.people().people] == [("Zoë", 2), ("Ana", 1)]
    assert [(each.name.lower(), each.count) for each in brain.topics().topics] == [
        ("db", 2),
        ("ops", 1),
    ]
    brain.kinds_define("recipe", colour="FF8800")
    recipe = next(kind for kind in brain.kinds().kinds if kind.name == "recipe")
    assert (recipe.colour, recipe.count, recipe.built_in) == ("#ff8800", 1, False)


@pytest.mark.slow
@on_sqlite
def test_the_right_turn_of_a_real_conversation_comes_first(brain, recall_sets):
    assert brain.import_(recall_sets / "locomo-0" / "memories.jsonl").imported == 419
    assert refs(brain.search("When did Caroline go to the support group?"))[0] == "D1:3"
