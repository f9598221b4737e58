import pytest

from openbrain import InvalidInputError
from support.helpers import texts

CLASSIFIED = {
    "kind": "insight",
    "people": ["Ana Silva", "Nobody Invented"],
    "tags": ["Databases", "latency"],
    "action_items": ["Add an index"],
    "salience": 5,
    "entities": [{"name": "Orca", "type": "project", "description": "The order service"}],
}


def test_what_is_left_out_is_inferred_and_what_is_given_is_kept(brain):
    text = "Met with Ana Silva about the Orca launch. Need to send her the budget."
    suggested = brain.suggest_tags(text)
    assert brain.status().memories == 0
    saved = brain.capture(text)
    assert (saved.kind, saved.people, saved.tags) == ("meeting", ["Ana Silva"], [])
    assert saved.action_items == suggested.action_items == ["Send her the budget"]
    assert (suggested.tags, saved.inferred["kind"]) == (saved.tags, "local")
    given = brain.capture(f"{text} Soon.", kind="note", people=[], action_items=[])
    assert (given.kind, given.people, given.action_items) == ("note", [], [])
    assert "kind" not in given.inferred


def test_topics_converge_on_the_tags_in_use(brain, configure):
    brain.capture("Nightly dumps go to the cold bucket", tags="backups")
    brain.capture("Nightly dumps are encrypted", tags="backups")
    brain.capture("Vacuum settings were tuned", tags="postgres")
    assert brain.capture("Test a backup of PostgreSQL soon").tags == ["backups", "postgres"]
    assert brain.capture("The nightly dumps took an hour").tags == ["backups"]
    configure("enrich = false")
    assert brain.capture("We decided on another backup").tags == []


def test_the_llm_enriches_later_and_never_overwrites_a_correction(brain, llm):
    llm.reply = lambda data: CLASSIFIED
    brain.capture("Health check-up went well", tags="database")
    brain.capture("Indexes are cheap", tags="database")
    saved = brain.capture("Ana Silva found why Orca is slow", salience=2)
    brain.update(saved.id, kind="bug")
    assert llm.requests == []
    brain.jobs_run()
    got = brain.fetch(saved.id)
    assert (got.kind, got.salience) == ("bug", 2)
    assert (got.tags, got.people) == (["database", "latency"], ["Ana Silva"])
    assert got.details["inferred"]["tags"] == "llm"
    (orca,) = brain.entities(query="orca").entities
    assert (orca.type, orca.description) == ("project", "The order service")
    assert "check-up" not in str(llm.requests)


def test_a_failing_llm_costs_nothing_and_shows_in_the_jobs(brain, llm):
    llm.scripted += [(401, {}, {})] * 2
    saved = brain.capture("We decided to hire")
    assert "have to wait" in brain.jobs_run().notices[0]
    jobs = brain.jobs()
    assert (jobs.failures, next(q.waiting for q in jobs.jobs if q.kind == "enrich")) == (2, 1)
    assert brain.fetch(saved.id).kind == "decision"


def test_action_items_are_resolved_or_made_into_tasks(brain):
    saved = brain.capture("Planning notes", action_items=["Book the room", "Invite Ana"])
    brain.actions_resolve(saved.id, item=1)
    assert [(each.item, each.text) for each in brain.actions().actions] == [(2, "Invite Ana")]
    (task,) = brain.actions_resolve(saved.id, as_task=True).tasks
    assert (brain.fetch(task).kind, brain.fetch(task).links[0].id) == ("task", saved.id)
    assert brain.actions().actions == []
    with pytest.raises(InvalidInputError, match="no such open one"):
        brain.actions_resolve(saved.id)


def test_entities_merge_spellings_and_hide_noise(brain, write_rows):
    brain.import_(
        write_rows(
            {
                "text": "We rebuilt the shop in Next.js with Ana Silva, see src/App.tsx",
                "people": "Ana Silva",
            },
            "The NextJS build runs in Docker; ask Ana",
            "Signed with Acme Inc. for hosting",
            "The invoice from Acme is due, says Roadrunner Labs",
        )
    )
    assert "jobs run" in brain.entities().notices[0]
    brain.jobs_run()
    listed = {each.name: each for each in brain.entities().entities}
    assert {name: each.memories for name, each in listed.items()} == {
        "Ana Silva": 2,
        "NextJS": 2,
        "Acme Inc": 2,
        "Roadrunner Labs": 1,
    }
    assert (listed["Ana Silva"].type, listed["NextJS"].aliases) == ("person", ["Next.js"])
    assert [(e.name, e.shared) for e in brain.entities(around="next.js").entities] == [
        ("Ana Silva", 2)
    ]
    assert "Roadrunner Labs" in brain.entities_merge("Roadrunner Labs", "Acme").aliases
    brain.undo()
    assert len(brain.entities().entities) == 4


def test_a_search_expands_by_one_hop_but_not_through_a_hub(brain, write_rows):
    hub = (f"Routine note {n} from the Megacorp desk" for n in range(25))
    rows = [
        "The outage hit Orca at Megacorp",
        "We pay Orca's bill through Finch",
        "The contract with Finch ends soon",
    ]
    brain.import_(write_rows(*rows, *hub))
    brain.jobs_run()
    reply = brain.search("outage", mode="keyword", expand=True)
    assert texts(reply) == rows[:1]
    assert [(each.text, each.via) for each in reply.expanded] == [
        (rows[1], ["Finch", "Orca"]),
        (rows[2], ["Finch"]),
    ]


def test_a_note_that_the_llm_cannot_classify_holds_up_nothing(brain, llm):
    llm.reply = lambda data: {} if "Odd" in data["note"]["text"] else CLASSIFIED
    plain, odd = brain.capture("Plain note"), brain.capture("Odd note")
    brain.jobs_run()
    assert (brain.fetch(plain.id).kind, brain.fetch(odd.id).kind) == ("insight", "note")
    assert sum(queue.waiting for queue in brain.jobs().jobs) == 0
    assert any(run.name == "enrich" and run.error for run in brain.jobs().runs)
    brain.undo(change=plain.change)
    assert texts(brain.browse()) == ["Odd note"]


def test_the_denylist_knows_other_forms_of_a_word(brain, llm, configure, home):
    configure((home / "config.toml").read_text().replace("'Health'", "'salary', '健康'"))
    for text in ("Salaries: Bob earns 90k", "我的健康状况不好"):
        brain.capture(text)
    brain.jobs_run()
    assert llm.requests == []


def test_action_items_follow_an_edit(brain):
    brain.update(brain.capture("TODO: call the dentist").id, text="TODO: call the plumber")
    brain.capture("Passport renewal", kind="action")
    assert [each.text for each in brain.actions().actions] == [
        "Passport renewal",
        "Call the plumber",
    ]


def test_a_merge_outlives_the_memory_that_records_it(brain, write_rows):
    brain.import_(
        write_rows(
            "We have a contract with Acme", "We use Roadrunner Labs", "We left Roadrunner Labs"
        )
    )
    brain.jobs_run()
    brain.entities_merge("Roadrunner Labs", "Acme")
    brain.archive("#3")
    assert [(each.name, each.memories) for each in brain.entities().entities] == [("Acme", 2)]
