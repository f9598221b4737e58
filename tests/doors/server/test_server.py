"""The gate, REST, MCP over HTTP, the contract, and the clients."""

import json
import os
import runpy
import signal
import socket
import subprocess
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import httpx
import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from openbrain import Brain, IncompatibleError, InvalidInputError, NotFoundError, ServerAwayError
from openbrain.client.remote import Remote
from openbrain.core import contract
from openbrain.doors.http import dispatcher
from openbrain.doors.http.rates import Rates
from openbrain.features.admin.contract import own_shapes
from support.helpers import call, claude_turn, mcp_process, texts
from support.places import ROOT

pytestmark = pytest.mark.parametrize("store", ["sqlite"], indirect=True)

FIXTURES = ROOT / "tests" / "contract"
TOKEN = "ghp_" + "a1B2" * 9


@pytest.mark.slow
def test_the_first_start_prints_a_token_once_and_stops_cleanly(store, no_models, cli):
    printed = []
    for _ in range(2):
        with subprocess.Popen(
            [*cli.command, "serve", "--port", "0", "--json"], stdout=subprocess.PIPE
        ) as process:
            printed.append(started := json.loads(process.stdout.readline()))
            headers = {"authorization": f"Bearer {printed[0]['token']}"}
            assert httpx.post(
                f"{started['url']}/api/v1/search", json={"query": "x"}, headers=headers
            ).is_success
            process.send_signal(signal.SIGTERM)
        assert (started["url"].startswith("http://127.0.0.1:"), process.returncode) == (True, 0)
    assert (printed[1]["token"], len(cli("search-history")["searches"])) == (None, 2)


def test_the_gate_refuses_before_anything_is_parsed(server):
    token = server.token()
    own = {"authorization": f"Bearer {token}"}

    def status(path="/api/v1/status", content=b"{broken", **headers):
        return server.http.post(path, content=content, headers=headers).status_code

    for path in ("/api/v1/status", "/mcp", "/metrics", "/anything"):
        assert status(path) == 401
    assert "resource_metadata=" in server.http.post("/mcp").headers["www-authenticate"]
    assert status(**own, host="evil.example") == status(**own, host="10.1.2.3") == 421
    assert status(**own, origin="https://evil.example") == status(**own, origin="null") == 403
    assert (
        status(**own)
        == status(**own, content=b"[1]")
        == status(**own, content=b"[" * 100_000)
        == 400
    )
    assert (
        status(**own, content=b" " * (2**20 + 1))
        == status(**own, content=iter([b" " * 2**19] * 3))
        == 413
    )
    server.configure("[server]\npublic_url = 'https://brain.example'")
    assert status(**own, content=b"", host="brain.example", origin="https://brain.example") == 200
    assert [server.http.get(path).status_code for path in ("/health", "/ready")] == [200, 200]


def test_a_sender_that_listens_only_when_it_has_finished_hears_that_it_sent_too_much(server):
    address = server.http.base_url
    headers = {"Authorization": f"Bearer {server.token()}", "Content-Length": str(2**23)}
    with closing(HTTPConnection(address.host, address.port)) as connection:  # As a proxy does.
        pieces = [b" " * 2**12] * 2**11
        connection.request("POST", "/api/v1/capture", pieces, headers)
        assert b"larger than 1 MiB" in connection.getresponse().read()


def test_rates_are_per_credential_and_per_address(server):
    server.configure("[server]\nrate = 3\nanonymous_rate = 2")
    one, other = server.token("a"), server.token("b")
    assert [server.post("wrong", "status").status_code for _ in range(3)] == [401, 401, 429]
    replies = [server.post(one, "status") for _ in range(4)]
    assert [each.status_code for each in replies] == [200, 200, 200, 429]
    assert 1 <= int(replies[-1].headers["retry-after"]) <= 20
    assert server.post(other, "status").is_success

    now = [0.0]
    rates = Rates(lambda: now[0])
    for now[0] in (0, 60):
        rates.take("caller", 1)


def test_past_capacity_it_sheds_load(server):
    server.configure("[server]\ncapacity = 2")
    token = server.token()
    head = f"POST /api/v1/status HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    with ExitStack() as slow:
        for _ in range(2):
            connection = slow.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            connection.sendall(f"{head}Content-Length: 2\r\nExpect: 100-continue\r\n\r\n".encode())
            assert b"100" in connection.recv(100)
        refused = server.post(token, "status")
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert server.http.get("/health").is_success


def test_metrics_and_openapi(server):
    agent, monitor = server.token("a"), server.token("m", role="monitor")
    server.post(agent, "capture", text="One")
    server.post(agent, "fetch", id="nothing")
    denied, metrics = (
        server.http.get("/metrics", headers={"authorization": f"Bearer {e}"})
        for e in (agent, monitor)
    )
    assert denied.status_code == 403
    for line in (
        'calls_total{operation="fetch",outcome="not_found"} 1',
        'seconds_count{operation="capture"} 1',
        "jobs_waiting",
    ):
        assert line in metrics.text
    assert len(server.http.get("/openapi.json").json()["paths"]) == len(dispatcher.REMOTE)


@pytest.mark.anyio
async def test_mcp_over_http_offers_what_the_role_allows(server):
    saved = server.brain.capture("The kiln is hot")
    headers = {"authorization": f"Bearer {server.token(role='readonly')}"}
    async with (
        httpx2.AsyncClient(headers=headers) as http,
        mcp.Client(streamable_http_client(f"{server.url}/mcp", http_client=http)) as client,
    ):
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert ("search" in names, "capture" in names) == (True, False)
        assert (await call(client, "search", query="kiln"))["results"][0]["id"] == saved.id
        assert (
            "needs the capture right"
            in (await client.call_tool("capture", {"text": "x"})).content[0].text
        )
        assert (await client.read_resource(saved.url)).contents[0].text == saved.text


def test_the_recorded_contract_still_holds(server):
    recorded = json.loads((FIXTURES / "shapes.json").read_text())
    assert contract.differences(recorded, own_shapes()) == []
    token = server.token(role="admin")
    told = server.post(token, "get_contract").json()
    assert told["hash"] == contract.hash_of(recorded), "it has grown: run scripts/generate.py"
    replay = runpy.run_path(str(FIXTURES.parents[1] / "scripts/record_contract.py"))["exchanges"]
    assert replay(server.home.with_name("replayed")) == json.loads(
        (FIXTURES / "calls.json").read_text()
    )


def test_rewording_keeps_the_hash_and_a_difference_is_named(server, monkeypatch):
    token, search = server.token(), dispatcher.REMOTE["search"]
    before = contract.hash_of(contract.shapes_of({"search": search}))
    monkeypatch.setattr(search.function, "__doc__", "Other words.")
    assert contract.hash_of(contract.shapes_of({"search": search})) == before

    theirs = {
        "teleport": {},
        "search": {"input": {"limit": "string", "vibe": "string"}, "output": {"mood": "string"}},
    }
    assert server.post(token, "get_contract", shapes=theirs).json()["differences"] == [
        "The server has no operation teleport.",
        "The argument limit of search is integer, not string.",
        "search has no argument vibe.",
        "search needs the argument query.",
        "search has no result mood.",
    ]
    refused = server.post(token, "status", {"x-brain-contract": "2;hash=abc"})
    assert (refused.status_code, "contract 2, and this server 1" in refused.text) == (412, True)

    monkeypatch.delitem(dispatcher.REMOTE, "ask")
    monkeypatch.delitem(own_shapes(), "ask")
    with (
        Brain.connect(server.url, token) as newer,
        pytest.raises(IncompatibleError, match="no operation ask"),
    ):
        newer.ask("Anything?")


@pytest.mark.slow
def test_a_remote_brain_is_like_a_local_one(server, tmp_path, write_rows):
    with Brain.connect(server.url, server.token(role="admin"), project="acme/größe") as brain:
        saved = brain.capture("The kiln is hot", global_=False, tags=["pots"])
        assert (saved.project, brain.search("kiln").results[0].created_at) == (
            "acme/größe",
            saved.created_at,
        )
        with pytest.raises(NotFoundError):
            brain.fetch("nothing")
        with pytest.raises(InvalidInputError, match="Run it on the server"):
            brain.models()
        rows = [{"text": f"Row {n} " + "x " * 900} for n in range(700)]
        imported = brain.import_(write_rows(*rows, {"tags": "no text"}))
        assert (imported.imported, [each.line for each in imported.errors]) == (700, [701])
        assert brain.undo(batch=imported.batch).undone == 700
        brain.export(tmp_path / "remote.jsonl")
        assert brain.backup(tmp_path / "remote.zip").memories == 701
    server.brain.export(tmp_path / "local.jsonl")
    remote, local = (
        (tmp_path / f"{name}.jsonl").read_text().splitlines()[1:] for name in ("remote", "local")
    )
    assert remote == local
    assert server.post(server.token("agent"), "backup").status_code == 403


def test_writes_wait_out_an_outage_and_are_replayed_once(server, home, monkeypatch):
    with Brain.connect(server.url, server.token()) as brain:
        post = Remote.post

        def reply_is_lost(*arguments):
            post(*arguments)
            raise ServerAwayError("The connection broke.")

        with monkeypatch.context() as broken:
            broken.setattr(Remote, "post", reply_is_lost)
            assert brain.task_create("Carried out").is_spooled
        server.stop()
        waiting = brain.capture(f"While away {TOKEN}")
        brain.update("no such memory", text="x")
        brain.task_create("Last")
        assert (waiting.is_spooled, "Spooled" in waiting.notices[0]) == (True, True)
        assert TOKEN not in "".join(file.read_text() for file in home.rglob("*.json"))
        with pytest.raises(ServerAwayError):
            brain.search("away")
        server.start()
        listed = brain.browse(oldest_first=True)
        assert texts(listed) == ["Carried out", "While away [masked GitHub token]", "Last"]
        assert "A spooled update was refused" in listed.notices[0]
        assert brain.browse().notices == []


@pytest.mark.anyio
@pytest.mark.slow
async def test_the_cli_the_hooks_and_the_stdio_server_use_a_server(
    server, cli, tmp_path, monkeypatch, home
):
    monkeypatch.setenv("OPENBRAIN_URL", server.url)
    monkeypatch.setenv("OPENBRAIN_TOKEN", server.token(namespace="ana"))
    (transcript := tmp_path / "t.jsonl").write_text(claude_turn("user", "Said offline"))

    def hook(name):
        event = {"hook_event_name": name, "session_id": "s1", "transcript_path": str(transcript)}
        return cli.run("hook", "claude", stdin=json.dumps(event).encode()).stdout

    server.stop()
    hook("Stop")
    assert cli("capture", "Typed offline")["spooled"]
    server.start()
    assert "Typed offline" in hook("SessionStart")
    async with mcp_process() as client:
        assert (await call(client, "status"))["conversation_turns"] == 1
    assert cli("import", transcript)["imported"] == 0
    assert (cli("status")["namespace"], sorted(os.listdir(home))) == ("ana", ["spool"])  # noqa: PTH208


def test_a_spooled_write_goes_only_with_its_own_token(server, cli, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_URL", server.url)
    monkeypatch.setenv("OPENBRAIN_TOKEN", server.token("bo", namespace="bo"))
    with Brain.connect(server.url, server.token("ana", namespace="ana")) as ana:
        server.stop()
        assert ana.capture("Of Ana").is_spooled
    server.start()
    status = cli("status")
    assert (status["memories"], "brain spool" in status["notices"][0]) == (0, True)
    assert cli("spool", "--adopt")["waiting"] == 1
    assert cli("status")["memories"] == 1


def test_a_write_that_cannot_succeed_does_not_block_the_others(server, vault):
    vault["Blocked"] = "A file, where a folder is wanted"
    server.brain.vault_attach(vault.root)
    with Brain.connect(server.url, server.token()) as brain:
        server.stop()
        brain.note_create("Some note", folder="Blocked")
        brain.capture("Behind it")
        server.start()
        listed = brain.browse()
        assert texts(listed) == ["Behind it"]
        assert "note_create was refused" in listed.notices[0]
        assert str(vault.root) not in listed.notices[0]


def test_two_callers_may_use_the_same_request_key(server):
    for name in "ab":
        assert server.post(
            server.token(name), "capture", {"idempotency-key": "1"}, text=name
        ).is_success
