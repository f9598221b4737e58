"""Kill a process at a random moment of its work, and see what is left.

    python benchmarks/faults.py [--rounds 200] [--seed 0] [--db-url postgresql://...]

A victim prepares a brain, says that its work begins, and gets SIGKILL after a seeded share of the
time that this work takes when left alone. Another process then checks what was acknowledged,
repeats the work and checks the result. Both are forked, so no kill is spent on Python's start-up.
With a URL, every other turn through the scenarios runs on PostgreSQL.
"""

import argparse
import gc
import importlib
import json
import os
import pkgutil
import random
import select
import shutil
import signal
import sys
import tempfile
import time
import traceback
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from openbrain import Brain, StoreError
from openbrain.base.spool import Spool
from openbrain.features.admin.rescuing import rescue
from openbrain.store.schema import REVISION, metadata

Acknowledge = Callable[[str], None]

BEGUN, ENDED = "begun", "ended"
OF_FORMAT_0002 = (
    *("TABLE files", "TABLE vault_keepers", "TABLE users", "TABLE credentials", "TABLE trail"),
    *("TABLE oauth_clients", "TABLE sign_ins"),
    *("INDEX memories_by_path", "INDEX history_by_time", "INDEX memories_by_kind"),
)
UNDOING_FORMAT_0003 = (
    *(
        f"ALTER TABLE judgements DROP COLUMN {each}"
        for each in ("older_at", "newer_at", "note_for")
    ),
    *("ALTER TABLE pages DROP COLUMN receipt", "DROP TABLE followed_files"),
    "ALTER TABLE history DROP COLUMN text_edits",
)


def statements(total: int) -> list[str]:
    return [f"Parcel p{n}x went to shelf {n % 17} of the depot." for n in range(total)]


def stored(brain: Brain) -> list[str]:
    with brain.runtime.database.reading() as connection:
        rows = connection.execute(metadata.tables["memories"].select().order_by("number"))
        return [row.text for row in rows if row.kind != "episode"]


def is_found(brain: Brain, text: str, mode: str = "keyword") -> bool:
    hits = brain.search(text, mode=mode, effort="fast", within="all").results
    return text in [hit.text for hit in hits]


class Scenario:
    """Work to be killed, and the checks of what it leaves.

    `work` is what is killed, and then repeated.
    """

    model = "none"
    is_for_postgres = True
    texts: tuple[str, ...] = ()

    def __init__(self, folder: Path) -> None:
        self.folder, self.home = folder, folder / "home"

    def open(self) -> Brain:
        return Brain.open(self.home)

    def rows_file(self) -> Path:
        file = self.folder / "rows.jsonl"
        file.write_text("".join(json.dumps({"text": text}) + "\n" for text in self.texts))
        return file

    def prepare(self) -> None:
        self.brain = self.open()

    def work(self, acknowledge: Acknowledge) -> None:
        raise NotImplementedError

    def check_remains(self, acknowledged: list[str]) -> None:
        self.brain = self.open()
        held = stored(self.brain)
        assert held == list(self.texts[: len(held)]), "a gap, a twin or a wrong order"
        assert set(acknowledged) <= set(held), "an acknowledged write is lost"

    def repeat(self) -> None:
        self.work(lambda _: None)

    def check_result(self) -> None:
        assert stored(self.brain) == list(self.texts), "the repeat did not finish the job"
        for text in self.texts[:: len(self.texts) // 5]:
            assert is_found(self.brain, text), "the keyword index has a gap"
            assert self.model == "none" or is_found(self.brain, text, "semantic"), "no vector"
        assert self.brain.status().pending_vectors == 0


class Capture(Scenario):
    model = "e5-small-v2"
    texts = tuple(statements(8))

    def prepare(self) -> None:
        super().prepare()
        self.brain.search("loads the model", effort="fast")

    def work(self, acknowledge: Acknowledge) -> None:
        for text in self.texts:
            acknowledge(self.brain.capture(text).text)


class Import(Scenario):
    texts = tuple(statements(1100))

    def work(self, acknowledge: Acknowledge) -> None:
        self.brain.import_(self.rows_file())
        acknowledge(self.texts[-1])


class Replay(Scenario):
    texts = tuple(statements(36))

    def prepare(self) -> None:
        super().prepare()
        for number, text in enumerate(self.texts):
            turns = [{"role": "user", "text": text, "key": str(number)}]
            where = {"session": f"s{number // 3}", "agent": "codex", "project": None}
            entry = {"operation": "record", "arguments": {"turns": turns, **where}}
            Spool(str(self.home)).put(entry | {"namespace": None})

    def work(self, acknowledge: Acknowledge) -> None:
        self.brain.jobs_run()

    def check_remains(self, acknowledged: list[str]) -> None:
        """Behind a backlog the latest recordings go first, so their order is not checked."""
        self.brain = self.open()
        held = stored(self.brain)
        assert len(held) == len(set(held)), "a twin"

    def check_result(self) -> None:
        assert sorted(stored(self.brain)) == sorted(self.texts), "a turn is lost or doubled"
        assert all(is_found(self.brain, text) for text in self.texts[::7]), "the index has a gap"
        assert not list((self.home / "spool").rglob("*.*")), "the spool is not empty"


class Reembedding(Scenario):
    model = "e5-small-v2"
    texts = tuple(statements(140))

    def prepare(self) -> None:
        super().prepare()
        self.brain.import_(self.rows_file(), no_wait=True)
        self.brain.search("loads the model", effort="fast")

    def work(self, acknowledge: Acknowledge) -> None:
        self.brain.reindex()

    def check_remains(self, acknowledged: list[str]) -> None:
        super().check_remains(list(self.texts))
        assert is_found(self.brain, self.texts[-1]), "the keyword index is gone"

    def repeat(self) -> None:
        """Run the waiting jobs.

        Another `reindex` would hide a vector that the kill left unqueued.
        """
        self.brain.jobs_run()

    def check_result(self) -> None:
        super().check_result()
        with self.brain.runtime.database.reading() as connection:
            counts = connection.exec_driver_sql("SELECT count(*) FROM vectors GROUP BY model")
            by_model = set(counts.scalars())
        assert by_model == {len(self.texts)}, "a vector is missing or doubled"


class Migration(Scenario):
    texts = tuple(statements(150))

    def prepare(self) -> None:
        with self.open() as brain:
            brain.import_(self.rows_file())
            with brain.runtime.database.writing() as connection:
                for each in OF_FORMAT_0002:
                    connection.exec_driver_sql(f"DROP {each}")
                for each in UNDOING_FORMAT_0003:
                    connection.exec_driver_sql(each)
                connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0001'")

    def work(self, acknowledge: Acknowledge) -> None:
        self.brain = self.open()

    def check_remains(self, acknowledged: list[str]) -> None:
        super().check_remains(list(self.texts))

    def check_result(self) -> None:
        super().check_result()
        assert self.brain.backup(self.folder / "after.zip").format == REVISION
        assert self.brain.token_create("laptop").token
        automatic = [self.brain.verify(file) for file in (self.home / "backups").iterdir()]
        assert {each.memories for each in automatic} == {len(self.texts)}, "no whole backup"


class HistoryMigration(Scenario):
    """An upgrade from format 0002, which has every version of a note whole."""

    texts = tuple(statements(60))

    def prepare(self) -> None:
        with self.open() as brain:
            id = brain.capture(self.texts[0]).id
            for text in self.texts[1:]:
                brain.note_append(id, text)
            with brain.runtime.database.writing() as connection:
                history = metadata.tables["history"]
                for version in range(1, len(self.texts)):
                    whole = history.update().values(text=self.version(version))
                    connection.execute(whole.where(history.c.version == version))
                for each in UNDOING_FORMAT_0003:
                    connection.exec_driver_sql(each)
                connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0002'")

    def version(self, number: int) -> str:
        return "\n\n".join(self.texts[:number])

    def work(self, acknowledge: Acknowledge) -> None:
        self.brain = self.open()

    def check_remains(self, acknowledged: list[str]) -> None:
        self.brain = self.open()

    def check_result(self) -> None:
        for number in range(1, len(self.texts) + 1):
            assert self.brain.fetch(1, version=number).text == self.version(number), "a wrong past"
        assert self.brain.capture("After the upgrade").number == 2


class Backup(Scenario):
    """The routine, and then a purge that has to replace what it wrote."""

    texts = tuple(statements(300))

    def prepare(self) -> None:
        super().prepare()
        self.brain.import_(self.rows_file())
        self.brain.jobs_run("backup")
        self.brain.capture("To be purged", tags="doomed")

    def work(self, acknowledge: Acknowledge) -> None:
        self.brain.jobs_run("backup")
        self.brain.purge(tags="doomed", confirm=True)

    def check_remains(self, acknowledged: list[str]) -> None:
        self.brain = self.open()
        made = [self.brain.verify(each) for each in (self.home / "backups").glob("*.zip")]
        assert any(each.memories >= len(self.texts) for each in made), "no whole backup"

    def check_result(self) -> None:
        super().check_result()
        left = [self.brain.verify(each) for each in (self.home / "backups").iterdir()]
        assert {each.memories for each in left} == {len(self.texts)}, "a draft, or the purged text"


class Rescue(Scenario):
    """The file has lost its header, and the latest memories are only in its log."""

    is_for_postgres = False
    texts = tuple(statements(150))

    def prepare(self) -> None:
        with Brain.open(self.folder / "origin") as origin:
            origin.import_(self.rows_file())
            shutil.copytree(self.folder / "origin", self.home)
        with (self.home / "brain.db").open("r+b") as file:
            file.write(bytes(100))

    def work(self, acknowledge: Acknowledge) -> None:
        rescue(self.home, confirm=True, backup=None)

    def check_remains(self, acknowledged: list[str]) -> None:
        with suppress(StoreError), self.open() as brain:  # It is whole, or refuses to open.
            assert stored(brain) == list(self.texts), "half a rescue"

    def check_result(self) -> None:
        self.brain = self.open()
        super().check_result()


class Restore(Scenario):
    texts = tuple(statements(150))

    def prepare(self) -> None:
        url = os.environ.pop("OPENBRAIN_DB_URL", None)
        with Brain.open(self.folder / "origin") as origin:
            origin.import_(self.rows_file())
            origin.backup(self.folder / "backup.zip")
        os.environ.update({"OPENBRAIN_DB_URL": url} if url else {})
        super().prepare()

    def work(self, acknowledge: Acknowledge) -> None:
        self.brain.restore(self.folder / "backup.zip")
        acknowledge(self.texts[-1])

    def check_remains(self, acknowledged: list[str]) -> None:
        super().check_remains(acknowledged)
        assert len(stored(self.brain)) in (0, len(self.texts)), "half a restore"

    def repeat(self) -> None:
        if not stored(self.brain):
            super().repeat()


class VaultEdit(Scenario):
    """Appends to a long note and moves it, which rewrites the notes that link to it."""

    LINKERS, MOVES = 12, 2
    BODY = "".join(f"{text}\n" for text in statements(150))

    @property
    def vault(self) -> Path:
        return self.folder / "vault"

    def open(self) -> Brain:
        return Brain.open(self.home, vault=self.vault)

    def prepare(self) -> None:
        self.vault.mkdir()
        (self.vault / "Hub 0.md").write_text(self.BODY)
        for number in range(self.LINKERS):
            (self.vault / f"Linker {number}.md").write_text(f"See [[Hub 0]] for {number}.\n")
        super().prepare()
        (self.folder / "id").write_text(self.brain.fetch("Hub 0").id)

    def hub(self) -> Path:
        hubs = list(self.vault.glob("Hub *.md"))
        assert len(hubs) == 1, f"the note is lost or doubled: {hubs}"
        return hubs[0]

    def work(self, acknowledge: Acknowledge) -> None:
        for step in range(int(self.hub().stem[-1]), self.MOVES):
            if (line := f"Added in step {step}.") not in self.hub().read_text():
                self.brain.note_append(f"Hub {step}", line)
                acknowledge(line)
            self.brain.note_move(f"Hub {step}", f"Hub {step + 1}")
            acknowledge(f"Hub {step + 1}")

    def check_remains(self, acknowledged: list[str]) -> None:
        text, name = self.hub().read_text(), self.hub().stem
        assert self.BODY in text, "a torn note"
        for each in acknowledged:
            assert each <= name if each.startswith("Hub") else text.count(each) == 1, each
        for number in range(self.LINKERS):
            linker = (self.vault / f"Linker {number}.md").read_text()
            assert linker.endswith(f"]] for {number}.\n"), "a torn note"
        self.brain = self.open()
        assert self.brain.status().memories == self.LINKERS + 1, "a row is lost or doubled"

    def check_result(self) -> None:
        name = f"Hub {self.MOVES}"
        assert self.hub().stem == name
        assert self.hub().read_text().count("Added in step") == self.MOVES
        assert all(f"[[{name}]]" in e.read_text() for e in self.vault.glob("Linker *")), "a link"
        assert self.brain.fetch(name).id == (self.folder / "id").read_text(), "another id"
        assert self.brain.search("added step").results[0].path == f"{name}.md"
        assert not list(self.vault.glob(".*")), "a draft is left"


SCENARIOS = (
    *(Capture, Import, VaultEdit, Replay, Reembedding),
    *(Migration, Restore, Backup, Rescue, HistoryMigration),
)


def forked(action: Callable[[], None]) -> int:
    if child := os.fork():
        return child
    try:
        action()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def be_the_victim(scenario: Scenario, pipe: int) -> None:
    def say(line: str) -> None:
        os.write(pipe, f"{line}\n".encode())

    scenario.prepare()
    say(BEGUN)
    scenario.work(say)
    say(ENDED)


def examine(scenario: Scenario, acknowledged: list[str]) -> None:
    scenario.check_remains(acknowledged)
    scenario.repeat()
    scenario.check_result()
    assert not (errors := [e for e in scenario.brain.doctor().findings if e.severity == "error"]), (
        errors
    )


@contextmanager
def fresh_store(model: str, url: str | None) -> Iterator[Path]:
    schema = f"faults_{uuid.uuid4().hex}"
    os.environ.pop("OPENBRAIN_DB_URL", None)
    os.environ["OPENBRAIN_EMBEDDING_MODEL"] = model
    if url:
        os.environ.update(OPENBRAIN_DB_URL=url, OPENBRAIN_DB_SCHEMA=schema)
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
    finally:
        if url:
            import psycopg

            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


def run_victim(scenario: Scenario, kill_after: float | None) -> tuple[list[str], float]:
    """Run the scenario in a child process, and return what it said and for how long it worked."""
    reading, writing = os.pipe()
    victim = forked(partial(be_the_victim, scenario, writing))
    os.close(writing)
    with os.fdopen(reading) as pipe:
        select.select([pipe], [], [])
        begun = time.monotonic()
        if kill_after is not None:
            time.sleep(kill_after)
            os.kill(victim, signal.SIGKILL)
        said = pipe.read().splitlines()
        seconds = time.monotonic() - begun
    if os.waitstatus_to_exitcode(os.waitpid(victim, 0)[1]) not in (0, -signal.SIGKILL):
        sys.exit(f"{type(scenario).__name__} failed without being killed.")
    return said[1:], seconds


def measure(rounds: int, seed: int, db_url: str | None) -> dict[str, Counter[str]]:
    chance, durations = random.Random(seed), {}
    figures: dict[str, Counter[str]] = defaultdict(Counter)
    for number in range(rounds):
        turn, place = divmod(number, len(SCENARIOS))
        kind, url = (
            SCENARIOS[place],
            db_url if turn % 2 and SCENARIOS[place].is_for_postgres else None,
        )
        if (kind, url) not in durations:
            with fresh_store(kind.model, url) as folder:
                durations[kind, url] = run_victim(kind(folder), None)[1]
        with fresh_store(kind.model, url) as folder:
            said, seconds = run_victim(kind(folder), chance.random() * durations[kind, url])
            acknowledged = [line for line in said if line != ENDED]
            status = os.waitpid(forked(partial(examine, kind(folder), acknowledged)), 0)[1]
        if ENDED in said:  # The machine was busier when the work was timed.
            durations[kind, url] = seconds
        if status:
            print(f"Round {number} ({kind.__name__}) failed.", file=sys.stderr)
        outcome = {"rounds": 1, "mid_work": int(ENDED not in said), "survived": int(not status)}
        for name in (kind.__name__, "postgresql" if url else "sqlite", "all"):
            figures[name].update(outcome)
    return figures


def import_ahead() -> None:
    """Import the package once, and not in the middle of every victim's work."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # A fork keeps no threads.
    for name in (
        "core",
        "core.vault",
        "formats",
        "language",
        "models",
        "search",
        "store",
        "markdown",
    ):
        package = importlib.import_module(f"openbrain.{name}")
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    gc.freeze()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--db-url")
    given = parser.parse_args()
    # Whoever runs this may have a brain of their own in the environment.
    for name in [e for e in os.environ if e.startswith(("OPENBRAIN_", "BIG_BRAIN_"))]:
        if name != "OPENBRAIN_MODELS":
            del os.environ[name]
    import_ahead()
    if given.db_url:
        importlib.import_module("psycopg")
    figures = measure(given.rounds, given.seed, given.db_url)
    print(json.dumps(figures))
    sys.exit(figures["all"]["survived"] != given.rounds)


if __name__ == "__main__":
    main()
