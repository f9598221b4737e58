import json

import pytest

from openbrain import InvalidInputError
from openbrain.search.metrics import measure

MEMORIES = {
    "dog": "The dog needs his rabies shot",
    "tax": "Taxes are due in April",
    "cat": "Feed the cat",
}
QUERIES = [
    {"query": "puppy vaccination", "relevant": ["dog"], "category": "meaning"},
    {"query": "when are taxes due?", "relevant": ["tax", "absent"], "category": 2},
    {"query": "What is the boiling point of mercury?", "relevant": []},
]


@pytest.fixture
def recall_set(tmp_path, write_rows):
    (tmp_path / "mine").mkdir()
    write_rows(
        *({"ref": ref, "text": text} for ref, text in MEMORIES.items()), name="mine/memories.jsonl"
    )
    write_rows(*QUERIES, name="mine/queries.jsonl")
    return tmp_path / "mine"


def test_the_metrics_are_the_usual_ones():
    assert measure(["x", "a", "a", "b"], {"a", "b", "c"}) == pytest.approx(
        (2 / 3, 0.5, 0.4982, 0), abs=1e-4
    )
    assert measure([*"0123456789", "a"], {"a"}) == (0, 0, 0, 0)


def test_a_set_is_scored_by_category_without_touching_the_brain(brain, recall_set):
    scores = brain.eval([recall_set], without="emptiness,reranker")
    assert (scores.queries, scores.recall, scores.mrr, scores.left_empty) == (2, 0.75, 1, 1)
    assert {each.name: each.recall for each in scores.categories} == {"meaning": 1, "2": 0.5}
    assert [each.name for each in scores.ablations] == ["without emptiness", "without reranker"]
    assert "'absent'" in scores.notices[0]
    assert (brain.status().memories, brain.search_history().searches) == (0, [])


@pytest.mark.slow
def test_a_score_under_a_floor_fails_the_command(cli, recall_set):
    assert cli("eval", recall_set, "--min-recall", "0.75")["below_floor"] == []
    failed = cli.run("eval", recall_set, "--min-recall", "0.8", "--json")
    assert (failed.returncode, json.loads(failed.stdout)["recall"]) == (1, 0.75)
    assert "recall is 0.7500, under the floor of 0.8" in failed.stderr


def test_a_missing_model_gives_no_score(cli, recall_set, offline):
    failed = cli.run("eval", recall_set)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "would mislead" in failed.stderr


def test_a_bad_set_is_explained(brain, recall_set, write_rows, tmp_path):
    with pytest.raises(InvalidInputError, match="Did you mean 'session'"):
        brain.eval([recall_set], without="sesion")
    with pytest.raises(InvalidInputError, match=r"has no memories\.jsonl"):
        brain.eval([tmp_path])
    write_rows(QUERIES[0], {"query": "x"}, name="mine/queries.jsonl")
    with pytest.raises(InvalidInputError, match="line 2: 'relevant' is missing"):
        brain.eval([recall_set])
