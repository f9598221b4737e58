"""The working set, and the ways across a session's scope that a caller has to ask for."""

import pytest

from openbrain.base.errors import NotAllowedError
from support.helpers import texts

SCOPE = {"agent": "bot", "channel": "support"}


def test_no_search_finds_an_item_and_retention_erases_it(plain, clock, tmp_path):
    plain.session_jot("k", "Mixing the glaze")
    plain.session_jot("k", "Firing the glaze", scope=SCOPE)
    assert [each.text for each in plain.session_scratch("k").items] == ["Mixing the glaze"]
    for scope in ({}, {"scope": SCOPE}):
        assert texts(plain.search("glaze", within="all", **scope)) == []
        assert texts(plain.browse(within="all", **scope)) == []
    assert "glaze" not in plain.context(session="k").text
    clock.advance(minutes=31)
    plain.session_jot("k", "Sweeping")
    outcome = plain.jobs_run("retention").runs[0].outcome
    assert outcome == "erased 0 turns and 0 searches, and 2 items of working sets"
    plain.export(tmp_path / "all.jsonl")
    assert "glaze" not in (tmp_path / "all.jsonl").read_text()
    assert [each.text for each in plain.session_scratch("k").items] == ["Sweeping"]


def test_a_part_of_the_scope_does_only_if_the_caller_says_so(plain):
    plain.session_event("k", "Refund promised", scope=SCOPE)
    for part in (None, {"agent": "bot"}):
        with pytest.raises(NotAllowedError):
            plain.session_get("k", scope=part)
        assert plain.session_get("k", scope=part, partial_scope=True).scope == SCOPE
    with pytest.raises(NotAllowedError):  # Only a write adds to it.
        plain.session_get("k", scope={"desk": "4"}, partial_scope=True)
    assert texts(plain.search("refund", within="all")) == []
    assert texts(plain.session_search("refund")) == ["Refund promised"]


def test_an_importance_that_an_earlier_release_stored_still_counts(plain):
    plain.session_event("k", "No clay", metadata={"importance": "hot"})
    plain.session_event("k", "Clay came")
    assert texts(plain.session_get("k", salience=[4, 5])) == ["No clay"]


def test_a_working_set_and_new_sources_follow_their_lane(plain):
    part = {"scope": {"agent": "bot"}, "partial_scope": True}
    plain.session_start("k", **part)
    plain.session_jot("k", "Mixing the glaze", **part)
    plain.session_event("k", "Refund promised", scope=SCOPE, partial_scope=True)
    assert [each.text for each in plain.session_scratch("k", **part).items] == ["Mixing the glaze"]

    for refs in (["a"], ["b"]):
        wrapped = plain.session_wrap("Done", session="open", metadata={"source_refs": refs})
        assert plain.fetch(wrapped.handoff).metadata == {"source_refs": refs}
