"""Brief replies, on stdio and over HTTP."""

import json

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from support.helpers import call, mcp_process, on_sqlite

pytestmark = pytest.mark.anyio


async def test_a_brief_search_has_short_ids_no_nulls_and_counts_its_weak_hits(no_models):
    async with mcp_process("--replies", "brief") as client:
        tools = (await client.list_tools()).tools
        assert len(json.dumps([each.output_schema for each in tools])) < 1500
        crates = (f"Buy port wine, crate {number}" for number in range(12))
        for text in ("The shop's staging database listens on port 5433", *crates):
            await call(client, "capture", text=text)
        asked = "which port does the shop's staging database listen on?"
        found = await call(client, "search", query=asked)
        (hit,) = found["results"]
        assert (len(hit["id"]), found["weak_left_out"]) == (8, 9)
        assert (hit["url"], hit["title"]) == (
            f"openbrain://memory/{hit['id']}",
            hit["text"],
        )
        assert ("null" in json.dumps(found), len(json.dumps(found)) < 400) == (False, True)
        rest = await call(client, "search", query=asked, offset=1)
        assert "wine" in rest["results"][0]["text"]
        fetched = await call(client, "fetch", id=hit["url"])
        assert {"id", "title", "text", "url"} <= fetched.keys()
        assert (await call(client, "context")).keys() == {"text"}
        answer = await call(client, "ask", question=asked)
        assert json.dumps(answer).count("on port 5433") == 1
        assert (await call(client, "task_list"))["tasks"] == []


@on_sqlite
async def test_over_http_the_url_or_the_settings_choose(server):
    token, saved = server.token(), server.brain.capture("The kiln fires at 1240")

    async def fetched(query):
        async with (
            httpx2.AsyncClient(headers={"authorization": f"Bearer {token}"}) as http,
            mcp.Client(
                streamable_http_client(f"{server.url}/mcp{query}", http_client=http)
            ) as client,
        ):
            return (await call(client, "fetch", id=saved.id))["id"]

    assert [await fetched(""), await fetched("?replies=brief")] == [saved.id, saved.id[:8]]
    wrong = server.http.post("/mcp?replies=tiny", headers={"authorization": f"Bearer {token}"})
    assert (wrong.status_code, "full or brief" in wrong.text) == (400, True)
    server.stop()
    server.configure("[server]\nreplies = 'brief'")
    server.start()
    assert [await fetched(""), await fetched("?replies=full")] == [saved.id[:8], saved.id]
