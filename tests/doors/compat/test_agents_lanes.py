"""A lane's remembered scope and its working set, as rodaddy/open-brain's clients use them."""

import json
from contextlib import asynccontextmanager

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from openbrain import Brain
from support.helpers import mcp_process

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("no_models")]

KEY = {"session_key": "k"}
LANE = KEY | {"agent": "bilby", "platform": "discord", "server_id": "s", "channel_id": "c"}


def caller(client):
    async def call(tool, /, *, fails=False, **arguments):
        result = await client.call_tool(tool, arguments)
        assert result.is_error == fails, result.content[0].text
        return result.content[0].text if fails else json.loads(result.content[0].text)

    return call


@asynccontextmanager
async def over_http(server, name, **options):
    headers = {"authorization": f"Bearer {server.token(name, namespace=name, **options)}"}
    async with (
        httpx2.AsyncClient(headers=headers) as http,
        mcp.Client(streamable_http_client(f"{server.url}/mcp/agents", http_client=http)) as client,
    ):
        yield caller(client)


def contents(rows):
    return [each["content"] for each in rows]


async def working_set(call, **where):
    pack = await call("agent_context_pack", **where, requested_sections=["working_set"])
    return pack["sections"]["working_set"]


async def test_a_lane_remembers_its_scope_inside_its_namespace(server):
    async with (
        over_http(server, "ana") as ana,
        over_http(server, "bo") as bo,
        over_http(server, "cy", also_reads=["ana"]) as cy,
    ):
        await ana("session_start", **KEY, agent="bilby")
        await ana("append_session_event", **KEY, event_type="fact", content="Clay came")
        await ana("append_session_event", **LANE, event_type="blocker", content="No gas")
        await ana("session_wrap", **KEY, agent="bilby", summary="Glazed")
        for named in (KEY, {"channel_id": "c"}, LANE):
            read = await ana("session_context", **named)
            assert contents(read["events"]) == ["No gas", "Clay came"]
            assert (read["lane"]["source"], read["lane"]["metadata"]["server_id"]) == (
                "discord",
                "s",
            )
        pack = await ana("agent_context_pack", **KEY)
        lane = pack["sections"]["durable_lane_context"]
        assert (lane["lane"]["current_context_md"], lane["lane"]["channel_id"]) == ("Glazed", "c")
        assert contents(lane["events"]) == ["Clay came", "No gas"]

        for other in ({"agent": "emu"}, {"channel_id": "d"}, {"thread_id": "t"}):
            for tool, more in (
                ("session_start", {}),
                ("session_context", {}),
                ("session_wrap", {"summary": "x"}),
                ("append_session_event", {"event_type": "fact", "content": "x"}),
            ):
                assert "another scope" in await ana(tool, **KEY, **other, **more, fails=True)
        await ana("session_start", **LANE | {"session_key": "in thread", "thread_id": "t"})
        for named, key in (({}, "k"), ({"thread_id": "t"}, "in thread")):
            assert (await ana("session_context", channel_id="c", **named))["lane"][
                "session_key"
            ] == key

        for named in (KEY, {"channel_id": "c"}):
            assert (await bo("session_context", **named))["lane"] is None
        assert (await bo("session_start", **KEY, agent="emu"))["is_new"]
        assert await bo("search_brain", query="gas", table="session_events") == []
        await bo("search_brain", query="gas", table="session_events", namespace="ana", fails=True)
        hit, *_ = await cy("search_brain", query="gas", table="session_events")
        assert (hit["content_preview"], hit["namespace"], hit["session_key"]) == (
            "No gas",
            "ana",
            "k",
        )
        assert await cy("search_brain", query="gas", table="session_events", namespace="cy") == []
        assert await ana("search_brain", query="gas glazed") == []


async def test_a_working_set_is_one_scopes_for_half_an_hour(server, clock):
    def note(call, content, **where):
        return call("working_set_append", **where or LANE, kind="task_state", content=content)

    async with over_http(server, "ana") as ana, over_http(server, "cy", also_reads=["ana"]) as cy:
        await note(ana, "Mixing the glaze")  # There is no lane yet.
        await ana("session_start", **LANE)
        clock.advance(minutes=20)
        await note(ana, "Firing, with AKIAIOSFODNN7REALKEY", **KEY)
        await note(ana, "Elsewhere", **LANE | {"thread_id": "t"})
        first, second = contents((await working_set(ana, **LANE))["items"])
        assert (first, "Firing" in second, "AKIA" in second) == ("Mixing the glaze", True, False)
        assert (await working_set(ana, **KEY))["item_count"] == 2
        assert (await working_set(ana, **LANE | {"channel_id": "d"}))["items"] == []
        for named in ({}, {"namespace": "ana"}):
            assert (await working_set(cy, **LANE, **named))["items"] == []
        assert (await ana("session_context", **KEY))["events"] == []
        for table in ("thoughts", "session_events"):
            assert await ana("search_brain", query="glaze", table=table) == []

        clock.advance(minutes=11)
        left = await working_set(ana, **LANE)
        assert (contents(left["items"]), left["counters"]["expired"]) == ([second], 1)
        for number in range(24):
            added = await note(ana, f"Step {number}")
        assert added["counters"] == {"dropped": 0, "expired": 1, "trimmed": 1}
        assert contents((await working_set(ana, **LANE))["items"]) == [
            f"Step {n}" for n in range(24)
        ]
        small = await working_set(ana, **LANE, budget={"max_tokens": 500})
        assert (contents(small["items"]), small["truncated"]) == (["Step 22", "Step 23"], True)
        for large in ({"content": "x" * 4001}, {"content": "x", "metadata": {"a": "x" * 4000}}):
            await ana("working_set_append", **LANE, kind="task_state", **large, fails=True)


async def test_both_outlast_the_process(store, home):
    async with mcp_process("--toolset", "agents") as client:
        await caller(client)("session_start", **LANE)
        await caller(client)("working_set_append", **LANE, kind="current_intent", content="Glaze")
    async with mcp_process("--toolset", "agents") as client:
        call = caller(client)
        await call("append_session_event", **KEY, event_type="fact", content="Clay came")
        assert contents((await working_set(call, **KEY))["items"]) == ["Glaze"]
    with Brain.open(home) as brain:
        scope = {name: value for name, value in LANE.items() if name not in KEY}
        assert [each.text for each in brain.session_get("k", scope=scope).events] == ["Clay came"]
