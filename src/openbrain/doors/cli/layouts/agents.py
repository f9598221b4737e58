"""Context packs, rules, activity and candidates on a terminal."""

from rich.text import Text

from openbrain.base.wording import count, shorten
from openbrain.doors.cli.cards import card, minute, one_line, plain, quoted
from openbrain.doors.cli.layouts.generic import Lines, how_to_undo, layout, table
from openbrain.features.agents import grading, pack_budget, repo_facts, rules, sessions
from openbrain.features.memories import activity


@layout.register
def _pack(reply: pack_budget.Pack) -> Lines:
    yield plain(reply.text or "Nothing to tell yet.")


@layout.register
def _session(reply: sessions.Session) -> Lines:
    """An event has more fields than a line has room for."""
    shown = ("id", "type", "text", "author", "at")
    if reply.events:
        yield table(list(shown), [[each[name] for name in shown] for each in reply.events])
    yield from layout.dispatch(object)(reply.model_copy(update={"events": []}))


@layout.register
def _rules(reply: rules.Rules) -> Lines:
    for rule in reply.rules:
        yield from card(rule, whole=True)
        if rule.waiting:
            yield Text(f"  Waiting: brain rules approve {rule.id[:8]}", "yellow")
    if not reply.rules:
        yield "None yet. Add one with brain capture --kind rule."


@layout.register
def _facts(reply: repo_facts.Facts) -> Lines:
    for fact in reply.facts:
        yield one_line(fact) + plain(
            f"  {fact.file}: {fact.source}", "dim" if fact.source == "current" else "yellow"
        )
    if not reply.facts:
        yield "None yet. Add one with brain capture --file PATH."


@layout.register
def _activity(reply: activity.Activity) -> Lines:
    for stint in reply.activity:
        actions = ", ".join(f"{action} {total}" for action, total in stint.actions.items())
        if stint.session:
            session = f"  session {stint.session}"
        elif stint.batch:
            session = f"  batch {stint.batch[:8]}"
        else:
            session = ""
        yield (
            plain(stint.actor, "bold")
            + plain(f"  {actions}")
            + plain(f"  {minute(stint.last_at)}{session}", "dim")
        )
        yield from (Text("  ") + one_line(each) for each in stint.latest)
    if not reply.activity:
        yield "Nothing was written in that time."


def candidate_lines(candidate: grading.Candidate) -> Lines:
    support = (
        f"said {count(candidate.occurrences, 'time')} in {count(candidate.sessions, 'session')}"
    )
    yield from card(candidate, notes=[support], whole=True)
    for turn in candidate.turns:
        line = f"    {'>' if turn.is_cited else ' '} {turn.author}: {shorten(turn.text, 200)}"
        yield plain(line, "" if turn.is_cited else "dim")
    yield from (Text("  May end ") + quoted(each) for each in candidate.may_end)


@layout.register
def _candidates(reply: grading.Candidates) -> Lines:
    for candidate in reply.candidates:
        yield from candidate_lines(candidate)
    yield Text(f"{len(reply.candidates)} of {count(reply.total, 'candidate')}", "dim")


@layout.register
def _graded(reply: grading.Graded) -> Lines:
    yield from (plain(f"{reply.grade} ") + one_line(each) for each in reply.memories)
    yield how_to_undo(reply.change)
