"""What a user of rodaddy/open-brain relies on."""

import hashlib
import json

import nats
import pytest

from openbrain import Brain
from openbrain.base.errors import NotSignedInError, SettingsError
from openbrain.features.access.authentication import authenticate
from openbrain.features.access.preset_tokens import adopt_presets
from support.helpers import on_sqlite
from support.nats_bus import running
from support.real_tools import held_to_real

SCOPE = {"agent": "bilby", "platform": "discord", "server_id": "s", "channel_id": "c"}
LANE = SCOPE | {"session_key": "k"}
FACT = {
    "repo": "Acme/Shop",
    "collection": "code",
    "path": "src/pay.py",
    "symbol": "charge",
    "fact": "Amounts are in cents.",
    "fact_type": "gotcha",
    "source_commit": "abc1234",
    "source_url": "https://git.example.com/acme/shop/blob/abc1234/src/pay.py",
    "verified_at": "2020-01-01T00:00:00Z",
    "staleness_policy": "refresh_required",
}


def ids(rows):
    return [each["id"] for each in rows]


def contents(section):
    return [each["content"] for each in section["items"]]


async def check_entries(call, old):
    thought = await call("log_thought", content="The kiln is gas", tags=["a"], source_refs=["x"])
    assert thought == {
        "id": thought["id"],
        "namespace": "default",
        "embedded": True,
        "merged": False,
        "source_refs": ["x"],
    }
    assert (await call("log_thought", content="The kiln is gas", tags=["b"]))["merged"]
    assert "X-Namespace" in await call("log_thought", content="x", namespace="other", fails=True)
    row = await call("get_entry", table="thoughts", id=thought["id"])
    assert (row["content"], row["tags"], row["source_refs"]) == ("The kiln is gas", ["a"], ["x"])
    short = await call(
        "get_entry", table="thoughts", id=thought["id"], render="compact", max_chars=8
    )
    assert (short["content_preview"], short["content_truncated"]) == ("The kiln", True)
    await call("get_entry", table="decisions", id=thought["id"], fails=True)
    given = {
        "title": "Sell the kiln",
        "rationale": "Old",
        "alternatives": ["Mend"],
        "context": "May",
    }
    decision = await call("log_decision", **given)
    assert (await call("get_entry", table="decisions", id=decision["id"])).items() >= given.items()

    [hit] = await call("search_brain", query="kiln", table="decisions", search_mode="keyword")
    assert (hit["id"], hit["source_type"], hit["source_ref"]["id"]) == (
        decision["id"],
        "decision",
        hit["id"],
    )
    assert hit.keys() >= {"namespace", "content_preview", "tags", "tier", "fts_rank"}
    assert decision["id"] not in ids(await call("search_brain", query="kiln", table="thoughts"))
    for config, blocks in (("en-GB", 1), ("german", 2)):
        asked = {"query": "kiln", "fts_config": config, "search_mode": "keyword"}
        assert len((await call.client.call_tool("search_brain", asked)).content) == blocks
    assert "qmd" in (await call("search_all", query="kiln", collection="code"))["notices"][0]
    assert ids(await call("search_brain", query="kiln", tier="cold", limit=1)) == [old.id]
    everything = await call("search_all", query="kiln")
    assert (everything["total"], everything["brain_hits"]) == (3, 3)
    assert ids(await call("search_brain", query="kiln", offset=1)) == ids(everything["results"])[1:]
    await call("search_all", query="kiln", sources="qmd", fails=True)
    await call("search_brain", query="kiln", namespace="other", fails=True)
    answer = await call("brain_answer", query="cobalt glaze", limit=1, include_raw=True)
    assert ("cobalt" in answer["answer"], answer["citations"][0]["stale"]) == (True, True)
    assert old.id in answer["uncertainty"][0]
    unknown = await call("brain_answer", query="zebras", search_mode="keyword")
    assert (unknown["answer"], len(unknown["known_gaps"])) == (None, 1)

    person = await call(
        "upsert_person", name="Ana Silva", context="A potter", warmth=4, metadata={"a": 1}
    )
    changed = await call("upsert_person", name="Ana Silva", email="a@example.com", tags=["clay"])
    assert (person["action"], changed) == ("created", person | {"action": "updated"})
    [ana] = await call("find_person", query="silv")
    assert [ana[e] for e in ("warmth", "email", "context", "metadata", "tags")] == [
        4,
        "a@example.com",
        "A potter",
        {"a": 1},
        ["clay"],
    ]
    assert await call("find_person", query="potter") == []
    assert ids(await call("find_person", query="potter", mode="semantic")) == [person["id"]]

    fact = await call("upsert_repo_fact", metadata=FACT | {"fact": "Amounts are in euros."})
    again = await call("upsert_repo_fact", metadata=FACT)
    assert (fact["is_new"], again["is_new"], again["id"]) == (True, False, fact["id"])
    for wrong in ({"verified_at": "2999-01-01"}, {"source_commit": "fff"}, {"fact": "a\n" * 7}):
        await call("upsert_repo_fact", metadata=FACT | wrong, fails=True)
    [listed] = await call("list_repo_facts", repo="Acme/Shop", subject="charge", collection="code")
    assert (listed["metadata"]["fact"], listed["refresh_due"]) == (FACT["fact"], True)
    await call("log_thought", content="Kilns are counted in cents too")
    for query in ("pay.py:charge", "cents"):
        assert ids(await call("search_brain", query=query, table="entities")) == [fact["id"]]
    [name] = await call("search_brain", query="Ana Silva", table="entities", search_mode="keyword")
    assert (name["source_type"], name["content_preview"]) == ("entity", "person: Ana Silva")
    for other in ({"repo": "a/b"}, {"path": "b"}, {"fact_type": "workflow"}):
        assert await call("list_repo_facts", **other) == []

    entry = {"table": "thoughts", "id": thought["id"]}
    assert (await call("promote_shared", **entry))["status"] == "dry_run"
    copy = await call("promote_shared", **entry, dry_run=False, reason="All use it")
    assert (copy["status"], copy["provenance"]["source_id"]) == ("promoted", thought["id"])
    twice = await call("promote_entry", **entry)
    assert (twice["status"], twice["existing_id"]) == ("duplicate", copy["new_id"])
    assert "private" in await call("promote_entry", table="thoughts", id=old.id, fails=True)
    await call("promote_entry", **entry, target_namespace="other", fails=True)
    assert (await call("promote_shared", **entry))["existing_id"] == copy["new_id"]
    for dry_run, status in ((True, "dry_run"), (False, "promoted")):
        done = await call("promote_entry", table="decisions", id=decision["id"], dry_run=dry_run)
        assert (done["status"], done["source_namespace"]) == (status, "default")


async def check_lanes(call):
    said = {"event_type": "blocker", "content": "No clay"}
    await call("append_session_event", **LANE, **said, fails=True)
    first = await call("session_start", session_key="k", agent="bilby", project="p", topic="Pots")
    more = {"importance": "hot", "artifact_path": "a.md", "source": "bot", "metadata": {"n": 1}}
    event = await call("append_session_event", session_key="k", agent="bilby", **said, **more)
    assert (event["lane_id"], event["lane_created"], event["writer_identity"]) == (
        first["lane"]["id"],
        False,
        "owner",
    )
    filled = await call("session_start", **LANE)
    assert (first["is_new"], filled["is_new"]) == (True, False)
    assert (
        filled["lane"].items()
        >= (LANE | {"project": "p", "topic": "Pots", "thread_id": None}).items()
    )
    assert filled["events"][0].items() >= (said | more).items()
    assert (await call("append_session_event", **LANE, **said, **more))["duplicate"]
    await call("append_session_event", **LANE, event_type="fact", content="Clay came")
    for stranger in (LANE | {"channel_id": "d"}, LANE | {"thread_id": "t"}):
        await call("append_session_event", **stranger, **said, fails=True)
        await call("session_wrap", **stranger, summary="x", fails=True)
        await call("session_context", **stranger, fails=True)
    await call("session_start", **LANE | {"agent": "other"}, fails=True)
    for is_repeat in (False, True):
        wrapped = await call("session_wrap", **LANE, summary="Glazed", next_steps=["Fire"])
        assert (wrapped["event_count"], wrapped["duplicate"]) == (2, is_repeat)
    read = await call("session_context", **SCOPE, event_types=["blocker"])
    assert (ids(read["events"]), read["lane"]["status"]) == ([event["event_id"]], "active")
    assert read["lane"]["current_context_md"] == "Glazed\nNext: Fire"
    for importance, texts in (("hot", ["No clay"]), ("warm", ["Clay came"]), ("cold", [])):
        read = await call("session_context", session_key="k", importance=importance)
        assert [each["content"] for each in read["events"]] == texts
    bare = await call("session_context", session_key="k", include_events=False)
    assert (bare["lane"]["topic"], bare["events"], bare["event_count"]) == ("Pots", [], 0)
    assert (await call("session_context", session_key="none"))["lane"] is None
    made = await call("append_session_event", session_key="new", **said, create_if_missing=True)
    assert made["lane_created"]
    for key, is_repeat in (("a", False), ("b", False), ("a", True)):  # As its spool replays them.
        again = said | {"metadata": {"idempotency_key": key}}
        added = await call("append_session_event", session_key="new", **again)
        assert added["duplicate"] == is_repeat
    given = {"kind": "task_state", "content": "Glazing", "confidence": 0.5, "metadata": {"n": 1}}
    given |= {"durable_ref": {"table": "thoughts", "id": "1"}, "trace_id": "t", "source_ref": "s"}
    assert (await call("working_set_append", **LANE, **given))["item"].items() >= given.items()

    turns = [
        {"turn_uuid": f"u{n}", "turn_index": n, "role": "user", "content": text, "session_ref": "s"}
        for n, text in enumerate(("We fire on Fridays", " ", "<command-name>/clear</command-name>"))
    ]
    assert await call("ingest_raw_turn", turns=turns) == {
        "ingested": 1,
        "duplicates": 0,
        "filtered": 2,
        "namespace": "default",
    }
    forked = turns[0] | {"session_ref": "t", "git_branch": "main", "prompt_id": "p"}
    # Its client reads an object only from a reply of one block.
    [block] = (await call.client.call_tool("ingest_raw_turn", {"turns": [forked]})).content
    totals = json.loads(block.text)
    assert (totals["duplicates"], "git_branch, prompt_id" in totals["notices"][0]) == (1, True)


async def check_packs(call):
    pack = await call("agent_context_pack", **LANE, query="teapot", repo="Acme/Shop")
    sections = pack["sections"]
    assert (pack["schema"], pack["scope"].items() >= LANE.items()) == (
        "openbrain.agent_context_pack.v1",
        True,
    )
    assert contents(sections["durable_lane_context"]) == [
        "Glazed\nNext: Fire",
        "Clay came",
        "No clay",
    ]
    assert contents(sections["process_guidance"]) == ["Wear gloves"]
    assert "due" in sections["repo_facts"]["items"][0]["remark"]
    assert sections["profile_guidance"]["empty_reason"] == "no_matches"
    assert sections["repo_facts"]["items"][0]["staleness_disposition"] == "refresh_due"
    assert contents(sections.pop("working_set")) == ["Glazing"]
    assert {*ids(pack["citations"])} == {
        e["citation_id"] for s in sections.values() for e in s["items"]
    }
    page, further = sections["durable_memory"], ids(sections["pointers"]["items"])
    assert (len(page["items"]), 2 <= len(further) <= 10) == (10, True)
    later = await call("agent_context_pack", **LANE, query="teapot", continue_from=page["next"])
    assert ids(later["sections"]["durable_memory"]["items"]) == further
    assert later["sections"]["repo_facts"]["items"] == []
    seen = [{"citation_id": each["citation_id"]} for each in page["items"]]
    reflex = await call("agent_reflex_pointers", **LANE, query="teapot", prior_context=seen)
    assert (ids(reflex["pointers"]["items"]), "Teapot" in str(reflex)) == (further, False)
    # Its client refuses a pointer with more than these, and any other reason or warning.
    assert {len(each) for each in reflex["pointers"]["items"]} == {8}
    assert {(e["kind"], len(e), len(e["source_ref"])) for e in reflex["citations"]} == {
        ("pointer", 3, 4)
    }
    reflex = await call("agent_reflex_pointers", **LANE, query="teapot", budget={"max_tokens": 100})
    reason = reflex["pointers"]["empty_reason"]
    assert (reason, reflex["warnings"]["truncation"]) == (
        "whole_pack_budget",
        [{"source": "pointers", "reason": reason, "max_chars": 0, "starved": True}],
    )

    small = await call("agent_context_pack", **LANE, query="teapot", budget={"max_tokens": 900})
    assert sum(len(json.dumps(e)) for s in small["sections"].values() for e in s["items"]) <= 2400
    assert contents(small["sections"]["process_guidance"]) == ["Wear gloves"]
    assert {"source": "durable_memory", "reason": "budget", "starved": False} in small["warnings"][
        "truncation"
    ]
    wanted = ["recovery", "durable_lane_context", "candidate_memory"]
    denied = await call("agent_context_pack", **LANE, thread_id="t", requested_sections=wanted)
    assert (denied["citations"], len(denied["warnings"]["scope_denials"])) == ([], 1)
    assert denied["sections_receipt"]["requested_not_served"] == ["recovery"]
    await call("agent_context_pack", **LANE, colour="red", fails=True)


@pytest.mark.anyio
async def test_every_tool(home):
    with Brain.open(home) as brain:
        old = brain.capture(
            "The kiln takes a cobalt glaze.", created_at="2020-01-01", salience=1, tags="private"
        )
        brain.capture("Wear gloves", kind="rule")
        for number in range(12):
            brain.capture(f"Teapot number {number}")
    async with held_to_real("agents") as call:
        await check_entries(call, old)
        await check_lanes(call)
        await check_packs(call)
        contract = await call("get_contract")
    stated = contract.pop("schema_hash")
    del contract["generated_at"], contract["realtime_transport"]
    compact = json.dumps(contract, sort_keys=True, separators=(",", ":"))
    assert stated == hashlib.sha256(compact.encode()).hexdigest()
    assert "thread_id" in contract["tool_contracts"]["session_wrap"]["input_schema"]["properties"]


def secret(name):
    return f"{name}-0123456789abcdef"


@on_sqlite
def test_its_routes_and_roles(server, monkeypatch):
    for role in ("admin", "ob_admin", "promoter", "agent", "readonly", "discord"):
        monkeypatch.setenv(f"AUTH_TOKEN_{role.upper()}", secret(role))
    monkeypatch.setenv("AUTH_TOKEN_USER_BILBY", f"agent:{secret('bilby')}")
    adopt_presets(server.brain.runtime)

    def ask(who, path, status=200, acting_as="", **body):
        headers = {"authorization": f"Bearer {secret(who)}", "x-namespace": acting_as}
        method = "POST" if body else "GET"
        reply = server.http.request(method, f"/api/v1/{path}", json=body or None, headers=headers)
        assert reply.status_code == status, reply.text
        return reply.json()

    saved = ask("bilby", "thoughts", 201, content="The kiln is gas", tags=["share-candidate"])
    assert saved["namespace"] == "bilby"
    assert ask("discord", "thoughts", 201, content="A kiln joke")["namespace"] == "discord"
    ask("discord", "search?q=kiln", 403)
    ask("readonly", "thoughts", 403, content="x")
    ask("agent", "thoughts", 403, content="x", namespace="bilby")
    ask("agent", "search?q=kiln", 403, acting_as="bilby")
    ask("agent", "search?q=kiln&namespace=bilby", 403)
    ask("agent", f"entries/thoughts/{saved['id']}", 404)
    assert ask("agent", "search?q=kiln")["count"] == 0
    assert ask("ob_admin", "search?q=kiln&namespace=all")["count"] == 2
    assert ids(ask("admin", "search?q=kiln", acting_as="bilby")["results"]) == [saved["id"]]
    assert ids(ask("bilby", "search", query="kiln")["results"]) == [saved["id"]]  # Our own.

    assert ids(ask("promoter", "scan/bilby")["candidates"]) == [saved["id"]]
    ask("bilby", "promote", 403, table="thoughts", id=saved["id"])
    copy = ask("promoter", "promote", table="thoughts", id=saved["id"])["new_id"]
    assert ids(ask("bilby", "search?q=kiln&namespace=shared-kb&limit=1")["results"]) == [copy]
    assert ask("readonly", f"entries/thoughts/{copy}")["promoted_from"]["namespace"] == "bilby"
    ask("promoter", "demote", table="thoughts", id=copy)
    ask("readonly", f"entries/thoughts/{copy}", 404)

    decision = ask("admin", "decisions", 201, "bilby", title="Sell it", rationale="Old")
    assert ask("bilby", f"entries/decisions/{decision['id']}")["rationale"] == "Old"
    assert ask("bilby", "persons", 201, name="Ana")["action"] == "created"
    session = ask(
        "bilby", "sessions", 201, summary="Fired", project="p", blockers=["Gas"], tags=["t"]
    )
    row = ask("bilby", f"entries/sessions/{session['id']}")
    assert (row["summary"], row["project"], row["tags"]) == ("Fired\nBlocked by: Gas", "p", ["t"])
    assert [e["namespace"] for e in ask("bilby", "namespaces")["namespaces"]] == ["bilby", "shared"]
    assert ask("admin", "operator/doctor")["errors"] == 0
    ask("bilby", "operator/doctor", 403)


def test_a_token_ends_when_no_command_has_its_variable(no_models, brain, monkeypatch):
    def start(command):
        adopt_presets(brain.runtime, command)
        try:
            return authenticate(brain.runtime, secret("agent"), "token")
        except NotSignedInError:
            return None

    monkeypatch.setenv("AUTH_TOKEN_AGENT", secret("agent"))
    assert start("serve")
    assert start("nats")
    monkeypatch.delenv("AUTH_TOKEN_AGENT")
    assert start("nats")
    assert not start("serve")
    monkeypatch.setenv("AUTH_TOKEN_AGENT", secret("agent"))
    brain.token_revoke(start("serve").id)
    assert not start("serve")
    for value, cause in (
        ("agent:short", "short"),
        (secret("x"), "ROLE:TOKEN"),
        (f"admin:{secret('agent')}", "same"),
    ):
        monkeypatch.setenv("AUTH_TOKEN_USER_ANA", value)
        with pytest.raises(SettingsError, match=cause):
            start("serve")


@pytest.mark.anyio
async def test_its_envelope(bus_url, cli, home, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_NATS_ENV", "Prod")
    monkeypatch.setenv("AUTH_TOKEN_USER_DEFAULT", f"agent:{secret('bilby')}")
    with Brain.open(home) as brain:
        brain.session_event("k", "No clay", scope=SCOPE)
    with running(*cli.command, "nats") as responder:
        assert "prod.ob.memory.context_pack" in responder.stdout.readline()
        bus = await nats.connect(bus_url)

        async def ask(who, kind="context_pack_request", **more):
            payload = {"operation": "agent_context_pack", "identity": LANE, "body": {}} | more
            request = {"id": "r1", "from": "bilby", "kind": kind, "version": 1, "payload": payload}
            headers = who and {"Authorization": f"Bearer {secret(who)}"}
            sent = json.dumps(request).encode()
            reply = json.loads(
                (await bus.request("prod.ob.memory.context_pack", sent, 30, headers=headers)).data
            )
            assert (reply["kind"], reply["correlation_id"]) == ("context_pack_response", "r1")
            return reply["payload"]

        answer = await ask("bilby")
        assert (answer["status"], answer["namespace_source"]) == ("ok", "token")
        assert contents(answer["body"]["sections"]["durable_lane_context"]) == ["No clay"]
        for refused in (await ask(None), await ask("wrong"), await ask("bilby", namespace="other")):
            assert (refused["status"], refused["namespace_source"]) == ("error", "rejected")
        for wrong in ({"kind": "other"}, {"body": {"colour": "red"}}):
            assert (await ask("bilby", **wrong))["error"]["code"] == "bad_request"
        await bus.close()
