"""Every test gets a scratch HOME and brain. Those that use `store` run on both databases."""

import compileall
import json
import os
import shlex
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings

from openbrain import Brain
from support.cli import Cli
from support.fake_endpoint import FakeEndpoint
from support.folder import Folder
from support.live_server import LiveServer
from support.nats_bus import bus_url  # noqa: F401 - a fixture.
from support.places import HUB_CACHE, MODELS, POSTGRES_URL, ROOT, SHARED_DATA

_STEERING = ("OPENBRAIN_", "XDG_", "CLAUDE", "CODEX_", "OPENAI_", "SLACK_")
_STEERING += ("OPEN_BRAIN_", "BIG_BRAIN_", "AUTH_TOKEN_")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Where Python may not cache bytecode, each command that a test starts would compile it."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(ROOT / "src", quiet=2)


class Clock:
    """Moves a second at each reading, so that no two changes share a time."""

    def __init__(self):
        self.now = datetime(2025, 6, 18, 12, tzinfo=UTC)  # A Wednesday.

    def __call__(self):
        self.now += timedelta(seconds=1)
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(_STEERING):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HF_HOME", HUB_CACHE)
    monkeypatch.setenv("OPENBRAIN_MODELS", MODELS)
    monkeypatch.setenv("OPENBRAIN_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def store(request, monkeypatch):
    if request.param == "sqlite":
        yield "sqlite"
        return
    if not POSTGRES_URL:
        pytest.skip("set OPENBRAIN_TEST_DB_URL to test on PostgreSQL")
    import psycopg

    schema = f"test_{uuid.uuid4().hex}"
    monkeypatch.setenv("OPENBRAIN_DB_URL", POSTGRES_URL)
    monkeypatch.setenv("OPENBRAIN_DB_SCHEMA", schema)
    yield "postgres"
    with psycopg.connect(POSTGRES_URL, autocommit=True) as connection:
        connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


@pytest.fixture(autouse=True, scope="session")
def _keep_tokenizers():
    """A brain that closes frees its tokenizers, and the next test would compile them again."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("openbrain.models.tokenizer.unload", lambda: None)
        yield


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def brain(store, home, clock):
    with Brain.open(home, clock=clock) as opened:
        yield opened


@pytest.fixture
def configure(home):
    def write(text):
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(text)

    return write


@pytest.fixture
def vault(tmp_path):
    return Folder(tmp_path / "vault")


@pytest.fixture
def no_models(monkeypatch):
    monkeypatch.setenv("OPENBRAIN_EMBEDDING_MODEL", "none")


@pytest.fixture
def plain(no_models, brain):
    """A brain with no model."""
    return brain


@pytest.fixture
def notes(no_models, store, home, vault, clock):
    """A brain with a vault."""
    with Brain.open(home, vault=vault.root, clock=clock) as opened:
        yield opened


@pytest.fixture
def write_rows(tmp_path):
    def write(*rows, name="rows.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


@pytest.fixture
def recall_sets():
    if not (SHARED_DATA / "recall").is_dir():
        pytest.skip("the public recall sets are not in ../shared/data")
    return SHARED_DATA / "recall"


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """A machine with no model and no way to the hub. Call the result to reconnect it."""
    monkeypatch.setenv("OPENBRAIN_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    def reconnect():
        monkeypatch.setenv("HF_HOME", HUB_CACHE)
        monkeypatch.delenv("HF_HUB_OFFLINE")

    return reconnect


@pytest.fixture
def cli():
    return Cli()


@pytest.fixture
def command(capsys):
    """Runs a command line in this process, which is much quicker than `cli`."""
    from openbrain.doors.cli.app import run

    def reply(line):
        with pytest.raises(SystemExit) as ended:
            run([*shlex.split(line), "--json"])
        output = capsys.readouterr()
        assert ended.value.code == 0, output.err
        return json.loads(output.out)

    return reply


@pytest.fixture
def server(no_models, store, tmp_path, clock):
    with LiveServer(tmp_path / "server-home", clock) as running:
        yield running


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def llm(endpoint, configure):
    configure(
        "denylist = ['Health']\n"
        f"[llm]\nmodel = 'fake'\nurl = '{endpoint.url}/v1'\ncalls_per_job = 4"
    )
    return endpoint


@pytest.fixture
def endpoint():
    with FakeEndpoint() as server:
        yield server
