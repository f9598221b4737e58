"""Search results on a terminal."""

from openbrain.domain.memory import short_id
from openbrain.doors.cli.cards import card, one_line, plain
from openbrain.doors.cli.layouts.generic import Lines, layout
from openbrain.features.retrieval import search


@layout.register
def _results(reply: search.Results) -> Lines:
    for typed, meant in reply.corrections.items():
        yield plain(f'Also searched for "{meant}", as nothing has "{typed}".', "dim")
    for hit in reply.results:
        notes = [f"superseded by {short_id(newer)}" for newer in hit.superseded_by]
        notes += [
            f"conflicts with {short_id(e.other)} (conflict {short_id(e.id)})" for e in hit.conflicts
        ]
        if hit.signals:
            shares = ", ".join(f"{name} {share:+.2f}" for name, share in hit.signals.items())
            notes.append(f"score {hit.score:.2f}: {shares}")
        yield from card(hit, hit.matched, notes)
    yield from (one_line(e) + plain(f"  via {', '.join(e.via)}", "dim") for e in reply.expanded)
    if not reply.results:
        yield "Nothing found."
