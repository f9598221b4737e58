import json
from concurrent.futures import ThreadPoolExecutor

from openbrain import Brain
from openbrain.core import routines, worker
from support.helpers import texts


def test_routines_run_once_across_processes_and_catch_up_after_a_sleep(
    brain, home, clock, configure
):
    configure("[backup]\nenabled = true")
    for n in range(3):
        brain.capture(f"Fact {n} about tea", tags="tea", kind="fact")
    assert brain.jobs_run().runs == []
    clock.advance(days=30)
    with Brain.open(home, clock=clock) as second, ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda each: each.jobs_run(), (brain, second)))
    assert sorted(run.name for reply in replies for run in reply.runs) == sorted(routines.ROUTINES)
    assert [page.topic for page in brain.wiki_list().pages] == ["tea"]
    clock.advance(days=2)
    assert "consolidate" not in {run.name for run in brain.jobs_run().runs}
    assert brain.jobs().failures == 0


def test_a_worker_checks_new_memories_and_runs_what_is_due(brain, clock, monkeypatch):
    monkeypatch.setattr(worker, "_QUIET_SECONDS", 0)
    brain.capture("Our office is in Berlin")
    brain.capture("Our office is in Munich now")
    background = worker.Worker(brain.runtime)
    for _ in ("now", "tomorrow"):
        while background.tick():
            pass
        clock.advance(days=1)
    assert brain.conflicts_list().total == 1
    assert len([each for each in brain.jobs().runs if each.name != "backup"]) == 5


def test_only_what_has_gone_cold_is_archived_and_search_still_finds_it(brain, clock, write_rows):
    cold = brain.capture("The spare fuse is behind the boiler", kind="note")
    brain.fetch(brain.capture("Read once", kind="reference").id)
    for kind in ("decision", "insight"):
        brain.capture(f"An old {kind}", kind=kind)
    brain.capture("TODO: still open")
    brain.actions_resolve(brain.capture("TODO: done long ago").id)
    clock.advance(days=100)
    assert brain.jobs_run("archive").runs[0].outcome == "archived 1 memory"
    clock.advance(days=100)
    brain.import_(write_rows({"text": "Old, but only just stored", "created_at": "2001-01-01"}))
    brain.jobs_run("archive")
    assert set(texts(brain.browse(status="archived"))) == {cold.text, "TODO: done long ago"}

    reply = brain.search("where is the spare fuse?")
    assert (reply.results[0].id, reply.results[0].status) == (cold.id, "archived")
    assert "archive" in reply.notices[0]
    brain.capture("The spare fuse is in the drawer")
    assert cold.text not in texts(brain.search("where is the spare fuse?"))
    brain.unarchive(cold.id)
    assert brain.jobs_run("archive").runs[0].outcome == "archived 0 memories"


def test_retention_is_off_until_it_is_set(brain, clock, configure, tmp_path):
    brain.capture("Said in passing")
    path = tmp_path / "turn.jsonl"
    brain.export(path)
    brain.purge(1, confirm=True)
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"standing": "raw", "text": "A turn"})
    )
    brain.import_(path)
    brain.capture("Kept")
    brain.search("kept")
    clock.advance(days=40)
    assert brain.jobs_run("retention").runs[0].outcome == "erased 0 turns and 0 searches"
    configure("[upkeep]\nkeep_turns_for = 30\nkeep_searches_for = 30")
    assert brain.jobs_run("retention").runs[0].outcome == "erased 1 turn and 1 search"
    assert texts(brain.browse(within="all")) == ["Kept"]


def test_idle_models_are_unloaded(brain, monkeypatch):
    brain.capture("Tulips bloom in April")
    brain.search("spring flowers")
    monkeypatch.setattr(worker, "_UNLOAD_AFTER_SECONDS", 0)
    assert any(model.is_loaded for model in brain.runtime.local_models())
    worker.Worker(brain.runtime).tick()
    assert not any(model.is_loaded for model in brain.runtime.local_models())
    assert brain.search("spring flowers").reranked
