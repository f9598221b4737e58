"""One job, writer or endpoint never stops everyone."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from openbrain import Brain
from openbrain.base.errors import StoreBusyError
from openbrain.core.principal import Principal
from openbrain.store import distilled, jobs, schema, sqlite
from support.helpers import on_sqlite, texts
from support.places import POSTGRES_URL, ROOT

pytestmark = pytest.mark.usefixtures("no_models")

on_postgres = pytest.mark.parametrize(
    "store", [pytest.param("postgres", marks=pytest.mark.slow)], indirect=True
)
TOKEN = "ghp_" + "a1B2" * 9


def inside(brain, namespace):
    return brain.acting_as(principal=Principal("owner", namespace))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("openbrain.features.memories.capture._SPOOLED_AFTER_SECONDS", 0.01)


def test_a_capture_that_cannot_get_the_lock_is_spooled_and_stored_once(impatient, brain, home):
    known = brain.capture("The kiln is hot")
    with brain.runtime.database.writing():
        first, again = (brain.capture(f"Deploy with {TOKEN}", tags="ops") for _ in range(2))
        repeat = brain.capture("The kiln is hot")
        assert brain.status().memories == 1
    assert (first.in_spool, "waits in the spool" in " ".join(first.notices)) == (True, True)
    assert (again.id, again.duplicate, repeat.id, repeat.in_spool) == (
        first.id,
        True,
        known.id,
        False,
    )
    (file,) = (home / "spool").rglob("*.json")
    held = file.read_bytes()
    assert TOKEN.encode() not in held
    stored = brain.fetch(first.id)
    assert (stored.text, stored.tags, stored.created_at) == (first.text, ["ops"], first.created_at)
    file.write_bytes(held)  # As if the process had been killed before it removed the file.
    assert (brain.status().memories, file.exists()) == (2, False)
    assert brain.undo().memories[0].id == first.id


def test_a_spooled_capture_reaches_the_vault(impatient, notes, vault):
    notes.status()
    with notes.runtime.database.writing():
        saved = notes.capture("The kiln is hot")
    assert "The kiln is hot" in vault[notes.fetch(saved.id).path]


@on_sqlite
def test_reads_go_on_while_more_writers_wait_than_there_are_threads(server, vault):
    server.brain.vault_attach(vault.root)
    server.brain.capture("The kiln is hot")  # Its file is to be read again, which takes the lock.
    token, database, waiting = server.token(), server.brain.runtime.database, threading.Semaphore(0)
    begin = database._begin_writing

    def counted(connection, within, patience, durable):
        if patience > 10:
            waiting.release()
        begin(connection, within, patience, durable)

    with ThreadPoolExecutor(24) as pool:
        with database.writing():
            database._begin_writing = counted
            writes = [
                pool.submit(server.post, token, "task_create", text=f"T{n}") for n in range(24)
            ]
            assert all(waiting.acquire(timeout=20) for _ in range(12))
            found = server.post(token, "search", query="kiln").json()
            assert not any(each.done() for each in writes)
        assert {each.result().status_code for each in writes} == {200}
    assert found["results"][0]["text"] == "The kiln is hot"


def test_others_write_and_search_in_the_middle_of_a_reindex(brain, write_rows):
    brain.import_(write_rows(*({"text": f"Parcel p{n}x is here"} for n in range(700))))
    seen = []

    def meanwhile(step, done, total):
        if step == "Indexing" and done < total:
            assert not brain.capture(f"Captured at d{done}x").in_spool
            brain.update(700, text=f"Reworded at r{done}x")
            seen.append(texts(brain.search("p5x"))[:1] + texts(brain.search("p650x"))[:1])

    brain.acting_as(progress=meanwhile).reindex()
    assert seen == [["Parcel p5x is here", "Parcel p650x is here"]] * 2
    assert texts(brain.search("d300x"))[0] == "Captured at d300x"
    assert texts(brain.search("reworded")) == ["Reworded at r600x"]
    assert not brain.doctor().errors


def test_a_reindex_sweeps_away_what_belongs_to_nothing(brain):
    brain.capture("The kiln is hot")
    database = brain.runtime.database
    with database.writing() as connection:
        stray = {"corpus": 1, "term": "stray", "block": 0, "entries": bytes(8)}
        connection.execute(schema.postings.insert(), stray)
        connection.execute(schema.corpora.update().values(chunks=99))
    brain.reindex()
    with database.reading() as connection:
        assert "stray" not in [row.term for row in connection.execute(schema.postings.select())]
        assert [row.chunks for row in connection.execute(schema.corpora.select())] == [1]


def test_a_hung_endpoint_is_given_up_on_and_remembered_by_other_processes(
    home, endpoint, configure, monkeypatch, tmp_path
):
    monkeypatch.delenv("OPENBRAIN_EMBEDDING_MODEL")
    monkeypatch.setenv("OPENBRAIN_MODELS", str(tmp_path / "models"))
    configure(
        "enrich = false\n[search]\nrerank = false\n"
        f"[embedding]\nprovider = 'ollama'\nmodel = 'fake'\nurl = '{endpoint.url}'\ntimeout = 0.3"
    )
    endpoint.awake.clear()
    with Brain.open(home) as brain:
        assert "timed out" in brain.capture("The kiln is hot").notices[0]
    with Brain.open(home) as brain:
        found = brain.search("kiln")
        assert (texts(found), found.degraded, len(endpoint.requests)) == (
            ["The kiln is hot"],
            True,
            1,
        )
        endpoint.awake.set()
        assert brain.runtime.embedding.run_due_batch()  # The background still tries.
        assert not brain.search("kiln").degraded


@on_sqlite
def test_the_log_is_copied_only_while_no_other_connection_can_commit(brain, home, monkeypatch):
    """A commit during a checkpoint is what the WAL-reset bug needs."""
    monkeypatch.setattr(sqlite, "_LARGEST_LOG", 0)
    database, could_write = brain.runtime.database, []

    def watch(statement):
        if "wal_checkpoint" in statement:
            try:
                with Brain.open(home) as other, other.runtime.database.writing(patience=0):
                    could_write.append(True)
            except StoreBusyError:
                could_write.append(False)

    with database.writing() as connection:
        assert connection.exec_driver_sql("PRAGMA wal_autocheckpoint").scalar() == 0
        jobs.enqueue(connection, "test", {1: "default"}, brain.runtime.clock())
        connection.connection.driver_connection.set_trace_callback(watch)
    assert could_write == [False]
    assert b"testdefault" in (home / "brain.db").read_bytes().replace(b"\x09", b"")


@on_postgres
def test_a_namespace_s_lock_holds_up_only_that_namespace(impatient, brain):
    database = brain.runtime.database
    with database.writing(["default"]):
        assert not inside(brain, "other").capture("Goes through").in_spool
        assert brain.token_create("laptop").token
        assert brain.capture("Has to wait").in_spool
        with pytest.raises(StoreBusyError), database.writing(patience=0.01):
            pass


@on_postgres
def test_a_job_that_another_is_claiming_is_passed_over(brain, clock):
    database, now = brain.runtime.database, clock()
    with database.writing() as connection:
        jobs.enqueue(connection, "test", {1: "a", 2: "b"}, now)
    with database.writing(()) as one, database.writing((), patience=1) as other:
        assert [jobs.claim(each, "test", 1, now, now) for each in (one, other)] == [[2], [1]]


def test_distillation_misses_no_turn_while_namespaces_write_at_once(brain):
    def record(name):
        for number in range(8):
            turns = [{"role": "assistant", "text": f"Step {number}", "key": str(number)}]
            inside(brain, name[0]).record(turns=turns, session=name, agent="codex")

    read = dict.fromkeys("ab", 0)
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(record, name) for name in ("a1", "a2", "b1", "b2")]
        for is_last in iter(lambda: all(each.done() for each in writers), None):
            for name in read:
                read[name] += inside(brain, name).distil().turns
            if is_last:
                break
    assert read == {"a": 16, "b": 16}
    with brain.runtime.database.reading() as connection:
        assert distilled.turns_through(connection, "a", distilled.mark(connection, "a"))[0] == 16


@on_postgres
def test_a_connection_that_the_server_has_closed_is_replaced(brain):
    import psycopg

    brain.capture("The kiln is hot")
    with brain.runtime.database.reading() as connection:
        process = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
    with psycopg.connect(POSTGRES_URL) as other:
        other.execute("SELECT pg_terminate_backend(%s, 5000)", [process])
    assert texts(brain.search("kiln")) == ["The kiln is hot"]


@on_postgres
def test_the_round_trips_of_a_capture_and_a_search(store):
    command = [sys.executable, ROOT / "benchmarks/tenants.py", POSTGRES_URL, "--seconds", "0"]
    figures = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert figures["capture"]["most"] <= 25
    assert figures["search"]["median"] <= 8


def test_a_large_import_is_undone_in_steps_as_one_change(brain, write_rows, monkeypatch):
    monkeypatch.setattr("openbrain.features.memories.undo._AT_ONCE", 2)
    brain.import_(write_rows(*({"text": f"Parcel {n}"} for n in range(5))))
    undone = brain.undo()
    assert (len(undone.memories), brain.status().memories) == (5, 0)
    brain.undo(change=undone.change)
    assert brain.status().memories == 5


def test_undo_takes_back_a_spooled_capture_and_not_the_one_before(impatient, brain, monkeypatch):
    brain.capture("To keep")
    with brain.runtime.database.writing():
        oops = brain.capture("Oops")
    # As when the lock is still held at the start of the call.
    monkeypatch.setattr("openbrain.core.operation.replay_briefly", lambda context: None)
    assert [each.id for each in brain.undo().memories] == [oops.id]


@on_sqlite
def test_a_keyed_request_is_spooled_by_the_server_and_carried_out_once(impatient, server):
    token, key = server.token(), {"idempotency-key": "one"}
    with server.brain.runtime.database.writing():
        first = server.post(token, "capture", key, text="The kiln is hot").json()
    again = server.post(token, "capture", key, text="The kiln is hot").json()
    assert (first["in_spool"], again["error"]["code"]) == (True, "already_done")
    assert [each.id for each in server.brain.browse().memories] == [first["id"]]
