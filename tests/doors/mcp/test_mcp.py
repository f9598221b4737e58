import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import anyio
import mcp
import pytest

from openbrain.doors.mcp.answering import INSTRUCTIONS
from openbrain.doors.mcp.server import Door
from support.helpers import call, mcp_process

pytestmark = pytest.mark.anyio

DEFAULT_TOOLS = {
    "search",
    "fetch",
    "capture",
    "update",
    "supersede",
    "forget",
    "undo",
    "browse",
    "link",
    "related",
    "status",
    *(
        "ask",
        "review",
        "entities",
        "wiki_get",
        "wiki_refresh",
        "conflicts_list",
        "conflicts_resolve",
    ),
    *("task_list", "task_create", "task_update", "project_list", "project_update"),
    *("note_write", "note_move", "daily_log", "context", "session_wrap"),
    *("tidy", "tidy_apply"),
}


@pytest.fixture
async def client(home):
    door = Door(home)
    async with mcp.Client(door.server()) as connected:
        yield connected
    door.close()


async def test_the_default_tools_are_few_plain_and_hinted(client):
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert tools.keys() == DEFAULT_TOOLS
    declared = json.dumps([(t.name, t.description, t.input_schema) for t in tools.values()])
    assert len(declared) < 20_000
    assert not any(word in declared for word in ("$ref", "anyOf", "additionalProperties"))
    assert {n for n, t in tools.items() if t.annotations.read_only_hint} == {
        "search",
        "fetch",
        "browse",
        "related",
        "status",
        *("ask", "review", "entities", "wiki_get", "conflicts_list"),
        *("task_list", "project_list", "context", "tidy"),
    }
    assert {n for n, t in tools.items() if t.annotations.destructive_hint} == {
        "update",
        "supersede",
        "forget",
        "undo",
        "conflicts_resolve",
        *("task_update", "project_update", "note_write", "note_move", "tidy_apply"),
    }
    assert client.instructions == INSTRUCTIONS
    assert len(INSTRUCTIONS) < 2000


@pytest.mark.slow
async def test_families_are_switched_in_the_settings(configure):
    configure("[mcp]\nenable = ['lifecycle']")
    async with mcp_process() as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert (await client.call_tool("purge", {"id": "1"})).is_error
    assert names - DEFAULT_TOOLS == {
        "undelete",
        "archive",
        "unarchive",
        "unlink",
        "history",
        "activity",
    }
    async with mcp_process("--toolset", "all") as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
    assert "purge" in names
    assert not names & {"import", "export", "models_use"}


async def test_search_and_fetch_have_the_shape_that_chatgpt_needs(client):
    await call(client, "capture", text="The dog needs his rabies shot")
    result = await client.call_tool("search", {"query": "puppy vaccination"})
    assert json.loads(result.content[0].text) == result.structured_content
    (hit,) = result.structured_content["results"]
    assert all(hit[key] for key in ("id", "title", "url"))
    fetched = await call(client, "fetch", id=hit["id"])
    assert {"id", "title", "text", "url", "metadata"} <= fetched.keys()


async def test_loosely_typed_arguments_are_understood(client):
    saved = await call(
        client,
        "capture",
        text="Loose",
        tags='["a", "b"]',
        people="Ana, Ben",
        salience="4",
        metadata='{"k": 1}',
        title=None,
        ref=7,
    )
    got = await call(client, "fetch", id=saved["number"])
    assert (got["tags"], got["people"], got["salience"], got["metadata"], got["ref"]) == (
        ["a", "b"],
        ["Ana", "Ben"],
        4,
        {"k": 1},
        "7",
    )
    found = await call(
        client, "search", query="loose", limit="1", include_archived="true", since=""
    )
    assert len(found["results"]) == 1


async def test_an_unknown_argument_or_tool_is_an_error_that_names_it(client):
    for tool, arguments, message in (
        ("search", {"query": "x", "limt": 3}, "Unknown argument 'limt'. Did you mean 'limit'?"),
        ("search", {}, "'query' is missing"),
        ("serch", {}, "Did you mean 'search'?"),
    ):
        result = await client.call_tool(tool, arguments)
        assert result.is_error
        assert message in result.content[0].text


async def test_long_replies_are_cut_and_say_how_to_go_on(client, configure):
    configure("[embedding]\nmodel = 'none'")
    long_text = " ".join(f"word{n}" for n in range(9000))
    saved = await call(client, "capture", text=long_text)
    parts, offset = [], 0
    while offset is not None:
        page = await call(client, "fetch", id=saved["id"], offset=offset)
        assert len(json.dumps(page)) < 25_000
        parts.append(page["text"])
        offset = page["next_offset"]
    assert "".join(parts) == long_text
    for n in range(30):
        await call(client, "capture", text=f"{n} {long_text[:1400]}")
    listing = await call(client, "browse", limit=100)
    assert 5 < listing["next_offset"] == len(listing["memories"]) < 30
    assert "Left out" in listing["notices"][0]


async def test_the_handshake_waits_for_no_lock_and_no_model(home, offline):
    import sqlite3

    home.mkdir()
    holder = sqlite3.connect(home / "brain.db", isolation_level=None)
    holder.executescript("VACUUM; BEGIN EXCLUSIVE")  # An empty file would count as damaged.
    async with mcp_process() as client:
        assert len((await client.list_tools()).tools) == len(DEFAULT_TOOLS)
        holder.close()
        assert (await call(client, "capture", text="Saved anyway"))["pending_vectors"] == 1


async def test_a_broken_setting_reaches_the_assistant_as_an_error(configure):
    configure("nonsense = 1")
    async with mcp_process() as client:
        assert (await client.list_tools()).tools
        assert "no such setting" in (await client.call_tool("status", {})).content[0].text


@pytest.mark.slow
def test_stdout_carries_protocol_only_even_if_a_library_prints():
    noisy = (
        "import os, openbrain.core.runtime as r, openbrain.doors.cli as cli\n"
        "r.Runtime.refresh = lambda self: (print('noise'), os.write(1, b'noise\\n'))\n"
        "cli.main()"
    )
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "status"}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", noisy, "mcp"], text=True, **pipes) as server:
        server.stdin.write("".join(json.dumps({"jsonrpc": "2.0", **m}) + "\n" for m in messages))
        server.stdin.flush()
        assert [json.loads(server.stdout.readline())["id"] for _ in range(2)] == [1, 2]
        rest, log = server.communicate()
    assert (rest, server.returncode) == ("", 0)
    assert "noise" in log


@pytest.mark.slow
async def test_three_servers_and_the_cli_share_one_home(store, cli):
    facts = {
        "The dog needs his rabies shot": "puppy vaccination",
        "Our flight to Tokyo leaves at dawn": "airplane trip to Japan",
        "Grandmother's birthday cake must be gluten free": "baking dessert for granny",
        "The car's brakes squeal": "noisy automobile",
    }
    *by_servers, by_cli = facts

    async def write(client, fact):
        await call(client, "capture", text=fact)
        for n in range(25):
            await call(client, "capture", text=f"Tax form {n} was filed with code {len(fact)}")

    async with mcp_process() as one, mcp_process() as two, mcp_process() as three:
        async with anyio.create_task_group() as group:
            for client, fact in zip((one, two, three), by_servers, strict=True):
                group.start_soon(write, client, fact)
            for text in (by_cli, "Tax forms are due in April"):
                group.start_soon(anyio.to_thread.run_sync, partial(cli, "capture", text))
        for client in (one, two, three):
            for fact, query in facts.items():
                assert fact in json.dumps(await call(client, "search", query=query, limit=3))
    status = cli("status")
    assert (status["memories"], status["pending_vectors"]) == (3 * 26 + 2, 0)


@pytest.mark.skipif(not shutil.which("mcp-inspector"), reason="mcp-inspector is not on PATH")
@pytest.mark.slow
def test_the_inspector_accepts_the_server_in_strict_mode(cli):
    cli("capture", "The dog needs his rabies shot")
    passed_on = [
        f for n in ("OPENBRAIN_HOME", "OPENBRAIN_MODELS") for f in ("-e", f"{n}={os.environ[n]}")
    ]
    inspector = [
        "mcp-inspector",
        "--cli",
        Path(sys.executable).with_name("brain"),
        "mcp",
        *passed_on,
    ]
    subprocess.run(
        [*inspector, "--method", "tools/list", "--strict"], check=True, capture_output=True
    )
    search = [
        "--method",
        "tools/call",
        "--tool-name",
        "search",
        "--tool-arg",
        "query=puppy vaccination",
    ]
    found = json.loads(subprocess.check_output([*inspector, *search]))
    assert "rabies" in found["structuredContent"]["results"][0]["text"]
