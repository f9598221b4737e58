"""What narrows a search of rodaddy/open-brain narrows ours."""

import pytest

from openbrain import InvalidInputError, NotFoundError
from openbrain.doors.compat.agents import TOOLS

ACME = {"document_id": "d1", "client_id": "acme", "matter_id": "lease"}
BOLT = {"document_id": "d2", "client_id": "bolt", "matter_id": "sale"}


@pytest.fixture
def call(brain):
    return lambda tool, /, **arguments: TOOLS.tools[tool].run(brain, arguments).result


def ids(rows):
    return [each["id"] for each in rows]


def cited(answer):
    return [each["source_ref"]["id"] for each in answer["citations"]]


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_source_scope_and_tier_apply_before_the_limit(brain, call, mode):
    def log(content, *refs):
        return call("log_thought", content=content, source_refs=list(refs))["id"]

    wanted = log("Among other terms, the rent of the shop is 900 euros.", ACME, BOLT)
    for number in range(5):
        log(f"The rent is {number}00 euros.", BOLT | {"document_id": f"other {number}"})
    cold = brain.capture("Long ago, I think, the rent was paid in eggs.", salience=1).id
    asked = {"query": "rent", "search_mode": mode, "limit": 1}
    for narrowed, id in (
        ({"source_scope": {"client_id": "acme"}}, wanted),
        ({"tier": "cold"}, cold),
    ):
        assert ids(call("search_brain", **asked, **narrowed)) == [id]
        assert ids(call("search_all", **asked, **narrowed)["results"]) == [id]
        answer = call("brain_answer", **asked, **narrowed, include_raw=True)
        assert cited(answer) == ids(answer["raw_results"]) == [id]

    half_of_each = {"source_scope": {"client_id": "acme", "matter_id": "sale"}}
    assert call("search_brain", **asked, **half_of_each) == []
    assert cited(call("brain_answer", **asked, **half_of_each)) == []
    entry = {"table": "thoughts", "id": wanted}
    assert call("get_entry", **entry, source_scope={"matter_id": "lease"})["source_refs"] == [ACME]
    with pytest.raises(NotFoundError):
        call("get_entry", **entry, **half_of_each)
    for nothing in ({}, {"client_id": " "}, {"client": "acme"}):
        with pytest.raises(InvalidInputError, match="source_scope"):
            call("search_brain", **asked, source_scope=nothing)


def test_no_successor_or_rival_comes_in_from_outside_the_source_scope(brain, call):
    def capture(text, ref, **more):
        return brain.capture(text, metadata={"source_refs": [ref]}, **more).id

    replaced = capture("The rent is 900 euros.", ACME)
    capture("The rent is now 950 euros.", BOLT, supersedes=replaced)
    own = capture("Our office is in Berlin", ACME)
    capture("Our office is in Munich now", BOLT)
    assert brain.audit().open == 1
    for query in ("What is the rent?", "Where is our office?"):
        asked = {"query": query, "source_scope": {"client_id": "acme"}}
        found = str([call("search_brain", **asked), call("brain_answer", **asked)])
        assert ("950" in found, "Munich" in found) == (False, False)
    assert own in found


def test_a_summary_is_found_unless_its_lane_is_a_conversations(no_models, call):
    for key, scope in (("open", {}), ("own", {"agent": "bilby"}), ("chat", {"channel_id": "c"})):
        call("session_start", session_key=key, **scope)
        done = call("session_wrap", session_key=key, summary=f"Lease {key}", source_refs=[ACME])
        assert ("stays in its lane" in str(done.get("notices"))) == (key == "chat")
    asked = {"query": "lease", "table": "sessions", "source_scope": {"client_id": "acme"}}
    found = call("search_brain", **asked)
    assert {each["content_preview"] for each in found} == {"Lease open", "Lease own"}
    call("session_wrap", session_key="open", summary="Lease of another")
    assert [each["content_preview"] for each in call("search_brain", **asked)] == ["Lease own"]


def test_people_come_warmest_first_or_nearest_first(call):
    for name, warmth, context in (("Ana Lima", 2, "A potter"), ("Bo Lima", 5, "A dentist")):
        call("upsert_person", name=name, warmth=warmth, context=context)
    assert [each["person_name"] for each in call("find_person", query="lima")] == [
        "Bo Lima",
        "Ana Lima",
    ]
    assert [each["person_name"] for each in call("find_person", query="lima", offset=1)] == [
        "Ana Lima"
    ]
    [second] = call("find_person", query="ceramics and clay", mode="semantic", offset=1)
    assert (second["person_name"], 0 < second["distance"] < 1) == ("Bo Lima", True)
