import json

import pytest

from openbrain import ConflictError, NotFoundError
from openbrain.core.principal import Principal
from openbrain.features.common.conflict_judging import PAIRS_PER_MEMORY
from openbrain.models.inference import InferenceModel
from support.helpers import texts

OLD, NEW = "The Halden API listens on port 8080", "Moved the Halden API to port 9443"
STILL_TRUE = [
    "Borage staging keeps backups for 7 days",
    "Borage production keeps backups for 90 days",
    "I ran 5 km today",
    "I ran 8 km today",
    "Ran the Tarn half marathon in May in 1:52",
    "Ran the Tarn half marathon in October in 1:47",
]


@pytest.fixture
def conflict(brain, write_rows):
    rows = [{"text": OLD, "ref": "old", "created_at": "2024-01-01"}, {"text": NEW, "ref": "new"}]
    brain.import_(write_rows(*rows, *STILL_TRUE))
    brain.audit(all_=True)
    (found,) = brain.conflicts_list().conflicts
    return found


def test_our_deberta_graph_matches_the_reference_implementation():
    # Logits from sentence-transformers on torch, in float32.
    reference = {
        (
            "Standup for the Harrowgate team is at 9:30.",
            "Harrowgate standup is at 10:15, in the small room.",
        ): (4.4, -3.44, -1.17),
        (
            "Tern sessions time out after 30 minutes.",
            "Tern locks an account after 5 failed logins.",
        ): (-0.81, -2.9, 3.76),
    }
    for ours, theirs in zip(
        InferenceModel().infer(list(reference)), reference.values(), strict=True
    ):
        assert ours == pytest.approx(theirs, abs=0.5)


def test_an_audit_opens_the_change_alone_and_judges_each_pair_once(brain, conflict):
    assert (conflict.older.ref, conflict.newer.ref, conflict.level) == ("old", "new", "local")
    assert "Halden" in conflict.reason
    assert conflict.confidence > 0.5
    assert brain.audit(all_=True).judged == 0
    assert brain.status().open_conflicts == 1


def test_search_returns_both_sides_marked_with_the_newer_first(brain, conflict):
    reply = brain.search("listens on 8080", mode="keyword")
    assert texts(reply) == [NEW, OLD]
    assert [(hit.conflicts[0].id, hit.conflicts[0].other) for hit in reply.results] == [
        (conflict.id, conflict.older.id),
        (conflict.id, conflict.newer.id),
    ]
    assert texts(brain.search("Halden port", until="2024-06")) == [OLD]


@pytest.mark.parametrize(
    ("decision", "status", "found"),
    [
        ("newer", "resolved", {NEW}),
        ("older", "resolved", {OLD}),
        ("both_true", "both_true", {OLD, NEW}),
        ("ignore", "ignored", {OLD, NEW}),
    ],
)
def test_a_decision_is_remembered_and_can_be_undone(brain, conflict, decision, status, found):
    resolved = brain.conflicts_resolve(conflict.id[:8], decision, note="Checked")
    assert (resolved.status, resolved.note) == (status, "Checked")
    hits = brain.search("Halden", mode="keyword").results
    assert {hit.text for hit in hits} == found
    assert not any(hit.conflicts for hit in hits)
    assert brain.audit(all_=True).open == 0
    with pytest.raises(ConflictError, match="already"):
        brain.conflicts_resolve(conflict.id, "newer")
    brain.undo()
    assert brain.conflicts_list().total == 1


def test_a_conflict_stays_behind_the_wall_and_goes_with_an_edit_or_a_purge(brain, conflict):
    other = brain.acting_as(principal=Principal("other", "other"))
    assert other.conflicts_list().total == 0
    with pytest.raises(NotFoundError):
        other.conflicts_resolve(conflict.id, "newer")
    brain.update("new", text="The Halden API is written in Go")
    assert brain.conflicts_list(status="all").total == 0
    brain.undo()
    assert brain.audit().opened == 1
    brain.purge("old", confirm=True)
    assert brain.conflicts_list(status="all").total == 0


def test_a_capture_names_what_it_may_end_and_is_checked_later(brain):
    old = brain.capture(OLD)
    brain.capture("The cat goes to the vet on Monday")
    assert brain.capture(OLD.replace("8080", "1"), project="elsewhere").may_end[0].id == old.id
    new = brain.capture(NEW, project="mine")
    assert [each.id for each in new.may_end] == [old.id]
    assert brain.conflicts_list().total == 0
    assert brain.jobs_run().followed_up == 4
    found = brain.acting_as(project="mine").conflicts_list().conflicts
    assert [(each.older.id, each.newer.id) for each in found] == [(old.id, new.id)]


def test_judging_one_memory_is_bounded(brain, write_rows):
    brain.import_(write_rows(*(f"The Halden API listens on port {n}" for n in range(40))))
    assert brain.audit("#1").judged == PAIRS_PER_MEMORY


def test_the_llm_judges_within_its_budget_and_never_sees_a_denied_topic(brain, llm, write_rows):
    llm.reply = lambda data: {
        "reason": "Ports differ",
        "contradicts": True,
        "severity": 4,
        "confidence": 0.9,
    }
    private = [
        "Health: Dr Vance says the dose is 5 mg",
        {"text": "Dr Vance says the dose is 9 mg", "tags": "health"},
    ]
    brain.import_(write_rows(*private, *(f"The Halden API listens on port {n}" for n in range(5))))
    done = brain.audit(all_=True)
    assert (done.judged_by_llm, len(llm.requests)) == (4, 4)
    assert done.judged > 4
    assert "calls_per_job" in done.notices[0]
    listed = brain.conflicts_list().model_dump_json()
    assert "Ports differ" in listed
    assert "Vance" not in listed + json.dumps(llm.requests)
    assert (brain.jobs().llm_calls, brain.jobs().llm_tokens) == (4, 40)
