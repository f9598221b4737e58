"""What a user of big-brain relies on."""

import json
import re
import subprocess

import httpx
import pytest

from support.real_tools import held_to_real

pytestmark = pytest.mark.usefixtures("no_models")


def paths(rows):
    return [each["path"] for each in rows]


@pytest.mark.anyio
@pytest.mark.slow
async def test_every_tool_and_prompt(vault, monkeypatch):
    monkeypatch.setenv("BIG_BRAIN_VAULT", str(vault.root))
    vault["reference/2024.md"] = (
        "---\nstatus: draft\n---\nKiln notes, see [[Glaze]] and [[Nowhere]].\n"
    )
    async with held_to_real("vault") as call:
        prompts = (await call.client.list_prompts()).prompts
        assert [each.name for each in prompts] == ["orient", "weekly-review", "process-inbox"]
        assert (await call.client.get_prompt("process-inbox")).messages
        assert (
            await call("create_note", title="Glaze", body="Kiln, kiln", tags=["clay"])
            == "Created notes/Glaze.md"
        )
        assert "exists" in await call("create_note", title="Glaze", fails=True)
        await call("create_note", title="Glaze", body="Kiln one, kiln one", overwrite=True)
        await call("append_note", ref="Glaze", text="More", heading="Log")
        edited = await call(
            "edit_note", ref="Glaze", old_text="one", new_text="two", replace_all=True
        )
        assert edited == "Replaced 2 in notes/Glaze.md"
        await call("update_frontmatter", ref="Glaze", updates={"mood": "good"})
        note = await call("read_note", ref="Glaze")
        assert re.search(
            r'path: notes/Glaze.md\n.*"good".*tags: clay\n---\n.*kiln two\n\n## Log\n\nMore',
            note,
            re.S,
        )

        assert len(await call("search_notes", query="kiln")) == 2
        for narrowed in ({"folder": "reference"}, {"status": "Draft"}, {"type": "reference"}):
            [row] = await call("search_notes", query="kiln", **narrowed)
            assert (row["path"], row.keys()) == (
                "reference/2024.md",
                {"path", "title", "type", "excerpt"},
            )
        assert paths(await call("list_notes", tag="clay")) == ["notes/Glaze.md"]
        assert paths(await call("related_notes", ref="2024")) == ["notes/Glaze.md"]
        links = await call("note_links", ref="2024")
        assert [each["resolved"] for each in links["outgoing"]] == ["notes/Glaze.md", None]
        assert paths((await call("note_links", ref="Glaze"))["backlinks"]) == [links["note"]]
        assert await call("list_tags") == [{"tag": "clay", "count": 1}]
        assert "broken-link" in [each["rule"] for each in await call("vault_health")]
        await call("replace_note_body", ref="2024", body="Fresh")
        assert vault["reference/2024.md"] == "---\nstatus: draft\n---\nFresh\n"
        assert await call("archive_note", ref="2024") == "Archived to archive/reference/2024.md"
        assert re.fullmatch(
            r"Captured to inbox/[\d-]+ Idea.md", await call("capture", text="A bowl", title="Idea")
        )
        assert len(await call("list_notes", type="inbox")) == 1
        assert re.fullmatch(
            r"Logged at \d\d:\d\d in daily/[\d-]+.md", await call("daily_log", text="Fired")
        )
        assert "— Fired" in await call("daily_note")

        await call("create_project", title="Shop", goal="Sell", due="2030-01-01")
        added = await call(
            "add_task", text="Open it", note="Shop", due="2030-02-01", priority="high"
        )
        [project] = await call("list_projects", status="active")
        assert (project["openTasks"], project["nextTasks"][0]["id"][:8] in added) == (1, True)
        assert "Open it" in await call("brain_overview")
        await call("update_task", task="Open it", text="Open up", due=None, priority=None)
        assert "- [ ] Open up\n" in vault["projects/Shop.md"]
        await call("complete_task", task="open up")
        [task] = await call("list_tasks", status="done", project="Shop")
        assert (task["done"], task["note"], task["file"]) == (True, "Shop", "projects/Shop.md")
        await call("set_project_status", ref="Shop", status="paused")
        assert "status: paused" in vault["projects/Shop.md"]


def test_its_commands(command, vault, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_VAULT", "")  # So that what the commands set is taken back.
    command(f"init {vault.root} --name 'My Brain' --force")
    assert json.loads(vault["brain.config.json"])["name"] == "My Brain"
    monkeypatch.chdir(vault.root)

    def theirs(line):
        return command(f"--toolset vault {line}")

    assert (
        theirs("new Ana -t person -f friends --tags a,b -b '- likes -t, tea'")["path"]
        == "friends/Ana.md"
    )
    theirs("append Ana 'Met [[Bo]]' -H Log")
    theirs("edit Ana --old -t --new mint --all")
    theirs("frontmatter Ana status=close type=null")
    assert "likes mint" in theirs("show Ana")["text"]
    assert theirs("links Ana")["outgoing"][0]["name"] == "Bo"
    assert paths(
        theirs("search tea -t note --tag a -f friends -s close -n 5 --lexical")["results"]
    ) == ["friends/Ana.md"]
    assert "Fired" in theirs("daily -d 2030-01-01 -l Fired")["text"]
    theirs("project new Shop -g Sell -a Work -d 2030-01-01")
    added = theirs("task add 'Open up' -n Shop -d 2030-02-01 -p high")
    assert (added["path"], added["priority"]) == ("projects/Shop.md", "high")
    assert theirs("task update 'Open up' --due none --priority normal")["due"] is None
    assert "Open up" in theirs("status")["text"]
    assert "Open up" in theirs(f"context --cwd {vault.root} --format text --max-chars 4000")["text"]
    theirs("task done 'Open up'")
    assert [theirs(f"tasks {each}")["total"] for each in ("", "-a", "--done -p Shop")] == [0, 1, 1]
    theirs("project status Shop paused")
    assert len(theirs("projects -s paused")["projects"]) == 1
    assert theirs("index --status")["notes"] == theirs("index --rebuild")["memories"] == 3
    assert theirs("archive Ana")["path"] == "archive/friends/Ana.md"


def test_its_server(cli, vault, monkeypatch):
    monkeypatch.setenv("BIG_BRAIN_MCP_TOKEN", token := "0123456789abcdef" * 2)
    monkeypatch.setenv("BIG_BRAIN_MCP_PORT", "0")
    line = ["mcp-http", "--vault", vault.root, "--allowed-origins", "https://app.example", "--json"]
    asked = {"name": "capture", "arguments": {"text": "From afar"}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": asked}
    with subprocess.Popen([*cli.command, *line], stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"] + "/mcp"
            statuses = [
                httpx.post(
                    url,
                    json=body,
                    headers={"authorization": f"Bearer {key}", "origin": origin},
                    timeout=60,
                ).status_code
                for key, origin in (
                    ("x", "https://app.example"),
                    (token, "https://other.example"),
                    (token, "https://app.example"),
                )
            ]
        finally:
            server.terminate()
    assert (statuses, len(list(vault.root.glob("inbox/*From afar.md")))) == ([401, 403, 200], 1)
