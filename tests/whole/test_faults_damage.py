"""A database, a model or a download whose bytes have gone wrong."""

import hashlib
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from openbrain import Brain, ModelUnavailableError, StoreError
from openbrain.models.cache import GRAPH, CachedModel, Source
from openbrain.models.network import Network
from support.full_disk import full_disk
from support.helpers import texts

BOILER = "The boiler code is 4711"


@pytest.fixture
def database(no_models, home):
    with Brain.open(home) as brain:
        brain.capture(BOILER, tags="house")
    return home / "brain.db"


def overwrite(file, offset, data):
    with file.open("r+b") as opened:
        opened.seek(offset)
        opened.write(data)


def wreck_first_page(database, name):
    with closing(sqlite3.connect(database)) as opened:
        (size,) = opened.execute("PRAGMA page_size").fetchone()
        listed = opened.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [name])
        (page,) = listed.fetchone()
    overwrite(database, (page - 1) * size, bytes(size))


@pytest.mark.parametrize("name", ["postings", "chunks", "memories_by_time"])
def test_damage_to_derived_pages_is_mended(database, home, name):
    wreck_first_page(database, name)
    with Brain.open(home) as brain, Brain.open(home) as bystander:
        with pytest.raises(StoreError, match=r"damaged.*brain reindex"):
            bystander.capture("The boiler was serviced")
        assert brain.doctor().by_rule == {"database": 1}
        assert brain.doctor(fix=True).findings == []
        assert texts(bystander.search("boiler", tags="house")) == [BOILER]
        assert bystander.capture("The boiler was serviced").number == 2


def test_damage_to_the_memories_is_reported_and_not_made_worse(database, home):
    wreck_first_page(database, "history")
    before = database.read_bytes()
    with Brain.open(home) as brain:
        with pytest.raises(StoreError, match=r"damaged.*brain rescue"):
            brain.reindex()
        assert texts(brain.search("boiler")) == [BOILER]
        assert database.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'["house"]', b'["house"}'), (b"4711", b"\xff711"), (b"valid_until", b"valid_untiI")],
)
def test_a_garbled_value_is_called_damage(database, home, old, new):
    database.write_bytes(database.read_bytes().replace(old, new))
    with Brain.open(home) as brain, pytest.raises(StoreError, match="is damaged") as caught:
        brain.fetch(1)
    assert "boiler" not in str(caught.value)


@pytest.mark.parametrize("size", [0, 1, 100, 5000, 100_000])
def test_a_database_that_was_cut_short_is_not_taken_for_a_new_one(database, home, size):
    os.truncate(database, size)
    with pytest.raises(StoreError, match=r"brain rescue"):
        Brain.open(home)
    assert database.stat().st_size == size


def test_a_log_without_its_database_is_kept(database, home, tmp_path):
    (left := tmp_path / "left").mkdir()
    with Brain.open(home) as brain:
        brain.capture("Only in the log")
        subprocess.run(["cp", "brain.db", "brain.db-wal", left], cwd=home, check=True)
    aside = (left / "brain.db").rename(tmp_path / "aside.db")
    with pytest.raises(StoreError, match="Put that file back"):
        Brain.open(left)
    aside.rename(left / "brain.db")
    with Brain.open(left) as brain:
        assert brain.status().memories == 2


def test_a_log_of_rubbish_is_ignored(database, home):
    (home / "brain.db-wal").write_bytes(b"rubbish" * 2000)
    with Brain.open(home) as brain:
        assert texts(brain.search("boiler")) == [BOILER]


@pytest.fixture
def model(tmp_path, monkeypatch):
    """The cache never looks into a ready-made graph, so any bytes will do."""
    monkeypatch.setenv("OPENBRAIN_MODELS", str(tmp_path / "models"))
    (origin := tmp_path / "origin").mkdir()
    (origin / "tokenizer.json").write_text("{}")
    (origin / "graph.onnx").write_text("weights")
    return CachedModel(Source(str(origin), onnx_file="graph.onnx"))


def garble(file, seconds_later):
    written = file.stat().st_mtime + seconds_later
    overwrite(file, 2, b"\0\0")
    os.utime(file, (written, written))


def test_weights_that_were_overwritten_are_made_again(model):
    model.prepare()
    garble(model.folder / GRAPH, 60)
    assert not model.is_ready()
    model.prepare()
    assert (model.folder / GRAPH).read_text() == "weights"


def test_weights_that_rotted_are_found_by_the_doctor(home, tmp_path, monkeypatch):
    with Brain.open(home) as brain:
        shared = brain.runtime.embedding.embedder.cached
        shared.prepare()
    monkeypatch.setenv("OPENBRAIN_MODELS", str(tmp_path / "models"))
    with Brain.open(home) as brain:
        own = brain.runtime.embedding.embedder.cached
        own.copy_from(shared.folder.parent)
        garble(own.folder / f"{GRAPH}_data", -60)
        (finding,) = brain.doctor(rule="models").findings
        assert finding.message == "Damaged on disk: e5-small-v2. Run `brain models fetch`."
        own.copy_from(shared.folder.parent)
        assert brain.doctor().errors == 0


def test_a_damaged_model_is_not_imported_and_a_fetch_replaces_it(model, tmp_path):
    model.prepare()
    garble(model.folder / GRAPH, -60)
    copy = shutil.copytree(model.folder.parent, tmp_path / "copy")
    with pytest.raises(ModelUnavailableError, match="no complete"):
        model.copy_from(copy)
    model.prepare(retry=True)
    assert (model.folder / GRAPH).read_text() == "weights"


def test_a_model_that_does_not_fit_leaves_nothing_behind(model):
    with full_disk(4), pytest.raises(ModelUnavailableError, match="Free some disk space"):
        model.prepare()
    assert not [each for each in model.folder.parent.iterdir() if each.is_dir()]


class _Hub(BaseHTTPRequestHandler):
    """Each file holds its own path, and arrives garbled the first time."""

    def do_HEAD(self):
        content = self.path.encode()
        is_small = self.path.endswith(".json")
        as_git_has_it = hashlib.sha1(b"blob %d\0%b" % (len(content), content))
        self.send_response(200)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header(
            "ETag", (as_git_has_it if is_small else hashlib.sha256(content)).hexdigest()
        )
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(
            (self.path if self.path in self.server.sent else self.path.upper()).encode()
        )
        self.server.sent.add(self.path)


@pytest.mark.slow
def test_a_download_that_arrives_garbled_is_fetched_again(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    fetch = (
        "from openbrain.models.cache import CachedModel, Source\n"
        "CachedModel(Source('me/tiny', onnx_file='graph.onnx')).prepare()"
    )
    with HTTPServer(("127.0.0.1", 0), _Hub) as hub:
        hub.sent = set()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        subprocess.run([sys.executable, "-c", fetch], check=True)
        hub.shutdown()
    (graph,) = (tmp_path / "models").glob(f"tiny-*/{GRAPH}")
    assert graph.read_text().endswith("/graph.onnx")
    assert graph.with_name("tokenizer.json").read_text().endswith("/tokenizer.json")


@pytest.mark.parametrize("is_garbled", [False, True])
def test_a_model_that_fails_to_load_is_deleted_only_if_it_fails_its_checksum(
    model, monkeypatch, is_garbled
):
    def run_out(path):
        raise MemoryError

    model.prepare()
    if is_garbled:
        garble(model.folder / GRAPH, 0)
    monkeypatch.setattr("openbrain.models.tokenizer.load", run_out)
    with pytest.raises(ModelUnavailableError, match="fetch" if is_garbled else "files are sound"):
        Network(model, 512)
    assert model.folder.exists() != is_garbled
