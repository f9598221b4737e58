import pytest

from openbrain import InvalidInputError, NotFoundError
from support.helpers import texts

KEY = "sk-proj-" + "a1B2c3D4" * 5


def test_every_field_comes_back(brain):
    saved = brain.capture(
        "  Ship on Fridays only with a rollback plan  ",
        title="Release rule",
        kind="Decision",
        tags=["#Release", "release", "ops"],
        people="Ana; Okafor, Ben",
        salience=5,
        project="shop",
        ref="R-1",
        author="Ana",
        session="s1",
        created_at="2024-03-01T09:30:00+02:00",
        metadata={"ticket": 12, "nested": {"ünï": [1.5, None]}},
    )
    got = brain.fetch(saved.id)
    assert (got.text, got.title, got.kind) == (
        "Ship on Fridays only with a rollback plan",
        "Release rule",
        "decision",
    )
    assert (got.tags, got.people) == (["Release", "ops"], ["Ana", "Okafor, Ben"])
    assert (got.salience, got.project, got.ref, got.author, got.session) == (
        5,
        "shop",
        "R-1",
        "Ana",
        "s1",
    )
    assert got.created_at.isoformat() == "2024-03-01T07:30:00+00:00"
    assert got.metadata == {"ticket": 12, "nested": {"ünï": [1.5, None]}}
    assert got["version"] == 1


def test_a_memory_answers_to_its_id_prefix_number_url_and_ref(brain):
    brain.capture("Another one")
    saved = brain.capture("The wanted one", ref="wanted")
    for name in (
        saved.id,
        saved.id[:8].upper(),
        saved.number,
        f"#{saved.number}",
        saved.url,
        "wanted",
    ):
        assert brain.fetch(name).id == saved.id
    with pytest.raises(NotFoundError, match="search or browse"):
        brain.fetch("99")


def test_an_ambiguous_name_lists_the_candidates(brain):
    first, second = (brain.capture(text, ref="same") for text in ("One", "Two"))
    with pytest.raises(InvalidInputError, match=f"{first.id[:8]}.*{second.id[:8]}"):
        brain.forget("same")


def test_the_same_text_is_a_duplicate_for_a_day_and_then_a_twin(brain, clock):
    first = brain.capture("Use Postgres")
    again = brain.capture("Use Postgres", tags="db")
    assert (again.duplicate, again.id, again.change) == (True, first.id, None)
    assert "tags went unused" in again.notices[0]
    clock.advance(days=2)
    later = brain.capture("Use Postgres")
    assert not later.duplicate
    assert later.near_duplicate.id == first.id


def test_a_duplicate_is_active_and_in_the_same_project(brain):
    first = brain.capture("Use Postgres", project="a")
    assert not brain.capture("Use Postgres", project="b").duplicate
    brain.capture("Use SQLite", project="a", supersedes=first.id)
    assert not brain.capture("Use Postgres", project="a").duplicate


def test_an_idempotency_key_holds_for_good(brain, clock):
    first = brain.capture("Paid the invoice", idempotency_key="event-1")
    clock.advance(days=400)
    replay = brain.capture("Paid the invoice!", idempotency_key="event-1")
    assert (replay.duplicate, replay.id) == (True, first.id)


def test_a_near_duplicate_is_saved_and_named(brain):
    first = brain.capture("We decided to use PostgreSQL for the billing service")
    assert brain.capture("The cat goes to the vet on Monday").near_duplicate is None
    second = brain.capture("We have decided to use PostgreSQL for our billing service.")
    assert not second.duplicate
    assert second.near_duplicate.id == first.id


def test_a_near_duplicate_is_not_sought_in_other_projects(brain):
    brain.capture("We decided to use PostgreSQL for billing", project="a")
    assert (
        brain.capture("We decided to use PostgreSQL for billing.", project="b").near_duplicate
        is None
    )


def test_global_overrides_the_current_project(brain):
    inside = brain.acting_as(project="shop")
    assert inside.capture("Local").project == "shop"
    assert inside.capture("Everywhere", global_=True).project is None
    with pytest.raises(InvalidInputError, match="either global or in a project"):
        inside.capture("Both", global_=True, project="x")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": "  "}, "'text' is empty"),
        ({"text": "a\0b"}, "NUL character at position 2"),
        ({"text": "a\udc80"}, "not valid text"),
        ({"text": "x" * 1_000_001}, "the most is 1,000,000"),
        ({"text": "x", "salience": 9}, "'salience' should be less than or equal to 5"),
        ({"text": "x", "tag": "a"}, "Unknown argument 'tag'. Did you mean 'tags'"),
        ({"text": "x", "metadata": "{oops"}, "'metadata' must be a JSON object"),
        ({"text": "x", "metadata": {"a": float("nan")}}, "'metadata' must be a JSON object"),
        ({"text": "x", "created_at": "someday"}, "Cannot read 'someday' as a date"),
        ({"text": "x", "valid_until": "2001-01-01"}, "is before valid_from"),
    ],
)
def test_bad_input_is_explained_and_saves_nothing(brain, arguments, message):
    with pytest.raises(InvalidInputError, match=message):
        brain.call("capture", arguments)
    assert brain.status().memories == 0


def test_a_capture_that_cannot_supersede_saves_nothing(brain):
    with pytest.raises(NotFoundError):
        brain.capture("New", supersedes="deadbeef")
    assert brain.status().memories == 0


def test_secrets_are_masked_in_every_field_and_reach_no_file(brain, home, write_rows):
    saved = brain.capture(f"The key is {KEY}", title=KEY, metadata={"env": [KEY]}, session=KEY)
    assert saved.text == "The key is [masked OpenAI key]"
    assert saved.masked == ["OpenAI key"]
    assert "mask_secrets = false" in saved.notices[0]
    assert "Masked" in brain.update(saved.id, text=f"Now {KEY}").notices[0]
    assert brain.import_(write_rows({"text": f"Row {KEY}", "extra": KEY})).masked == ["OpenAI key"]
    brain.search(KEY)
    assert KEY not in brain.search_history().model_dump_json()
    brain.export(home / "export.jsonl")
    for file in filter(lambda path: path.is_file(), home.rglob("*")):
        assert b"a1b2c3d4" not in file.read_bytes().lower(), file


def test_a_setting_turns_masking_off(brain, configure):
    configure("mask_secrets = false")
    assert brain.capture(f"Key {KEY}").masked == []
    assert texts(brain.browse()) == [f"Key {KEY}"]
