"""What a user of openbrain-mcp relies on."""

import io
import json
import subprocess
import zipfile

import httpx
import pytest

from openbrain import Brain
from openbrain.base.errors import NotSignedInError, SettingsError
from openbrain.domain.settings import load_settings
from openbrain.features.access.authentication import authenticate
from openbrain.features.access.preset_tokens import adopt_presets
from support.helpers import call, foreign_tools, mcp_process

THOUGHT = {"id", "content", "task_type", "tags", "source", "created_at", "updated_at"}
KEY = "an-old-brain-key-0123456789"


def ids(thoughts):
    return [each["id"] for each in thoughts]


@pytest.mark.anyio
async def test_every_tool():
    async with foreign_tools("openbrain-mcp", 18) as call:
        made = await call("create_task_type", name="bug", color="#112233", description="Faults")
        assert made in await call("list_task_types")
        one = await call(
            "capture_thought", content="Login fails on Safari", task_type="bug", tags=["web"]
        )
        two = await call("capture_thought", content="Login fails on Safari!", linked_to=1)
        assert (one["id"], two["id"], ids(two["near_duplicates"])) == (1, 2, [1])
        await call("capture_thought", content="Not saved", linked_to=[99], fails=True)
        await call("capture_thought", content="Feedback is due on Friday")
        for mode in ("hybrid", "semantic", "keyword"):
            [hit] = await call(
                "search_thoughts", query="login", mode=mode, tags=["web"], task_type="bug"
            )
            assert (hit["id"], hit.keys() >= THOUGHT) == (1, True)
        assert (await call("search_history", limit=1))[0]["result_count"] == 1
        assert ids(await call("browse_thoughts", limit=2, since="2020-01-01")) == [3, 2]
        changed = await call(
            "update_thought", id=3, content="Feedback is due on Monday", tags=["hr"]
        )
        assert (changed["content"][-6:], changed["tags"]) == ("Monday", ["hr"])
        assert ids(await call("related_thoughts", thought_id=1, limit=1)) == [2]
        await call("link_thoughts", source_id=1, target_id=3, relation_type="blocks")
        links = (await call("get_thought_links", id=1))["links"]
        assert {(e["id"], e["relation_type"], e["direction"]) for e in links} == {
            (2, "related", "incoming"),
            (3, "blocks", "outgoing"),
        }
        assert (await call("suggest_tags", content="We decided to drop Safari"))[
            "task_type"
        ] == "decision"
        assert "Safari" in (await call("summarize", query="login"))["summary"]
        assert await call("delete_thought", id=2) == {"id": 2, "deleted": True}
        digest = await call("generate_digest")
        assert (digest["thought_count"], digest["id"], "Monday" in digest["digest"]) == (2, 4, True)
        assert await call("generate_digest") == digest
        stats = await call("stats")
        assert (stats["total"], stats["by_type"]["digest"], stats["oldest"]) == (
            3,
            1,
            one["created_at"],
        )
        assert ids(await call("export_thoughts")) == [1, 3, 4]
        assert (await call("create_user", name="ana"))["brain_key"]
        assert [each["name"] for each in await call("list_users")] == ["ana"]


@pytest.mark.slow
def test_its_server(cli, configure, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_BRAIN_KEY", KEY)
    monkeypatch.setenv("OPENBRAIN_PORT", "0")
    command = [*cli.command, "serve", "--toolset", "openbrain-mcp", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            started = json.loads(server.stdout.readline())
            with httpx.Client(base_url=started["url"], timeout=60) as http:
                use_its_routes(http, configure)
        finally:
            server.terminate()
        assert (started["token"], KEY.encode() in server.stdout.read()) == (None, False)


def use_its_routes(http, configure):
    own = {"x-brain-key": KEY}

    def short(tool, headers=own, **arguments):
        return http.post("/mcp", json={"tool": tool, **arguments}, headers=headers)

    assert short("capture_thought", content="Some feedback").json()["id"] == 1
    assert ids(short("search_thoughts", query="feedback").json()) == [1]
    asked = {"name": "search_thoughts", "arguments": {"query": "feedback"}}
    standard = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": asked}
    result = http.post("/mcp", json=standard, headers=own).json()["result"]
    assert ids(json.loads(result["content"][0]["text"])) == [1]
    for toolset, tool in (
        ("default", "fetch"),
        ("thoughts", "thoughts_search"),
        ("vault", "read_note"),
    ):
        listed = http.post(
            f"/mcp/{toolset}", json=standard | {"method": "tools/list", "params": {}}, headers=own
        )
        assert tool in [each["name"] for each in listed.json()["result"]["tools"]]

    theirs = {"x-brain-key": short("create_user", name="ana").json()["brain_key"]}
    assert short("search_thoughts", theirs, query="feedback").json() == []
    assert short("create_user", theirs, name="bo").status_code == 403
    assert http.get("/backup", headers=theirs).status_code == 403

    assert http.get(f"/export?key={KEY}").status_code == 401
    configure("[server]\nkey_in_query = true")
    short("stats")  # An operation takes in the new settings.
    assert ids(http.get(f"/export?key={KEY}").json()) == [1]
    event = http.get(f"/mcp/sse?key={KEY}&tool=stats&args={{}}")
    assert json.loads(event.text.removeprefix("data: "))["total"] == 1
    assert len(http.get(f"/api/embeddings?key={KEY}").json()[0]["embedding"]) == 384
    assert (
        "manifest.json"
        in zipfile.ZipFile(io.BytesIO(http.get(f"/backup?key={KEY}").content)).namelist()
    )


def test_its_variables_choose_ollama(home, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_OLLAMA_URL", "http://localhost:11434")
    chosen = load_settings(home).embedding
    assert (chosen.provider, chosen.model) == ("ollama", "nomic-embed-text")


def test_a_key_ends_when_its_variable_changes(no_models, brain, monkeypatch):
    for key in (KEY, KEY, KEY.upper()):
        monkeypatch.setenv("OPENBRAIN_BRAIN_KEY", key)
        adopt_presets(brain.runtime)
        assert authenticate(brain.runtime, key, "token").role == "admin"
    with pytest.raises(NotSignedInError):
        authenticate(brain.runtime, KEY, "token")
    monkeypatch.setenv("OPENBRAIN_BRAIN_KEY", "short")
    with pytest.raises(SettingsError, match="too short"):
        adopt_presets(brain.runtime)


@pytest.mark.anyio
async def test_an_old_id_never_reaches_another_thought(no_models, home, tmp_path):
    rows = [{"id": n, "content": f"Old {n}", "task_type": "note", "tags": []} for n in (1, 2, 9)]
    (export := tmp_path / "export.json").write_text(json.dumps(rows))
    with Brain.open(home) as brain:
        brain.capture("Trying it out first")
        brain.import_(export)
    async with mcp_process("--toolset", "openbrain-mcp") as client:
        refused = await client.call_tool("delete_thought", {"id": 1})
        assert (refused.is_error, "fits several" in refused.content[0].text) == (True, True)
        assert (await call(client, "get_thought_links", id=9))["thought"]["content"] == "Old 9"
