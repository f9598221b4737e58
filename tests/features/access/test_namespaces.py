import pytest

from openbrain import NotAllowedError
from openbrain.core.principal import Principal, Right
from support.helpers import texts


@pytest.fixture
def other(brain):
    return brain.acting_as(principal=Principal("neighbour", "other"))


@pytest.fixture
def secret(brain):
    saved = brain.capture(
        "The zeppelin merger closes in May",
        tags="zeppelin",
        people="Zeppelin",
        kind="zeppelin",
        project="zeppelin",
        ref="z",
        session="s",
    )
    brain.search("zeppelin")
    brain.search_history()
    return saved


def test_no_hint_comes_from_behind_the_wall(other, secret):
    assert other.suggest_tags("The zeppelin is late").tags == []
    reply = other.search("zepelin merger", project="x")
    assert (reply.results, reply.corrections, reply.elsewhere) == ([], {}, 0)
    twin = other.capture(secret.text, project="zeppelin")
    assert (twin.duplicate, twin.near_duplicate) == (False, None)


def test_a_neighbour_does_not_bend_a_ranking(brain, other, write_rows):
    brain.import_(write_rows({"text": "red apple"}, {"text": "green pear"}, {"text": "red wine"}))

    def scores():
        return [
            (hit.text, round(hit.score, 3))
            for hit in brain.search("red pear", mode="keyword").results
        ]

    before = scores()
    other.import_(write_rows(*({"text": f"pear {n}"} for n in range(30))))
    assert scores() == before


def test_a_readable_namespace_cannot_be_changed(brain, secret):
    reader = brain.acting_as(principal=Principal("reader", "other", also_reads=("default",)))
    assert texts(reader.search("merger")) == [secret.text]
    own = reader.capture("Mine")
    for attempt in (
        lambda: reader.forget(secret.id),
        lambda: reader.supersede(secret.id, own.id),
        lambda: reader.purge(secret.id, confirm=True),
    ):
        with pytest.raises(NotAllowedError):
            attempt()
    reader.link(own.id, secret.id)
    assert brain.fetch(secret.id).links == []


def test_an_operation_needs_its_right(brain, secret):
    dropbox = brain.acting_as(
        principal=Principal("form", "default", rights=frozenset({Right.CAPTURE}))
    )
    assert dropbox.capture(secret.text).near_duplicate is None
    repeated = dropbox.capture(secret.text, project="zeppelin")
    assert (repeated.duplicate, repeated.people, repeated.ref) == (True, [], None)
    with pytest.raises(NotAllowedError, match="search needs the read right"):
        dropbox.search("merger")
    with pytest.raises(NotAllowedError, match="write right"):
        dropbox.capture("Replacement", supersedes=secret.id)
