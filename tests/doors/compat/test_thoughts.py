"""What a user of dagonet/open-brain relies on."""

import pytest

from openbrain import Brain, InvalidInputError
from openbrain.doors.compat.thoughts import TOOLS
from support.helpers import on_sqlite
from support.real_tools import held_to_real

THOUGHT = {"id", "raw_text", "thought_type", "people", "topics", "action_items", "source"}
THOUGHT |= {"metadata", "project", "salience", "lifecycle_status", "retrieval_count", "created_at"}
PAGE = {"slug", "version", "source_thought_count", "partial", "compiled_at"}
TASK = {"id", "title", "description", "priority", "project", "linked_thought_ids", "metadata"}
TASK |= {"status", "status_history", "created_at", "updated_at", "deleted_at"}


def raw(thoughts):
    return [each["raw_text"] for each in thoughts]


@pytest.mark.anyio
@pytest.mark.slow
async def test_every_tool(home, monkeypatch):
    monkeypatch.setenv("OPEN_BRAIN_DEFAULT_PROJECT", "shop")
    monkeypatch.setenv("WIKI_TOPIC_DENYLIST", "health, salary")
    with Brain.open(home) as brain:
        old = brain.capture(
            "Our kiln glaze recipe uses cobalt.", created_at="2020-01-01", tags="kiln"
        )
        for text in ("Stripe pays Ana Silva for the kiln.", "Stripe and Postgres run the till."):
            brain.capture(text, tags="kiln", people="Ana Silva", entities="Stripe")
        brain.capture("Postgres needs a vacuum.", entities="Postgres", action_items="Vacuum it")

    async with held_to_real("thoughts") as call:
        first = await call(
            "thoughts_capture", text="Free shipping starts at 60 euros.", metadata={"a": 1}
        )
        assert first.keys() == {
            "success",
            "is_duplicate",
            "thought_id",
            "thought_type",
            "people",
            "topics",
        }
        second = await call("thoughts_capture", text="Free shipping now starts at 80 euros.")
        twin = await call("thoughts_capture", text="Our kiln glaze recipe uses cobalt!")
        assert twin["duplicate_candidate"]["thought_id"] == old.id
        assert "thoughts_supersede" in twin["hint"]
        await call("thoughts_delete", id=twin["thought_id"])
        assert (await call("thoughts_delete", id=twin["thought_id"]))["id"] == twin["thought_id"]
        assert "error" in await call("thoughts_capture", text=" ", fails=True)

        [hit] = await call("thoughts_search", query="cobalt recipe", limit=1, topics=["kiln"])
        assert (hit["id"], hit["project"], 0 < hit["similarity"] <= 1) == (old.id, "shop", True)
        assert hit.keys() >= THOUGHT
        [aged] = await call(
            "thoughts_search",
            query="cobalt recipe",
            limit=1,
            topics=["kiln"],
            recency_halflife_days=30,
        )
        assert aged["score"] < hit["score"] - 2
        assert old.text not in raw(await call("thoughts_search", query="cobalt", days=30))
        assert await call("thoughts_search", query="cobalt", project="other") == []
        wider = await call("thoughts_search_expanded", query="who pays Ana Silva", limit=1)
        assert raw(wider["results"]) == ["Stripe pays Ana Silva for the kiln."]
        assert wider["related_via_entities"][0].keys() == {"thought_id", "raw_text", "score"}
        assert [e["metadata"] for e in await call("thoughts_recent", limit=2)] == [{}, {"a": 1}]
        [person] = await call("thoughts_people")
        assert (person["person"], person["count"], len(person)) == ("Ana Silva", 2, 3)
        assert (await call("thoughts_topics", limit=1))[0]["topic"] == "kiln"
        review = await call("thoughts_review")
        assert review["total_thoughts"] == sum(map(len, review["thoughts_by_type"].values())) == 5
        assert [each["items"] for each in review["open_action_items"]] == [["Vacuum it"]]
        status = await call("system_status")
        assert (status["total_thoughts"], status["embedding_dimensions"]) == (6, 384)

        assert (await call("wiki_get", slug="kiln"))["status"] == "not_found"
        for slug, reason in (("health", "denylisted"), ("nothing", "cluster_too_small")):
            assert (await call("wiki_refresh", slug=slug))["reason"] == reason
        planned = await call("wiki_refresh", slug="kiln", dry_run=True)
        assert (planned["status"], old.id in planned["thought_ids"]) == ("would_compile", True)
        assert (await call("wiki_refresh", slug="kiln")).keys() == PAGE | {"status", "page_id"}
        page = await call("wiki_get", slug="kiln", include_sources="full")
        assert (old.text in raw(page["sources"]), page["oldest_source_at"][:3]) == (True, "202")
        assert old.text in [e["snippet"] for e in (await call("wiki_get", slug="kiln"))["sources"]]
        assert [each.keys() for each in (await call("wiki_list"))["pages"]] == [PAGE]
        assert (await call("wiki_list", since="2999-01-01"))["pages"] == []

        assert (await call("contradictions_audit"))["candidates_scanned"] == 6
        found = (await call("contradictions_list", status="open"))["contradictions"][0]
        assert (found["thought_a_id"], found["thought_b_id"]) == (
            first["thought_id"],
            second["thought_id"],
        )
        settle = {"id": found["id"], "decision": "false_positive"}
        assert await call("contradictions_resolve", **settle) == settle | {"status": "resolved"}
        assert (await call("contradictions_resolve", **settle))[
            "previous_status"
        ] == "false_positive"
        assert (await call("contradictions_list"))["contradictions"][0]["resolved_at"]
        await call(
            "thoughts_supersede",
            new_thought_id=second["thought_id"],
            old_thought_id=first["thought_id"],
        )
        assert first["thought_id"] not in str(await call("thoughts_search", query="free shipping"))

        given = {"title": "Buy clay", "description": "Two bags\n\nof it", "priority": 1}
        given |= {"linked_thought_ids": [old.id], "metadata": {"b": 2}}
        task = await call("task_create", **given)
        assert (task.keys(), task | given, task["project"]) == (TASK, task, "shop")
        other = await call("task_create", title="Sweep")
        assert [each["title"] for each in await call("task_list")] == ["Sweep", "Buy clay"]
        await call("task_update", id=task["id"], title="Buy more", status="blocked", note="Shut")
        task = await call("task_get", id=task["id"])
        assert (task["title"], task["description"]) == ("Buy more", given["description"])
        assert [(e["status"], e["note"]) for e in task["status_history"]] == [
            ("open", None),
            ("blocked", "Shut"),
        ]
        assert await call("task_list", status="open") == [other]
        await call("task_update", id=other["id"], status="cancelled")
        assert await call("task_list") == await call("task_list", priority=1) == [task]
        plan = dict.fromkeys(("owner", "goal", "next_step", "done_check"), "x")
        merged = {"metadata_merge": {"plan": plan, "b": None}, "note": "Still shut"}
        echo = await call("task_update", id=task["id"], **merged, echo="compact")
        assert (len(echo), echo["history_len"]) == (5, 3)
        task = await call("task_get", id=task["id"])
        assert (task["metadata"], task["status_history"][-1]["kind"]) == ({"plan": plan}, "note")
        short = await call("task_get", id=task["id"], compact=True, description_chars=3)
        assert (short["description"], short["plan"], short["planned"]) == ("Two…", plan, True)
        [row] = await call("task_list", compact=True)
        assert (row.items() <= short.items(), row["plan_shape"], len(row)) == (True, "object", 8)

        [entity] = await call("entities_search", query="STRI")
        assert (entity["entity_key"], entity["thought_count"]) == ("stripe", 2)
        around = await call("entities_graph", entity="Stripe")
        assert ("ana silva", 2) in [(e["target_key"], e["weight"]) for e in around["neighbors"]]


def test_tasks_are_narrowed_and_sorted_in_its_words(plain, clock):
    def call(tool, **arguments):
        return TOOLS.tools[tool].run(plain, arguments).result

    def titles(**arguments):
        return [each["title"] for each in call("task_list", **arguments)]

    call("task_create", title="Unranked", metadata={"plan": "Just do it"})
    call("task_create", title="Low", priority=5)
    clock.advance(days=10)
    high = call("task_create", title="High", priority=1)["id"]
    call("task_create", title="High too", priority=1)
    call("task_update", id=high, status="blocked")
    assert titles(sort="priority") == ["High too", "High", "Low", "Unranked"]
    assert titles(stale_days=7) == ["Low", "Unranked"]
    assert titles(statuses=["blocked", "done"]) == ["High"]
    [row] = call("task_list", priority_missing=True, compact=True)
    assert (row["title"], row["planned"], row["plan_shape"]) == ("Unranked", False, "text")
    for tool, both in (
        ("task_list", {"status": "open", "statuses": ["done"]}),
        ("task_list", {"priority": 1, "priority_missing": True}),
        ("task_update", {"id": high, "metadata": {}, "metadata_merge": {"a": 1}}),
    ):
        with pytest.raises(InvalidInputError, match="one of the two"):
            call(tool, **both)


def test_families_are_switched_off_in_its_words(home, monkeypatch):
    from openbrain.domain.settings import load_settings
    from openbrain.doors.mcp.tools import offered

    monkeypatch.setenv("OPEN_BRAIN_TOOLS_DISABLED", "wiki,contradictions,tasks,entities")
    settings = load_settings(home).mcp
    assert len(offered("thoughts", settings)) == 10
    assert not {"wiki_get", "conflicts_list", "task_list", "entities"} & {
        *offered("default", settings)
    }


@on_sqlite
def test_its_functions(server):
    def post(name, token, **body):
        headers = {"authorization": f"Bearer {token}"}
        return server.http.post(f"/functions/v1/{name}", json=body, headers=headers)

    admin, blind = server.token(role="admin"), server.token("blind", role="capture-only")
    said = {"text": "We chose Postgres", "source": "cli", "idempotency_key": "k"}
    saved = post("capture-thought", admin, **said).json()
    assert (saved["success"], saved["thought"].keys() >= THOUGHT) == (True, True)
    assert post("capture-thought", blind, **said).json()["is_duplicate"]
    refused = post("capture-thought", admin, text="", source="cli")
    assert (refused.status_code, refused.json()["success"]) == (400, False)
    for job in ("contradictions", "stale-wiki", "archive", "consolidate"):
        done = post("run-nightly-jobs", admin, job=job).json()
        assert (done["job"], done["results"][0]["status"], done["budget_remaining"]) == (
            job,
            "ok",
            50,
        )
    assert post("run-nightly-jobs", admin, job="other").status_code == 400
    assert post("run-nightly-jobs", blind, job="archive").status_code == 403


@pytest.mark.slow
def test_its_commands(command, tmp_path):
    lines = [
        "[2024-03-01] - Free shipping starts at 60 euros.",
        "Free shipping now starts at 80 euros.",
    ]
    (tmp_path / "memories.txt").write_text("\n".join(lines))
    assert command("import memories.txt --dry-run")["dry_run"]
    assert (
        command("import memories.txt --source import-claude --delay 500 --project shop")["imported"]
        == 2
    )
    assert command("browse --until 2025-01-01 --source import-claude")["total"] == 1
    assert command("audit --since 2024-01-01 --candidate-limit=50 --verbose")["opened"] == 1
    assert command("audit --since=now-1h")["checked"] == 1
    found = command("conflicts")["conflicts"][0]["id"]
    assert command(f"audit --resolve {found} --decision resolved --note ok")["status"] == "resolved"
    for number in range(3):
        command(f"'Glaze number {number}' --tag open-brain")
    assert command("wiki refresh --dry-run --all")["would_compile"] == ["open-brain"]
    assert command("wiki refresh --all --top=25")["compiled"] == ["open-brain"]
    assert (
        command("wiki refresh open-brain")["version"] == command("wiki get open-brain")["version"]
    )
    assert command("wiki reject open-brain --reason thin")["rejection"] == "thin"
    assert len(command("wiki list --limit=50")["pages"]) == 1
    assert (command("sync-vault out --dry-run")["changed"], (tmp_path / "out").exists()) == (
        6,
        False,
    )
    assert [command("sync-vault out")["changed"] for _ in range(2)] == [6, 0]
