"""Search results on a terminal."""

import shlex

from rich.text import Text

from openbrain.domain.memory import short_id
from openbrain.doors.cli.cards import card, day, one_line, plain
from openbrain.doors.cli.layouts.generic import Lines, layout
from openbrain.features.retrieval import search


@layout.register
def _results(reply: search.Results) -> Lines:
    for typed, meant in reply.corrections.items():
        yield plain(f'Also searched for "{meant}", as nothing has "{typed}".', "dim")
    for page in reply.pages:
        option = f" --project {shlex.quote(page.project)}" if page.project else ""
        yield plain(f"Wiki page: brain wiki get {shlex.quote(page.topic)}{option}", "green")
    for each in reply.episodes:
        yield (
            plain("Session, unreviewed: ", "green")
            + one_line(each)
            + plain(f"  {day(each.created_at)}", "dim")
        )
    weak = [hit for hit in reply.results if hit.weak]
    for hit in reply.results:
        if not hit.weak:
            yield from _card(hit)
    if weak:
        is_all = len(weak) == len(reply.results) and not reply.offset
        yield plain("Nothing matches well. Less likely:" if is_all else "Less likely:", "bold")
    for hit in weak:
        yield from _card(hit) if hit.signals else [_line(hit)]
    yield from (one_line(e) + plain(f"  via {', '.join(e.via)}", "dim") for e in reply.expanded)
    if not reply.results:
        yield "Nothing found."


def _card(hit: search.Hit) -> Lines:
    notes = [f"superseded by {short_id(newer)}" for newer in hit.superseded_by]
    notes += [
        f"conflicts with {short_id(e.other)} (conflict {short_id(e.id)})" for e in hit.conflicts
    ]
    if hit.signals:
        shares = ", ".join(f"{name} {share:+.2f}" for name, share in hit.signals.items())
        notes.append(f"confidence {hit.confidence:.2f}, score {hit.score:.2f}: {shares}")
    yield from card(hit, hit.matched, notes)


def _line(hit: search.Hit) -> Text:
    marks = [hit.status] if hit.status != "active" else ["in conflict"] if hit.conflicts else []
    return Text("  ") + one_line(hit) + plain("  ".join(["", day(hit.created_at), *marks]), "dim")
