"""The graph and the map, as operations."""

import math

import pytest

from openbrain.features.knowledge.topic_names import topic_names
from support.subjects import NOTES, ROWS


def labels(graph):
    return [each.label for each in graph.nodes]


@pytest.fixture
def linked(plain):
    """A hub with four spokes, and a pair apart from them."""
    texts = ["Hub", *(f"Spoke {n}" for n in range(4)), "Quiet corner\nby the Café", "Its friend"]
    ids = {text.partition("\n")[0]: plain.capture(text).id for text in texts}
    for n in range(4):
        plain.link(ids[f"Spoke {n}"], ids["Hub"])
    plain.link(ids["Quiet corner"], ids["Its friend"])
    return ids


def test_the_best_connected_are_drawn_and_none_stands_alone(plain, linked):
    graph = plain.graph(limit=6)
    assert (graph.nodes[0].label, graph.nodes[0].weight, graph.focus) == ("Hub", 4, None)
    joined = {id for edge in graph.edges for id in (edge.source, edge.target)}
    assert joined == {each.id for each in graph.nodes}
    assert graph.notices == ["These are the 6 best connected of 7."]


def test_around_finds_a_node_by_its_id_title_or_text(plain, linked):
    assert "Quiet corner" not in labels(plain.graph(limit=2))
    for wanted in (linked["Quiet corner"], "CORNER quiet", "cafe"):
        graph = plain.graph(limit=2, around=wanted)
        assert labels(graph) == ["Quiet corner", "Its friend"]
        assert (graph.focus, len(graph.edges), graph.notices) == (linked["Quiet corner"], 1, [])
    assert plain.graph(around="zebra").nodes == []


def test_around_says_what_else_matches_and_what_it_left_out(plain, linked):
    graph = plain.graph(around="spoke")
    found = [graph.nodes[0].label, *(each.label for each in graph.also_matching)]
    assert sorted(found) == [f"Spoke {n}" for n in range(4)]
    assert labels(graph)[1:] == ["Hub"]
    cut = plain.graph(around="hub", limit=3)
    assert cut.notices == ["These are the 2 best connected neighbours of 4."]


def test_around_an_entity_prefers_its_exact_name(plain):
    for n in range(3):
        plain.capture(f"Lunch {n}", people=["Joanna", "Ravi"])
    plain.capture("A walk", people=["Ann", "Bo"])
    graph = plain.graph("entities", around="ann")
    assert [(e.label, e.kind, e.weight) for e in graph.nodes] == [
        ("Ann", "person", 1),
        ("Bo", "person", 1),
    ]
    assert [each.id for each in graph.also_matching] == ["Joanna"]
    whole = plain.graph("entities", limit=2)
    assert [(e.source, e.target, e.weight) for e in whole.edges] == [("Joanna", "Ravi", 3)]
    assert "These are the 2 most often named of 4." in whole.notices


def test_the_map_keeps_subjects_apart_and_names_them(brain, write_rows):
    brain.import_(write_rows(*ROWS))
    drawn = brain.map()
    subject_of = {text: subject for subject, texts in NOTES.items() for text in texts}
    for point in drawn.points:
        others = (each for each in drawn.points if each is not point)
        nearest = min(others, key=lambda e: math.dist((e.x, e.y), (point.x, point.y)))
        assert subject_of[nearest.title] == subject_of[point.title]
    for position, topic in enumerate(drawn.topics):
        titles = [each.title for each in drawn.points if each.topic == position]
        [subject] = {subject_of[title] for title in titles}
        assert topic.memories == len(titles)
        assert all(word in " ".join(NOTES[subject]) for word in topic.name.split(", "))
    assert len({each.name for each in drawn.topics}) == len(drawn.topics) >= 3
    assert brain.map() == drawn


@pytest.mark.parametrize("texts", [["Same"] * 5, ["Tea at four", "A red bicycle", "Tax is due"]])
def test_a_few_memories_or_equal_ones_each_get_a_place(brain, write_rows, texts):
    brain.import_(write_rows(*[{"text": text, "ref": str(n)} for n, text in enumerate(texts)]))
    places = {(each.x, each.y) for each in brain.map().points}
    assert len(places) == len(texts)
    assert all(0 <= value <= 1 for place in places for value in place)


def test_without_a_model_the_map_says_why_it_is_empty(plain, linked):
    drawn = plain.map()
    assert drawn.points == drawn.topics == []
    assert drawn.notices == ["No model is set, so the meaning of new memories cannot be read."]


def test_a_topic_is_named_by_its_own_words_or_called_mixed():
    kilns = ["Notes: the kiln is hot", "Notes: kiln fired", "Two kilns"]
    scattered = ["Notes: tea", "More tea", *(f"Notes on {n}" for n in range(3)), *"abcdefghijklmno"]
    assert topic_names([kilns, scattered, ["Alone"]]) == ["kiln, Notes", "Notes, tea", "Mixed"]
    assert topic_names([["Tea", "More Tea", *"abcdefgh"]]) == ["Mixed: Tea"]
