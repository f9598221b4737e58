import json
import stat
import uuid
from dataclasses import replace
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import make_url, text

from openbrain import Brain, SettingsError, StoreBusyError, StoreError
from openbrain.core.jobs import Queue
from openbrain.core.worker import Worker
from openbrain.domain.selection import Selection
from openbrain.store import chunks, jobs, postgres, vector_scan
from openbrain.store.schema import REVISION, metadata
from support.helpers import on_sqlite, texts
from support.places import POSTGRES_URL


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


def nearest_and_index_scans(brain, selection):
    embedding, database = brain.runtime.embedding, brain.runtime.database
    query = embedding.query_vector("form 17", None)
    with database.reading() as connection:
        model = embedding.stored_model(connection)
        scans = f"SELECT pg_stat_get_xact_tuples_returned('vectors_of_model_{model.id}'::regclass)"
        before = connection.exec_driver_sql(scans).scalar()
        found = database.vector_index().nearest(connection, model, query, selection, 20)
        return found, connection.exec_driver_sql(f"{scans} + 0").scalar() - before


@pytest.mark.slow
@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_the_server_really_uses_that_index_under_a_filter(brain, write_rows, monkeypatch):
    rows = ({"text": f"Tax form {n}", "tags": [f"t{n % 2}"]} for n in range(400))
    brain.import_(write_rows(*rows))
    brain.runtime.database.scrub()  # Which gives the planner its statistics.
    everything = Selection(namespaces=("default",))
    then = replace(everything, known_at=brain.runtime.clock())
    selections = (everything, replace(everything, tags=("t0",)), then)
    exact = [nearest_and_index_scans(brain, each)[0] for each in selections]
    monkeypatch.setattr(postgres, "_LARGEST_EXACT_SCAN", 10)
    for selection, expected in zip(selections, exact, strict=True):
        found, scanned = nearest_and_index_scans(brain, selection)
        assert scanned >= len(found) == 20
        assert len(found.keys() & expected) >= 16  # The index is approximate.
        with brain.runtime.database.reading() as connection:
            assert found.keys() <= set(chunks.selected(connection, selection))


@pytest.fixture
def claim_pgvector(store, monkeypatch):
    """A database of its own, whose pgvector can be given another version's number."""
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    url = make_url(POSTGRES_URL).set(database=name).render_as_string(hide_password=False)
    monkeypatch.setenv("OPENBRAIN_DB_URL", url)

    def claim(version):
        with psycopg.connect(url, autocommit=True) as own:
            own.execute("CREATE EXTENSION IF NOT EXISTS vector")
            own.execute(
                "UPDATE pg_extension SET extversion = %s WHERE extname = 'vector'", [version]
            )

    with psycopg.connect(POSTGRES_URL, autocommit=True) as server:
        if server.info.parameter_status("is_superuser") != "on":
            pytest.skip("only a superuser can change an extension's version")
        server.execute(f"CREATE DATABASE {name}")
        yield claim
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.mark.slow
@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_an_old_pgvector_is_named_and_serves_if_it_can(
    claim_pgvector, home, write_rows, monkeypatch
):
    claim_pgvector("0.6.2")
    with pytest.raises(StoreError, match=r"pgvector 0\.6\.2, which is too old.*ALTER EXTENSION"):
        Brain.open(home).status()
    claim_pgvector("0.7.4.google-1")
    monkeypatch.setattr(postgres, "_LARGEST_EXACT_SCAN", 10)
    with Brain.open(home) as brain:
        brain.import_(write_rows(*({"text": f"Tax form {n}"} for n in range(19))))
        (finding,) = brain.doctor(rule="database").findings
        assert (finding.severity, "pgvector 0.7.4" in finding.message) == ("warning", True)
        embedding, database = brain.runtime.embedding, brain.runtime.database
        query, everything = embedding.query_vector("tax", None), Selection(namespaces=("default",))
        with database.reading() as connection:
            model = embedding.stored_model(connection)
            assert (
                len(database.vector_index().nearest(connection, model, query, everything, 5)) == 5
            )
            setting = "SELECT current_setting('hnsw.iterative_scan', true)"
            assert connection.exec_driver_sql(setting).scalar() in (None, "off")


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
    sketched = nearest()
    assert nearest() == sketched  # It reads the files of the first.
    # With so few rescored one may slip, as vectors differ by the version of ONNX Runtime.
    missed = [one.items() - other.items() for one, other in zip(exact, sketched, strict=True)]
    assert sum(map(len, missed)) <= 1
