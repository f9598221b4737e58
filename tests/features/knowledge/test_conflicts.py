import json

import pytest

from openbrain import ConflictError, NotFoundError
from openbrain.core.principal import Principal
from openbrain.features.common.endings import NEAREST
from openbrain.store import judgements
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


def test_an_audit_opens_the_change_alone_and_judges_each_pair_once(brain, conflict):
    assert (conflict.older.ref, conflict.newer.ref, conflict.level) == ("old", "new", "local")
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


def test_several_are_settled_in_one_change_or_not_at_all(brain, conflict):
    brain.capture("The Tarn office opens at 8", valid_from="2024-02-01")
    brain.capture("The Tarn office now opens at 10")
    brain.audit(all_=True)
    ids = [each.id[:8] for each in brain.conflicts_list().conflicts]
    with pytest.raises(NotFoundError):
        brain.conflicts_resolve(f"{ids[0]},ffffffff", "newer")
    assert (brain.conflicts_resolve(",".join(ids), "newer").settled, len(ids)) == (2, 2)
    brain.undo()
    brain.conflicts_resolve(ids[0], "older", more=[{"id": ids[1], "decision": "both_true"}])
    settled = brain.conflicts_list(status="all").conflicts
    assert {e.id[:8]: e.status for e in settled} == {ids[0]: "resolved", ids[1]: "both_true"}


def test_an_assistant_settles_a_conflict_while_it_tidies(brain, conflict):
    (chore,) = [each for each in brain.tidy().conflicts if each.id == conflict.id[:8]]
    assert chore.older == f"2024-01-01: {OLD}"
    brain.tidy_apply(conflicts=[{"id": chore.id, "decision": "newer"}])
    assert texts(brain.search("Halden", mode="keyword")) == [NEW]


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
    brain.jobs_run()
    found = brain.acting_as(project="mine").conflicts_list().conflicts
    assert [(each.older.id, each.newer.id) for each in found] == [(old.id, new.id)]


def test_judging_one_memory_is_bounded(brain, write_rows):
    brain.import_(write_rows(*(f"The Halden API listens on port {n}" for n in range(40))))
    assert brain.audit("#40").judged == NEAREST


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


MEETING = (
    "Weekly sync with Noor and Felix. The new office chairs have arrived. The launch is on 4 "
    "September. Felix wants a quieter room for calls. I need to send Noor the budget by Friday."
)
LAUNCH, MOVED = "The launch is on 4 September.", "The launch has moved to 18 September"


@pytest.mark.parametrize(
    ("older", "newer", "ends"),
    [
        ("Our staging database is on Neon", "Staging DB moved to RDS", True),
        (
            "Invoices go out on the first of the month",
            "Invoices go out on the 15th of the month now",
            True,
        ),
        (OLD, OLD.replace("8080", "1"), True),
        (*STILL_TRUE[:2], False),
        ("Rent is 900 per month", "Rent is 950 per month from March", True),
        ("Tom works at Acme", "Tom now works at Globex", True),
        ("The API listens on port 8080", "The API now listens on port 9443", True),
        ("My GP is Dr. Okafor", "My new GP is Dr. Lin", True),
        ("Ana runs billing", "Ana prefers email", False),
        ("Mia is allergic to peanuts", "Mia is also allergic to sesame", False),
    ],
)
def test_only_a_change_is_named_and_opened(brain, older, newer, ends):
    first = brain.capture(older, created_at="2025-01-10")
    assert [each.id for each in brain.capture(newer).may_end] == ([first.id] if ends else [])
    brain.jobs_run()
    assert brain.conflicts_list().total == int(ends)


def test_the_same_sentence_about_another_subject_is_no_change(brain):
    viewing = "Viewed the flat on {}. Rent is {} per month. It has a garden. The street is quiet."
    brain.capture(viewing.format("Elm Street", 900))
    assert brain.capture(viewing.format("Oak Road", 1100)).may_end == []
    brain.jobs_run()
    assert brain.conflicts_list().total == 0


def test_what_was_noted_twice_ends_twice(brain):
    older = {brain.capture(text).id for text in ("Ana runs billing", "Billing is run by Ana")}
    brain.capture("Ben took over billing from Ana")
    brain.jobs_run()
    assert {each.older.id for each in brain.conflicts_list().conflicts} == older


def test_a_doubtful_pair_keeps_its_chance_for_search(brain):
    brain.capture("Ana runs billing", created_at="2025-01-10")
    newer = brain.capture("Ana prefers email")
    brain.jobs_run()
    with brain.runtime.database.reading() as connection:
        (judged,) = judgements.of_newer(connection, newer.number)
    assert not judged.is_conflict
    assert 0 <= judged.confidence < 0.3


def test_a_change_in_the_middle_of_a_long_note_is_found_and_shown(brain):
    brain.capture("The Halden API listens on port 8080", created_at="2025-01-10")
    sentence = "We moved the Halden API to port 9443."
    brain.capture(MEETING.replace(LAUNCH, sentence))
    brain.jobs_run()
    (found,) = brain.conflicts_list().conflicts
    assert (found.older.text, found.newer.text) == (OLD, sentence)


@pytest.mark.parametrize("way", ["resolve", "supersede", "capture"])
def test_ending_one_claim_of_a_meeting_leaves_the_rest(brain, way):
    meeting = brain.capture(MEETING, created_at="2025-06-16")
    moved = brain.capture(MOVED, supersedes=meeting.id if way == "capture" else None)
    brain.jobs_run()
    if way == "resolve":
        (found,) = brain.conflicts_list().conflicts
        assert found.older.text == LAUNCH
        assert brain.conflicts_resolve(found.id, "newer").status == "resolved"
    elif way == "supersede":
        assert "--whole" in brain.supersede(meeting.id, moved.id).notices[0]
    brain.jobs_run()
    assert brain.conflicts_list().total == 0
    (hit,) = brain.search("chairs", mode="keyword").results
    assert (hit.id, LAUNCH in hit.text) == (meeting.id, False)
    assert LAUNCH not in brain.context().text
    assert [each.id for each in brain.actions().actions] == [meeting.id]
    assert brain.fetch(meeting.id).details["ended_claims"] == {LAUNCH: moved.id}
    assert [each.text for each in brain.actions().actions] == ["Send Noor the budget by Friday"]
    assert texts(brain.search("launch", mode="keyword")) == [MOVED]
    assert texts(brain.search("launch", mode="keyword", as_of="2025-06-17")) == [
        f"Superseded: {LAUNCH}"
    ]
    brain.unlink(moved.id, meeting.id)
    assert MEETING in texts(brain.search("chairs", mode="keyword"))


def test_all_of_a_meeting_can_be_ended_and_a_decision_ends_with_its_reasons(brain):
    meeting, moved = brain.capture(MEETING), brain.capture(MOVED)
    assert brain.supersede(meeting.id, moved.id, whole=True).target.status == "superseded"
    old = brain.decide("We use MySQL for orders.", why="The team knows it. It is cheap to host.")
    brain.capture("We use Postgres for orders now", supersedes=old.id)
    assert brain.fetch(old.id).status == "superseded"


def test_only_the_ended_sentence_is_hidden_and_an_undo_brings_it_back(brain):
    text = "Marketing: Budget is 40k for ads\nBudget is 40k\nLena will order the chairs by Friday"
    meeting, newer = brain.capture(text, kind="meeting"), brain.capture("Budget is 50k")
    brain.supersede(meeting.id, newer.id)
    brain.jobs_run()
    (hit,) = brain.search("chairs", mode="keyword").results
    assert hit.text == text.replace("\nBudget is 40k", "\n[superseded]")
    brain.undo()
    assert "ended_claims" not in brain.fetch(meeting.id).details


def test_a_decision_ends_with_the_to_do_that_follows_from_it(brain):
    old = brain.capture("We use MySQL for billing. TODO: move billing to MySQL", kind="decision")
    brain.capture("We use SQLite for billing", supersedes=old.id)
    assert (brain.fetch(old.id).status, brain.actions().actions) == ("superseded", [])


@pytest.mark.parametrize(
    ("older", "newer", "ended"),
    [
        (
            "Leo is allergic to sesame. His football training is on Mondays at 5pm. "
            "His teacher is Ms Hall. Shoe size is 31.",
            "Football training moved to Saturdays at 10am",
            ["His football training is on Mondays at 5pm."],
        ),
        (
            "Mia is allergic to peanuts. Her swimming lesson is on Mondays.",
            "Mia's swimming lesson moved to Wednesdays",
            ["Her swimming lesson is on Mondays."],
        ),
        (
            "Meeting with the landlord. Rent is 900. The boiler gets serviced in May. "
            "I need to return the shed keys by Friday.",
            "Paying 950 a month from now on",
            ["Rent is 900."],
        ),
        (
            "We decided to go with Stripe for payments. The fee is 2.9 percent. "
            "Support hours are 9 to 5. Olu to sign the contract by Friday.",
            "Support hours are now 8 to 6",
            ["Support hours are 9 to 5."],
        ),
        (
            "Planning call with Lena. The launch is on 4 March. The budget is 20k. "
            "The venue is the Old Mill. Tom to send the deck by Thursday.",
            "Follow-up call with Lena. The launch has moved to 18 March. The budget is now 25k.",
            ["The launch is on 4 March.", "The budget is 20k."],
        ),
    ],
)
def test_superseding_ends_the_sentences_that_changed_and_no_others(brain, older, newer, ended):
    old = brain.capture(older)
    new = brain.capture(newer, supersedes=old.id)
    after = brain.fetch(old.id)
    assert (after.status, after.details["ended_claims"]) == ("active", dict.fromkeys(ended, new.id))


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("We chose MySQL for orders. It is cheap to host.", "We use Postgres for orders now"),
        (MEETING, MEETING.replace("on 4 September", "on 5 September")),
    ],
)
def test_a_note_ends_whole_with_its_point_or_by_a_new_version_and_that_is_said(brain, older, newer):
    old = brain.capture(older)
    (notice,) = brain.capture(newer, supersedes=old.id).notices
    assert "every sentence" in notice
    assert brain.fetch(old.id).status == "superseded"


def test_rewording_an_ended_sentence_says_how_to_end_it_again(brain):
    meeting = brain.capture(MEETING)
    moved = brain.capture(MOVED, supersedes=meeting.id)
    (notice,) = brain.update(meeting.id, text=MEETING.replace("The launch", "Our launch")).notices
    assert f"brain supersede {meeting.id[:8]} {moved.id[:8]}" in notice
    brain.supersede(meeting.id, moved.id)
    assert "4 September" not in brain.search("chairs", mode="keyword").results[0].text


def test_a_doubt_about_one_claim_is_not_cast_on_the_to_dos(brain):
    brain.capture(MEETING)
    brain.capture(MOVED)
    brain.jobs_run()
    assert brain.conflicts_list().total == 1
    (to_do,) = [line for line in brain.context().text.splitlines() if ", handle " in line]
    assert "outdated" not in to_do


CALL = (
    "Call with Lena. {}. Fee is 2000 euros. Catering is by Brot & Co. Parking is behind the hall."
)
WORKSHOP, CONTRACT = "Workshop is on 3 March in Berlin", "Lena will send the contract by Friday"


@pytest.mark.parametrize(
    "sentence",
    [
        *(WORKSHOP + joint + CONTRACT for joint in (", and ", " and ", ", so ", " - ")),
        f"{CONTRACT}, and the workshop is on 3 March in Berlin",
    ],
)
def test_a_to_do_outlives_the_claim_that_shares_its_sentence(brain, sentence):
    call = brain.capture(CALL.format(sentence), created_at="2025-06-02")
    brain.supersede(call.id, brain.capture("Workshop moved to 10 April in Berlin").id)
    (to_do,) = brain.actions().actions
    assert (to_do.text, str(to_do.due)) == (CONTRACT, "2025-06-06")
    for query in ("Lena contract", "contract"):
        (hit, *_) = brain.search(query).results
        assert (hit.id, CONTRACT in hit.text, "3 March" in hit.text) == (call.id, True, False)


@pytest.mark.parametrize("way", ["edit", "supersede"])
def test_a_to_do_that_has_outlived_a_claim_can_still_change(brain, way):
    call = brain.capture(CALL.format(f"{WORKSHOP}, and {CONTRACT}"))
    brain.capture("Workshop moved to 10 April in Berlin", supersedes=call.id)
    later = CONTRACT.replace("Friday", "Monday")
    if way == "edit":
        brain.update(call.id, text=CALL.format(f"{WORKSHOP}, and {later}"))
    else:
        brain.capture(later, supersedes=call.id)
    brain.jobs_run()
    assert texts(brain.actions()) == [later]


def test_a_to_do_outlives_a_short_claim_and_keeps_the_day_of_the_edit_that_added_it(brain):
    call = brain.capture(CALL.format("It went well"), created_at="2025-01-06")
    brain.update(call.id, text=CALL.format(f"{CONTRACT}, and budget is 5k"))
    (before,) = brain.actions().actions
    brain.capture("Budget is now 7k", supersedes=call.id)
    assert [(each.text, each.due) for each in brain.actions().actions] == [(CONTRACT, before.due)]


def test_one_undo_brings_back_a_to_do_whose_clause_has_ended(brain):
    call = brain.capture(CALL.format(f"{WORKSHOP}, and {CONTRACT}"))
    brain.capture(CONTRACT.replace("Friday", "Monday"), supersedes=call.id)
    brain.undo()
    assert texts(brain.actions()) == call.action_items


def test_a_remark_on_a_checkbox_that_has_ended_is_no_to_do(brain):
    sync = brain.capture(
        "Planning sync.\n- [ ] Send the deck to Ana by Friday. She prefers PDF.\n"
        "- [ ] Book the room"
    )
    brain.capture("No need to send the deck to Ana any more.", supersedes=sync.id)
    assert [each.text for each in brain.actions().actions if each.id == sync.id] == [
        "Book the room"
    ]


def test_ending_a_wrapped_item_leaves_the_rest_of_its_list(brain):
    call = brain.capture(
        "Call with Lena.\nAction items:\n- Lena will send the contract to the Berlin office\n"
        "  by Friday\n- the room\n- name badges"
    )
    brain.capture("Lena will send the contract to the Munich office by Monday", supersedes=call.id)
    brain.jobs_run()
    left = [each.text for each in brain.actions().actions if each.id == call.id]
    assert left == ["The room", "Name badges"]


def test_the_newer_side_comes_first_for_a_question_that_names_the_subject(brain):
    viewing = brain.capture(
        "Notes on the Elm Street flat from the viewing. The rent is 900 euros per month. The "
        "landlord is Mr Becker, who lives upstairs. Bins are collected on Tuesday mornings."
    )
    raised = brain.capture("The rent went up to 1050 euros per month.")
    brain.jobs_run()
    assert brain.search("what is the rent for the Elm Street flat").results[0].id == raised.id
    assert brain.search("who is the landlord of the Elm Street flat").results[0].id == viewing.id


def test_a_to_do_that_is_itself_superseded_ends_and_the_reply_says_so(brain):
    meeting = brain.capture(MEETING)
    newer = brain.capture("I need to send Noor the budget by Monday, not Friday")
    assert "has ended with its sentence" in str(brain.supersede(meeting.id, newer.id).notices)
    assert [each.id for each in brain.actions().actions] == [newer.id]


def test_a_conflict_does_not_displace_the_answer_to_another_question(brain):
    meeting, moved = brain.capture(MEETING), brain.capture(MOVED)
    brain.jobs_run()
    assert brain.search("who wants a quieter room").results[0].id == meeting.id
    assert brain.search("when is the launch").results[0].id == moved.id


def test_a_heading_that_two_notes_share_is_no_conflict(brain):
    for heading in ("Action items:", "## Action items"):
        brain.capture(f"Weekly sync with Tom\n{heading}\n- Send the deck\n- Book room")
        brain.capture(f"Retro with Kim\n{heading}\n- Order chairs\n- Renew cert")
    brain.jobs_run()
    assert brain.conflicts_list().total == 0


def test_forgetting_what_ended_a_sentence_says_how_to_bring_that_back(brain):
    meeting, moved = brain.capture(MEETING), brain.capture(MOVED)
    brain.supersede(meeting.id, moved.id)
    assert "brain unlink" in str(brain.forget(moved.id).notices)
    brain.unlink(moved.id, meeting.id)
    assert "ended_claims" not in brain.fetch(meeting.id).details
