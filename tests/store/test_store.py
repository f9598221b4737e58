import json
import stat
from dataclasses import replace
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from openbrain import Brain, SettingsError, StoreBusyError, StoreError
from openbrain.core.jobs import Queue
from openbrain.core.worker import Worker
from openbrain.domain.selection import Selection
from openbrain.store import jobs, postgres, vector_scan
from openbrain.store.schema import REVISION, metadata
from support.helpers import on_sqlite, texts


@pytest.mark.filterwarnings("ignore:Did not recognize type", "ignore:Couldn't determine database")
def test_the_migrations_build_the_schema(brain):
    with brain.runtime.database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == REVISION


def test_a_newer_database_is_refused(brain, home):
    with brain.runtime.database.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match="newer Open Brain"):
        Brain.open(home)


def test_the_home_is_private(home):
    Brain.open(home).close()
    assert stat.S_IMODE(home.stat().st_mode) == 0o700


def test_a_damaged_database_is_named_and_left_as_it_is(home):
    home.mkdir()
    (home / "brain.db").write_text("not a database " * 100)
    with pytest.raises(StoreError, match=r"brain\.db.*brain rescue"):
        Brain.open(home)
    assert (home / "brain.db").read_text().startswith("not a database")


def test_an_unreachable_server_is_explained_without_its_password(home, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_DB_URL", f"postgresql://me:hunter2@/brain?host={tmp_path}")
    with pytest.raises(StoreError, match="server is running") as caught:
        Brain.open(home)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("mask_secrets = ", "not valid TOML"),
        ("mask_secret = false", "mask_secret in .*config.toml: no such setting"),
        ("[embedding]\nprovider = 'x'", "embedding.provider in"),
        ("db_url = 'mysql://x'", "must look like postgresql://"),
    ],
)
def test_a_bad_setting_is_named(home, configure, config, message):
    configure(config)
    with pytest.raises(SettingsError, match=message):
        Brain.open(home)


def test_there_is_one_writer_at_a_time(brain):
    database = brain.runtime.database
    with database.writing(), pytest.raises(StoreBusyError), database.writing(patience=0.01):
        pass


def test_a_failed_write_leaves_nothing(brain, clock):
    database = brain.runtime.database

    def write_then_fail():
        with database.writing() as connection:
            jobs.enqueue(connection, "test", {1: "default"}, clock())
            raise RuntimeError

    with pytest.raises(RuntimeError):
        write_then_fail()
    with database.reading() as connection:
        assert jobs.backlog(connection, "test", ("default",)).waiting == 0


def test_a_leased_job_comes_due_again_if_its_worker_dies(brain, clock):
    database, taken = brain.runtime.database, []
    with database.writing() as connection:
        jobs.enqueue(connection, "test", {1: "default", 2: "default"}, clock())
    queue = Queue(database, clock, "test", taken.extend)  # It never finishes them.
    assert [queue.run_batch(1) for _ in range(3)] == [1, 1, 0]
    clock.now += timedelta(minutes=5)
    queue.run_batch(5)
    assert taken == [2, 1, 2, 1]


def test_workers_drain_the_queue_one_at_a_time_on_sqlite(brain, store, configure, write_rows):
    configure("[embedding]\nmodel = 'none'")
    brain.import_(write_rows(*({"text": f"Row {n}"} for n in range(40))))
    configure("")
    first, second = Worker(brain.runtime), Worker(brain.runtime)
    assert first.tick()
    assert second.tick() == (store == "postgres")
    first.tick()
    assert brain.status().pending_vectors == 0


def test_the_vector_files_are_only_a_cache(home, write_rows, monkeypatch):
    monkeypatch.setattr(vector_scan, "SEGMENT", 4)

    def best():
        with Brain.open(home) as brain:
            return texts(brain.search("puppy vaccination", mode="semantic"))[0]

    with Brain.open(home) as brain:
        rows = ({"text": f"Tax form {n}"} for n in range(9))
        brain.import_(write_rows({"text": "The dog's rabies shot"}, *rows))
    assert best() == "The dog's rabies shot"
    first, second = sorted((home / "vectors").iterdir())
    intact = first.read_bytes()
    first.write_bytes(intact[:50] + bytes(len(intact) - 50))
    second.write_bytes(b"")
    assert best() == "The dog's rabies shot"
    assert first.read_bytes() == intact
    with Brain.open(home) as brain:
        brain.purge(1, confirm=True)
    assert not first.exists()


@pytest.mark.slow
@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_the_approximate_index_agrees_with_an_exact_scan(brain, write_rows, monkeypatch):
    brain.import_(write_rows(*({"text": f"Tax form {n} for {n % 7} people"} for n in range(400))))
    exact = texts(brain.search("form 17", mode="semantic", effort="fast"))
    monkeypatch.setattr(postgres, "_LARGEST_EXACT_SCAN", 10)
    ranked, were_indexed = postgres._IndexedVectors._ranked, set()

    def watched(*arguments, indexed):
        were_indexed.add(indexed)
        return ranked(*arguments, indexed=indexed)

    monkeypatch.setattr(postgres._IndexedVectors, "_ranked", watched)
    assert texts(brain.search("form 17", mode="semantic", effort="fast"))[:3] == exact[:3]
    assert were_indexed == {True}, "it fell back on the exact scan"


@on_sqlite
def test_sketches_find_what_an_exact_scan_does_under_any_filter(
    brain, write_rows, monkeypatch, recall_sets
):
    lines = (recall_sets / "locomo-1" / "memories.jsonl").read_text().splitlines()
    brain.import_(write_rows(*map(json.loads, lines)))
    everything, embedding = Selection(namespaces=("default",)), brain.runtime.embedding
    selections = (everything, replace(everything, session=json.loads(lines[100])["session"]))
    queries = [embedding.query_vector(e, None) for e in ("dance studio", "lost my job", "Paris")]

    def nearest():
        index = vector_scan.ScannedVectors(brain.runtime.home / "vectors")
        with brain.runtime.database.reading() as connection:
            model = embedding.stored_model(connection)
            return [index.nearest(connection, model, q, s, 5) for q in queries for s in selections]

    exact = nearest()
    for name, value in {"SEGMENT": 100, "EXACT_UP_TO": 0, "_RESCORED": 40}.items():
        monkeypatch.setattr(vector_scan, name, value)
    assert nearest() == nearest() == exact  # The second reads the files of the first.
