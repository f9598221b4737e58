import pytest
from sqlalchemy import select

from openbrain import ConflictError, InvalidInputError, NotFoundError
from openbrain.store.schema import metadata
from support.helpers import texts


def test_a_purge_previews_until_it_is_confirmed(brain):
    doomed = brain.capture("Scratch one", tags="scratch", project="a")
    brain.forget(brain.capture("Scratch two", tags="scratch").id)
    brain.capture("Keep")
    preview = brain.purge(tags="scratch")
    assert (preview.matched, preview.purged, preview.preview[0].id) == (2, 0, doomed.id)
    assert brain.purge(project="a").matched == 1
    with pytest.raises(ConflictError, match="matches 2 memories, not 1"):
        brain.purge(tags="scratch", confirm=True, expect=1)
    done = brain.purge(tags="scratch", confirm=True)
    assert done.purged == 2
    assert any("transcripts" in place for place in done.out_of_reach)
    assert texts(brain.browse()) == ["Keep"]
    with pytest.raises(NotFoundError):
        brain.undelete(doomed.id)


@pytest.mark.parametrize(
    "arguments",
    [{}, {"tags": ""}, {"tags": [" "]}, {"id": "1", "tags": "a"}, {"kind": "note", "author": ""}],
)
def test_a_purge_never_means_everything_by_accident(brain, arguments):
    brain.capture("Keep")
    with pytest.raises(InvalidInputError, match="either an id, or filters"):
        brain.purge(confirm=True, **arguments)


def test_nothing_of_a_purged_memory_remains(brain, home):
    kept = brain.capture("An ordinary note about the weather")
    doomed = brain.capture("Quokkafirst was the diagnosis", tags="quokkatag", people="Quokkaname")
    brain.update(doomed.id, text="Quokkasecond was the diagnosis")
    brain.link(kept.id, doomed.id)
    brain.search("quokkasecond")
    assert brain.search("quokkafirst", mode="keyword").results == []
    brain.search("quokkafisrt", mode="keyword")
    brain.search("weather", mode="keyword")
    brain.purge(doomed.id, confirm=True)

    with brain.runtime.database.reading() as connection:
        for table in metadata.tables.values():
            assert "quokka" not in str(connection.execute(select(table)).all()).lower(), table.name
    for file in filter(lambda path: path.is_file(), home.rglob("*")):
        assert b"quokka" not in file.read_bytes().lower(), file
    assert [each.query for each in brain.search_history().searches] == ["weather"]
    assert texts(brain.search("weather diagnosis")) == [kept.text]
    assert brain.fetch(kept.id).links == []
    assert brain.capture("Next").number > doomed.number


def test_a_replay_does_not_bring_a_purged_text_back_but_a_person_can(brain, write_rows):
    path = write_rows({"text": "Regrettable", "ref": "r"})
    brain.import_(path)
    brain.purge("r", confirm=True)
    again = brain.import_(path)
    assert (again.imported, again.skipped) == (0, 1)
    assert "purged" in again.notices[0]
    with pytest.raises(ConflictError, match="was purged"):
        brain.capture("Regrettable", idempotency_key="k")
    assert not brain.capture("Regrettable").duplicate


def test_a_purge_by_filter_sees_what_the_project_sees(brain):
    for project in ("a", "b", None):
        brain.capture("Scratch", tags="tmp", project=project)
    inside = brain.acting_as(project="a")
    assert (
        inside.purge(tags="tmp").matched,
        inside.purge(tags="tmp", all_projects=True).matched,
    ) == (2, 3)
