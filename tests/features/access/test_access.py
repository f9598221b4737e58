"""Roles, the wall between namespaces, sharing and the audit trail, through a real server."""

import json
import re
from typing import get_args

import pytest

from openbrain import (
    Brain,
    ConflictError,
    InvalidInputError,
    NotAllowedError,
    NotSignedInError,
    TooManyError,
)
from openbrain.core.operation import REQUIRED
from openbrain.core.principal import RIGHTS, Principal, Right, Role
from openbrain.core.schemas import input_schema
from openbrain.features.access.authentication import check_password
from openbrain.features.catalogue import OPERATIONS
from support.helpers import on_sqlite, texts
from support.live_server import LiveServer

# They are about the server and not about a namespace, and only an admin gets an answer.
OF_THE_SERVER = ("token_", "user_", "trail", "reindex", "jobs_run", "backup")


def fill(brain):
    """A namespace with one of everything, and the handles that a stranger might try."""
    words = {"tags": "zeppelin", "people": "Zeppelin", "project": "zeppelin", "session": "s"}
    old = brain.capture("The zeppelin office is in Berlin", ref="z", title="Plan", **words)
    for number in range(3):
        brain.capture(f"Zeppelin fact {number}. Need to call Acme Inc.", **words)
    brain.wiki_refresh("zeppelin")
    brain.session_wrap("Zeppelin", session="s")
    brain.project_create("Plans", goal="Zeppelin")
    brain.capture("Zeppelin rule", kind="rule")
    brain.record(
        turns=[{"role": "user", "text": "We decided to buy a zeppelin", "key": "1"}], session="s"
    )
    brain.distil()
    brain.kinds_define("zeppelin")
    brain.search("zeppelin"), brain.search_history()
    task, candidate = brain.task_create("Zeppelin"), brain.candidates().candidates[0]
    return [old.id, "z", "Plan", "s", "zeppelin", old.change, task.id, candidate.id]


def attempts(operation, handles):
    """Each text argument in turn gets each handle. A new operation is covered by its schema."""
    schemas = input_schema(operation.input).get("properties", {})

    def value(name, handle):
        schema = schemas[name]
        if schema["type"] == "array":
            return [] if schema["items"].get("type") == "object" else [handle]
        return (
            schema["enum"][0]
            if "enum" in schema
            else {"integer": 1, "object": {}}.get(schema["type"], handle)
        )

    needed = [each.name for each in operation.parameters if each.default is REQUIRED]
    others = [
        name
        for name, schema in schemas.items()
        if name not in needed
        and re.search(
            r"\bids?\b|\bsession\b|\bchange\b|\bnote\b|\bcandidates\b|\btag\b",
            schema.get("description", ""),
        )
    ]
    extra = {"text": "x"} if "text" in schemas and "text" not in needed else {}
    extra |= {name: True for name in ("all_projects", "confirm") if name in schemas}
    extra |= {"verdict": "promote"} if "verdict" in schemas else {}
    if not needed:
        yield extra
    for handle in handles if needed else ():
        yield extra | {name: value(name, handle) for name in needed}
    for name in others:
        for handle in handles[:1] + handles[3:]:
            yield (
                extra | {each: value(each, "own") for each in needed} | {name: value(name, handle)}
            )


def blurred(response):
    """Ids and numbers are handed out across namespaces; the clock moves with every call."""
    text = re.sub(
        r"\b[0-9a-f]{8}(-[0-9a-f]{0,4}){0,4}[0-9a-f]{0,8}\b|\b[0-9a-f]{32}\b", "_", response.text
    )
    return response.status_code, re.sub(
        r'"(number|next|tokens)\\?": ?\d+|\d{4}-\d\d-\d\d[T ][\d:.]+Z?|"location":"[^"]*"',
        "_",
        text,
    )


@on_sqlite
@pytest.mark.parametrize("role", get_args(Role))
@pytest.mark.slow
def test_no_operation_tells_any_role_anything_of_another_namespace(server, role, tmp_path, clock):
    """Every reply must be the one that a server without the other namespace gives."""
    victim = server.brain.acting_as(principal=Principal("victim", "victim"))
    handles = fill(victim)
    victim.export(before := tmp_path / "before.jsonl")
    compared = succeeded = 0
    with LiveServer(tmp_path / "empty", clock) as empty:
        for each in (server, empty):
            each.configure("[server]\nrate = 1000000")
        tokens = [each.token(role=role, namespace="own", person=True) for each in (server, empty)]
        for name, operation in OPERATIONS.items():
            allowed = not operation.local_only and (
                operation.right in RIGHTS[role] or operation.right is Right.NONE
            )
            if name.startswith(OF_THE_SERVER) and role == "admin":
                continue
            for arguments in attempts(operation, handles) if allowed else [{}]:
                one, other = (
                    e.post(token, name, **arguments)
                    for e, token in zip((server, empty), tokens, strict=True)
                )
                if name == "doctor":
                    assert "eppelin" not in one.text
                elif name != "get_contract":
                    assert blurred(one) == blurred(other), (name, arguments)
                assert one.status_code < 500
                assert allowed or one.status_code in (403, 404)
                compared, succeeded = compared + 1, succeeded + one.is_success
    assert compared >= len(OPERATIONS) - 10
    assert succeeded > (50 if Right.READ in RIGHTS[role] else 1)
    victim.export(after := tmp_path / "after.jsonl")
    assert after.read_text() == before.read_text()


def test_nothing_that_a_remote_caller_sends_is_a_path():
    for operation in OPERATIONS.values():
        names_a_path = any("Path" in repr(each.annotation) for each in operation.parameters)
        assert operation.local_only or not names_a_path, operation.name


def test_tokens_are_hashed_and_can_expire_or_be_revoked(server, clock):
    lasting, brief = server.token("a"), server.token("b", expires="in 2 days")
    assert [server.post(each, "status").status_code for each in (lasting, brief, "obr_x")] == [
        200,
        200,
        401,
    ]
    clock.advance(days=3)
    server.brain.token_revoke("a")
    assert [server.post(each, "status").status_code for each in (lasting, brief)] == [401, 401]
    assert [each.state for each in server.brain.token_list().tokens] == ["revoked", "expired"]
    assert not any(lasting.encode() in file.read_bytes() for file in server.home.glob("brain.db*"))


def test_sharing_needs_a_promoter_and_keeps_provenance(server, tmp_path):
    def connect(name, role, **more):
        return Brain.connect(server.url, server.token(name, role=role, namespace=name, **more))

    with (
        connect("ana", "agent") as ana,
        connect("lead", "promoter", also_reads="ana") as lead,
        connect("bo", "readonly") as bo,
    ):
        note = ana.capture("Deploys happen on Tuesday")
        with pytest.raises(NotAllowedError):
            ana.share(note.id)
        with pytest.raises(InvalidInputError, match="tagged private"):
            lead.share(ana.capture("My salary", tags="private/pay").id)
        lead.capture("Not what an undo after sharing means")
        copy = lead.share(note.id, reason="Everyone asks")
        with pytest.raises(ConflictError, match="unshare"):
            lead.undo()
        assert bo.fetch(copy.id).details["shared_from"] | {"id": 0} == {
            "namespace": "ana",
            "id": 0,
            "version": 1,
            "by": "lead",
            "reason": "Everyone asks",
        }
        with pytest.raises(NotAllowedError):
            ana.forget(copy.id)
        ana.update(note.id, text="Deploys happen on Wednesday")
        newer = lead.share(note.id)
        assert texts(bo.search("deploys")) == [newer.text]
        lead.unshare(newer.id)
        assert bo.search("deploys").results == []
    with pytest.raises(InvalidInputError, match="by promotion only"):
        server.token("sneak", namespace="shared")


@on_sqlite
def test_sources_are_tagged_and_only_an_admin_changes_namespace(server):
    server.configure("project = 'servers-own'\n[server.devices]\n'127.0.0.1' = 'desk'")
    plain, tagged = server.token("a"), server.token("b", source="phone", role="admin")
    saved = [server.post(token, "capture", text=token[-6:]).json() for token in (plain, tagged)]
    assert [(each["source"], each["project"]) for each in saved] == [
        ("desk", None),
        ("phone", None),
    ]
    elsewhere = [
        server.post(token, "whoami", {"x-brain-namespace": "x"}) for token in (plain, tagged)
    ]
    assert (elsewhere[0].status_code, elsewhere[1].json()["namespace"]) == (403, "x")


def test_the_trail_has_every_write_and_no_text(server):
    writer, reader = server.token("w"), server.token("r", role="readonly")
    saved = server.post(writer, "capture", {"x-brain-agent": "codex"}, text="Zeppelin").json()
    server.post(reader, "forget", id=saved["id"])
    server.post(reader, "search", query="zeppelin")
    trail = server.brain.trail()
    assert [(e.actor, e.operation, e.outcome, e.targets) for e in trail.trail[:2]] == [
        ("r", "forget", "not_allowed", []),
        ("w/codex", "capture", "ok", [saved["id"]]),
    ]
    assert not re.search("eppelin|obr_", json.dumps(trail.model_dump(mode="json")))


def test_the_trail_has_a_refused_share(server):
    token = server.token("lead", role="promoter", namespace="own")
    saved = server.post(token, "capture", text="My salary", tags=["private"]).json()
    assert server.post(token, "share", id=saved["id"]).status_code == 400
    newest = server.brain.trail(everywhere=True).trail[0]
    assert (newest.actor, newest.operation, newest.outcome) == ("lead", "share", "invalid_input")


@on_sqlite
@pytest.mark.slow
def test_passwords_are_throttled_and_a_reset_ends_the_users_tokens(server, clock, cli):
    brain, runtime = server.brain, server.brain.runtime
    brain.user_create("Ana", email="Ana@Example.com")
    brain.user_password("ana", password="correct horse")
    token = server.token(user="ana")
    assert server.post(token, "whoami").json()["namespace"] == "ana"
    assert check_password(runtime, "ANA@example.com", "correct horse").name == "ana"
    for name in ("ana", "nobody"):
        for _ in range(5):
            with pytest.raises(NotSignedInError, match="name or the password"):
                check_password(runtime, name, "wrong")
        with pytest.raises(TooManyError):
            check_password(runtime, name, "correct horse")
    clock.advance(minutes=1)
    assert (
        server.post(token, "user_password", name="ana", password="another long one").status_code
        == 401
    )
    clock.advance(minutes=1)
    assert server.post(
        token, "user_password", name="ana", password="another long one", current="correct horse"
    ).is_success
    assert server.post(token, "whoami").status_code == 401

    cli("user", "create", "bo")
    assert cli("user", "password", "bo", stdin=b"from standard input\n")["has_password"]
