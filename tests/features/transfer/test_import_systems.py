"""Real tables in PostgreSQL, read in place and from its own dumps."""

import json
import uuid
from urllib.parse import quote, urlsplit

import pytest

from openbrain import Brain, InvalidInputError
from openbrain.base.errors import StoreError
from openbrain.store.foreign import reading
from support.helpers import texts
from support.places import POSTGRES_URL

pytestmark = pytest.mark.usefixtures("no_models")

A, B, C, D, E, F, G, H, J, K = (f"{n:08x}-0000-4000-8000-000000000000" for n in range(1, 11))

DAGONET = rf"""
CREATE TABLE thoughts (
  id uuid, raw_text text, created_at timestamptz, supersedes_id uuid, deleted_at timestamptz,
  lifecycle_status text DEFAULT 'active', thought_type text, topics text[], people text[],
  action_items text[], action_items_resolved bool DEFAULT false, project text, salience smallint,
  metadata jsonb DEFAULT '{{}}', retrieval_count int DEFAULT 0, last_retrieved_at timestamptz,
  embedding real[] DEFAULT '{{0.5,1}}', source text DEFAULT 'slack');
INSERT INTO thoughts VALUES
  ('{B}', E'We use Postgres,\r\n"really"', '2024-03-05 10:00:00.25+02', '{A}', NULL, 'active',
   'decision', ARRAY['db', 'a, b', 'say "hi"', 'c\d', NULL], '{{"Zoë Li"}}', '{{"Move it"}}', true,
   'shop', 5, '{{"channel": "C1"}}', 7, '2024-04-01Z');
INSERT INTO thoughts VALUES
  ('{A}', 'We use SQLite', '2024-03-01Z', NULL, NULL, 'active'),
  ('{C}', 'A mistake', '2024-03-06Z', NULL, '2024-03-07Z', 'active'),
  ('{D}', 'Old news', '2024-03-07Z', NULL, NULL, 'archived');
CREATE TABLE tasks (
  id uuid, title text, description text, status text, priority smallint, project text,
  linked_thought_ids uuid[], metadata jsonb, status_history jsonb, deleted_at timestamptz,
  created_at timestamptz DEFAULT '2024-03-08Z', updated_at timestamptz DEFAULT '2024-03-12 12:00Z');
INSERT INTO tasks VALUES
  ('{E}', 'Migrate', 'By night', 'done', 1, 'shop', '{{{B},{K}}}', '{{"size": 3}}',
   '[{{"status": "open", "at": "2024-03-08T00:00Z"}},
     {{"status": "done", "at": "2024-03-10T12:00Z", "note": "Went well"}}]', NULL),
  ('{F}', 'Rewrite', NULL, 'cancelled', 5, NULL, '{{}}', '{{}}', '[]', '2024-03-12Z');
CREATE TABLE entity_descriptions AS SELECT '{B}'::uuid thought_id, 'Postgres' entity_name,
  'technology' entity_type, 'Our database' description;
CREATE TABLE owners AS SELECT 'ann' user_id;
"""

DAGONET_WIKI = rf"""
INSERT INTO thoughts (id, raw_text, created_at, metadata) VALUES
  ('{G}', 'Backups run at night', '2024-03-02Z', '{{}}'),
  ('{H}', 'Backups run at noon', '2024-03-03Z', '{{}}'),
  ('{J}', 'Wiki page {E} rejected: Too short', '2024-04-03Z',
   '{{"kind": "wiki-feedback", "page_id": "{E}"}}');
CREATE TABLE wiki_pages (id uuid, slug text, version int, content_md text, compiled_at timestamptz);
INSERT INTO wiki_pages VALUES
  ('{F}', 'db', 2, E'On Postgres.\n\n*Sources: [[#{B}]]*\n\nSaved nightly.\n\n*Sources: [[#{G}]]*'
     '\n\n\n\n**Summary:** All is well.', '2024-04-04Z'),
  ('{E}', 'db', 1, E'On SQLite.\n\n*Sources: [[#{A}]]*', '2024-04-02Z'),
  ('{D}', 'lost', 1, E'Gone.\n\n*Sources: [[#{K}]]*', '2024-04-02Z');
CREATE TABLE wiki_sources (page_id uuid, thought_id uuid);
INSERT INTO wiki_sources VALUES ('{F}', '{B}'), ('{F}', '{G}'), ('{E}', '{A}');
CREATE TABLE contradictions (id uuid, thought_a_id uuid, thought_b_id uuid, status text,
  reason text DEFAULT 'They differ', severity smallint DEFAULT 4, confidence real DEFAULT 0.75,
  detected_at timestamptz DEFAULT '2024-04-01Z');
INSERT INTO contradictions VALUES ('{A}', '{H}', '{G}', 'open'), ('{B}', '{A}', '{B}', 'resolved'),
  ('{C}', '{B}', '{G}', 'false_positive'), ('{D}', '{B}', '{H}', 'ignored'),
  ('{E}', '{G}', '{J}', 'resolved'), ('{F}', '{G}', '{K}', 'open');
"""

OPENBRAIN_MCP = """
CREATE TABLE users (id bigint, name text, brain_key text);
INSERT INTO users VALUES (1, 'ann', 'key-of-ann'), (2, 'bob', 'key-of-bob');
CREATE TABLE thoughts (
  id bigint, content text, user_id bigint, task_type text, tags text[], tsv tsvector,
  created_at timestamptz DEFAULT '2024-03-01 09:30Z');
INSERT INTO thoughts VALUES (12, 'Bake at 220', 1, 'recipe', '{bread}'),
  (3, 'Buy flour', 1, NULL, NULL),
  (7, 'A diary', 2, NULL, NULL);
CREATE TABLE thought_links (id bigint, source_id bigint, target_id bigint, relation_type text);
INSERT INTO thought_links VALUES (1, 12, 3, 'needs'), (2, 12, 7, 'related');
CREATE TABLE task_types AS SELECT 'recipe' AS name, '#94a3b8' color, 'To cook' description;
"""

RODADDY = f"""
CREATE TABLE shared (
  namespace text DEFAULT 'rico', tags text[] DEFAULT '{{ops}}', created_by text DEFAULT 'bilby',
  created_at timestamptz DEFAULT '2024-03-01Z', archived_at timestamptz, tier text DEFAULT 'hot');
CREATE TABLE thoughts (id uuid, content text, parent_id uuid, LIKE shared INCLUDING DEFAULTS);
INSERT INTO thoughts VALUES ('{A}', 'Deploy on Fridays', NULL), ('{K}', 'Deploy on', '{A}');
CREATE TABLE decisions (
  id uuid, title text, rationale text, alternatives jsonb, LIKE shared INCLUDING DEFAULTS);
INSERT INTO decisions VALUES ('{B}', 'Deploy on Mondays', 'Weekends', '["Never, ever"]');
CREATE TABLE sessions (id uuid, summary text, project text, key_decisions text[],
  next_steps text[], LIKE shared INCLUDING DEFAULTS);
INSERT INTO sessions VALUES ('{C}', 'Shipped', 'shop', '{{}}', '{{"Tell Ann"}}');
UPDATE sessions SET archived_at = now();
CREATE TABLE projects (
  id uuid, name text, status text, description text, LIKE shared INCLUDING DEFAULTS);
INSERT INTO projects VALUES ('{D}', 'Shop', 'paused', 'Sells things');
CREATE TABLE relationships (
  id uuid, person_name text, warmth int, email text, notes text, LIKE shared INCLUDING DEFAULTS);
INSERT INTO relationships VALUES ('{E}', 'Ann Lee', 4, 'ann@example.com', 'Likes tea');
CREATE TABLE ob_entities (id uuid, entity_type text, name text, canonical_id text, metadata jsonb,
  LIKE shared INCLUDING DEFAULTS);
INSERT INTO ob_entities VALUES ('{F}', 'repo_fact', 'x', 'x',
  '{{"repo": "Acme/shop", "path": "pay.py", "fact": "Amounts are in cents"}}');
CREATE TABLE ob_session_lanes (id uuid, session_key text, current_context_md text, agent text,
  channel_id text, namespace text, created_at timestamptz DEFAULT '2024-03-01Z');
INSERT INTO ob_session_lanes VALUES ('{G}', 'main', 'Half done', 'bilby', 'c1', 'rico'),
  ('{H}', 'main', 'Private', NULL, NULL, 'kim');
CREATE TABLE ob_session_events (id uuid DEFAULT gen_random_uuid(), lane_id uuid, event_type text,
  content text, created_at timestamptz DEFAULT '2024-03-02Z');
INSERT INTO ob_session_events (lane_id, event_type, content)
  VALUES ('{G}', 'blocker', 'No disk'), ('{H}', 'fact', 'Private too');
CREATE TABLE ob_raw_turns (id uuid, turn_uuid text, role text, content text, session_ref text,
  occurred_at timestamptz, LIKE shared INCLUDING DEFAULTS);
INSERT INTO ob_raw_turns VALUES ('{J}', 't1', 'user', 'Why is it slow?', 's1', '2024-02-01Z');
CREATE TABLE ob_links (
  from_id uuid, to_id uuid, relation text, namespace text, archived_at timestamptz);
INSERT INTO ob_links VALUES ('{B}', '{A}', 'supersedes', 'rico', NULL),
  ('{B}', '{D}', 'relates_to', 'rico', NULL), ('{B}', '{E}', 'mentions', 'rico', now()),
  ('{B}', '{F}', 'mentions', 'kim', NULL);
DROP TABLE shared;
"""


class OldSystem:
    def __init__(self, connection, schema, folder):
        self.run, self.schema, self._connection, self._folder = (
            connection.execute,
            schema,
            connection,
            folder,
        )
        self.url = f"{POSTGRES_URL}{'&' if '?' in POSTGRES_URL else '?'}options=" + quote(
            f"-csearch_path={schema}"
        )

    def as_(self, form):
        if form == "database":
            return self.url
        folder = self._folder / form
        folder.mkdir(exist_ok=True)
        listed = self.run("SELECT tablename FROM pg_tables WHERE schemaname = %s", [self.schema])
        for (table,) in listed.fetchall():
            if form == "csv":
                with self._connection.cursor().copy(f"COPY {table} TO STDOUT CSV HEADER") as copy:
                    dump = b"".join(map(bytes, copy))
            else:
                dump = self.run(f"SELECT json_agg(t)::text FROM {table} t").fetchone()[0].encode()
            (folder / f"{table}.{form}").write_bytes(dump)
        return folder


@pytest.fixture
def old(tmp_path):
    if not POSTGRES_URL:
        pytest.skip("set OPENBRAIN_TEST_DB_URL to test on PostgreSQL")
    import psycopg

    schema = f"old_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES_URL, autocommit=True, client_encoding="utf8") as connection:
        connection.execute(f"CREATE SCHEMA {schema}; SET search_path = {schema}")
        yield OldSystem(connection, schema, tmp_path)
        connection.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def local(no_models, home):
    with Brain.open(home) as brain:
        yield brain


@pytest.fixture
def stored(tmp_path):
    def by_ref(brain):
        path = tmp_path / "stored.jsonl"
        brain.export(path, overwrite=True)
        lines = map(json.loads, path.read_text().splitlines())
        return {line.get("ref", "kind"): line for line in lines}

    return by_ref


def has(line, **fields):
    assert {name: line[name] for name in fields} == fields


FORMS = ("database", "csv", "json")
in_every_form = pytest.mark.parametrize("form", FORMS)


@in_every_form
def test_thoughts_and_tasks_of_dagonet(old, local, stored, form):
    old.run(DAGONET)
    reply = local.import_(old.as_(form))
    assert (reply.format, reply.imported, reply.errors) == ("dagonet/open-brain", 6, [])
    rows = stored(local)
    has(
        rows[B],
        id=B,
        text='We use Postgres,\n"really"',
        kind="decision",
        tags=["db", "a, b", 'say "hi"', "c\\d"],
        people=["Zoë Li"],
        project="shop",
        salience=5,
        source="slack",
        created_at="2024-03-05T08:00:00.250000+00:00",
        metadata={"channel": "C1"},
        links=[["supersedes", A]],
        uses={"times": 7, "last_at": "2024-04-01T00:00:00+00:00"},
        details={
            "action_items": [{"text": "Move it", "done": True}],
            "entities": [{"name": "Postgres", "type": "technology", "description": "Our database"}],
        },
    )
    has(rows[A], status="superseded", valid_until=rows[B]["created_at"])
    assert (rows[C]["status"], rows[D]["status"]) == ("deleted", "archived")
    task = local.task_show(E)
    has(task, text="Migrate\n\nBy night", status="done", priority="highest", links=[B])
    assert (str(task.done_on), rows[E]["metadata"]) == ("2024-03-10", {"size": 3})
    assert [(e.status, e.comment) for e in task.history] == [("open", None), ("done", "Went well")]
    assert [(e.id, e.priority) for e in local.task_list(status="cancelled").tasks] == [
        (F, "lowest")
    ]
    said = " ".join(reply.notices)
    assert "Tables left out: owners" in said
    assert "Columns left out: thoughts: embedding." in said
    assert "links to rows that are not imported: 1" in said

    for again in FORMS:
        has(local.import_(old.as_(again)), imported=0, skipped=6)
    local.undo(batch=reply.batch)
    assert local.status().memories == 0


def check_wiki_and_verdicts(brain):
    page, first = brain.wiki_get("db"), brain.wiki_get("db", version=1)
    assert page.markdown == (
        f"On Postgres. [[#{B[:8]}]]\n\nSaved nightly. [[#{G[:8]}]]\n\n"
        f"**Summary:** All is well. [[#{B[:8]}]] [[#{G[:8]}]]"
    )
    assert (page.version, str(page.compiled_at.date()), page.rejection) == (2, "2024-04-04", None)
    assert (first.rejection, [each.id for each in first.sources]) == ("Too short", [A])
    assert [each.topic for each in brain.wiki_list().pages] == ["db"]
    found = {each.id: each for each in brain.conflicts_list(status="all").conflicts}
    assert {id: (e.older.id, e.newer.id, e.status) for id, e in found.items()} == {
        A: (G, H, "open"),
        B: (A, B, "resolved"),
        C: (G, B, "both_true"),
        D: (H, B, "ignored"),
        E: (G, J, "ignored"),
    }
    assert (found[A].reason, found[A].severity, found[A].confidence) == ("They differ", 4, 0.75)
    assert "no winner" in found[E].note


@in_every_form
def test_the_wiki_and_the_verdicts_of_dagonet(old, plain, form):
    old.run(DAGONET + DAGONET_WIKI)
    reply = plain.import_(old.as_(form))
    assert (reply.imported, reply.errors) == (9, [])
    for left_out in (
        "whose sources are not all imported: 1",
        "contradictions of rows that are not",
    ):
        assert left_out in " ".join(reply.notices)
    plain.import_(old.as_(form))
    check_wiki_and_verdicts(plain)
    plain.forget(G)
    assert plain.wiki_get("db").markdown == f"On Postgres. [[#{B[:8]}]]"


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_later_import_adds_them_to_thoughts_on_a_server(old, server):
    old.run(DAGONET + DAGONET_WIKI)
    with Brain.connect(server.url, server.token()) as remote:
        remote.import_(old.as_("json") / "thoughts.json")
        assert remote.import_(old.url).errors == []
        check_wiki_and_verdicts(remote)


@in_every_form
def test_one_user_of_openbrain_mcp(old, local, stored, form):
    old.run(OPENBRAIN_MCP)
    source = old.as_(form)
    with pytest.raises(InvalidInputError, match=r"1 ann \(2 rows\); 2 bob \(1 row\).*--owner"):
        local.import_(source)
    with pytest.raises(InvalidInputError, match="No owner is called 'eve'"):
        local.import_(source, owner=["eve"])
    assert stored(local) == {}

    reply = local.import_(source, owner=["ann"])
    rows = stored(local)
    assert set(rows) == {"3", "12", "kind"}
    has(rows["12"], number=12, kind="recipe", tags=["bread"], links=[["needs", rows["3"]["id"]]])
    has(rows["3"], number=3, kind="note", metadata={})
    assert rows["kind"]["defines_kind"]["colour"] == "#94a3b8"
    assert "users: brain_key" in " ".join(reply.notices)
    has(local.import_(old.url, owner=["1", "bob"]), imported=1, skipped=2)


@in_every_form
def test_one_namespace_of_rodaddy(old, local, stored, form):
    old.run(RODADDY)
    with pytest.raises(InvalidInputError, match=r"by namespace: rico .*kim \(2 rows\)"):
        local.import_(old.as_(form))
    has(local.import_(old.as_(form), owner=["rico"]), imported=9, errors=[])
    rows = stored(local)
    assert "Private" not in json.dumps(rows)
    has(rows[A], status="superseded", author="bilby", tags=["ops"], salience=4)
    has(
        rows[B],
        text="Deploy on Mondays\n\nWhy: Weekends\n\nInstead of: Never, ever",
        links=[["related", D], ["supersedes", A]],
    )
    has(rows[C], text="Shipped\nNext: Tell Ann", project="shop", status="archived")
    has(rows[J], standing="raw", author="user", created_at="2024-02-01T00:00:00+00:00")
    has(rows[C]["details"], next_steps=["Tell Ann"])
    has(local.project_list().projects[0], status="paused")
    has(local.contacts().contacts[0], name="Ann Lee", email="ann@example.com", warmth="4")
    has(local.facts().facts[0], text="Amounts are in cents", file="pay.py")
    session = local.session_get("main", scope="agent=bilby,channel_id=c1")
    assert session.summary == "Half done"
    assert [(each.type, each.text) for each in session.events] == [("blocker", "No disk")]
    again = {"role": "user", "text": "Why is it slow?", "key": "t1", "thread": "uuid"}
    assert local.record(turns=[again], session="later").stored == 0
    has(local.import_(old.url, owner=["rico"]), imported=0, skipped=9)


def test_tables_that_make_no_sense_alone_ask_for_the_others(old, local):
    old.run(RODADDY)
    for table in ("ob_links", "ob_session_events"):
        with pytest.raises(InvalidInputError, match="folder"):
            local.import_(old.as_("csv") / f"{table}.csv")


def test_a_circle_or_a_bad_row_costs_no_other_row(old, local):
    old.run(DAGONET + f"UPDATE thoughts SET supersedes_id = '{B}' WHERE id = '{A}';")
    old.run(f"UPDATE thoughts SET salience = 9 WHERE id = '{D}'")
    reply = local.import_(old.url)
    assert (reply.imported, reply.failed) == (5, 1)
    assert reply.errors[0].message.startswith(f"thoughts, id {D}: ")
    assert (local.fetch(A).status, local.fetch(B).status) == ("superseded", "active")


THOUGHT = {"id": 1, "content": "Buy flour", "task_type": "errand", "created_at": "2024-03-01"}


@pytest.mark.parametrize("export", [[THOUGHT], {"count": 1, "thoughts": [THOUGHT]}])
def test_the_json_export_of_openbrain_mcp(local, tmp_path, export):
    path = tmp_path / "export.json"
    path.write_text(json.dumps(export, indent=2))
    with pytest.raises(InvalidInputError, match="Leave out --owner"):
        local.import_(path, owner=["ann"])
    assert local.import_(path, project="home").format == "openbrain-mcp"
    has(local.fetch(1), ref="1", kind="errand", project="home")
    # Another installation has a row 1 too.
    path.write_text(json.dumps([THOUGHT | {"created_at": "2023-01-01"}]))
    assert local.import_(path).imported == 1


def test_owners_are_noticed_though_the_first_row_lacks_a_key(local, write_rows):
    rows = write_rows({"id": 2, "content": "A diary", "user_id": 2}, THOUGHT | {"user_id": 1})
    with pytest.raises(InvalidInputError, match="2 owners"):
        local.import_(rows)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_server_gets_the_chosen_rows(old, server):
    old.run(OPENBRAIN_MCP)
    with Brain.connect(server.url, server.token()) as remote:
        assert remote.import_(old.url, owner=["bob"], tags=["old"]).imported == 1
        assert texts(remote.browse(tags="old")) == ["A diary"]


def test_the_database_cannot_be_changed(old):
    old.run(OPENBRAIN_MCP)
    with pytest.raises(StoreError, match="read-only"), reading(old.url) as database:
        database._connection.execute("DELETE FROM users")


@pytest.mark.parametrize(
    "start",
    [
        "postgresql://nobody:hunter2",
        "postgresql://nobody:a@hunter2",
        "postgresql://nobody:hunter2/a",
        "postgresql://nobody:%hunter2",
        "postgress://nobody:hunter2",
    ],
)
def test_no_error_shows_the_password(old, local, start):
    with pytest.raises((InvalidInputError, StoreError), match="database") as raised:
        local.import_(f"{start}@{urlsplit(old.url).netloc.rpartition('@')[2]}/missing")
    assert "hunter2" not in str(raised.value)
