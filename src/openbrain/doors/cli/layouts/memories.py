"""Memories, their changes, imports and evaluations on a terminal."""

from rich.text import Text

from openbrain.base.wording import count, shorten
from openbrain.domain.memory import short_id
from openbrain.doors.cli.cards import card, heading, identifier, minute, one_line, plain, quoted
from openbrain.doors.cli.layouts.generic import Lines, cell, how_to_undo, label_of, layout, table
from openbrain.features.admin import evaluation
from openbrain.features.common.views import Changed
from openbrain.features.memories import capture, history, links, purge, reading, undo
from openbrain.features.retrieval import past_searches, related
from openbrain.features.transfer import row_import, source_folders


@layout.register
def _captured(reply: capture.Captured) -> Lines:
    verb = Text("Already saved ", "yellow") if reply.duplicate else Text("Saved ", "green")
    yield verb + heading(reply)
    twin = reply.near_duplicate
    yield from (plain(f"To do: {item}") for item in reply.action_items)
    if twin:
        yield Text("Much like ") + one_line(twin)
    yield from (Text("May end ") + quoted(e) for e in reply.may_end if not twin or e.id != twin.id)
    if older := twin or next(iter(reply.may_end), None):
        yield Text(
            f"If it replaces that: brain supersede {short_id(older.id)} {short_id(reply.id)}", "dim"
        )


@layout.register
def _changed(reply: Changed) -> Lines:
    yield from card(reply)
    yield how_to_undo(reply.change)


@layout.register
def _linked(reply: links.Linked) -> Lines:
    yield one_line(reply.source)
    yield plain(f"  no longer {reply.type}" if reply.removed else f"  {reply.type}", "bold")
    yield one_line(reply.target)
    yield how_to_undo(reply.change)


@layout.register
def _listing(reply: reading.Listing) -> Lines:
    for memory in reply.memories:
        yield from card(memory)
    yield Text(f"{len(reply.memories)} of {count(reply.total, 'memory')}", "dim")


@layout.register
def _related(reply: related.Related) -> Lines:
    for memory in reply.related:
        yield from card(memory, notes=["; ".join(memory.reasons)])
    if not reply.related:
        yield "Nothing is related."


@layout.register
def _fetched(reply: reading.Fetched) -> Lines:
    yield from (heading(reply), "", plain(reply.text), "")
    names = ("id", "number", "title", "version", "updated_at", "people", "salience", "source")
    more = ("session", "details", "metadata", "uses")
    yield table([], [(label_of(name), reply[name]) for name in (*names, *more) if reply[name]])
    for link in reply.links:
        yield plain(f"{link.type} {'→' if link.direction == 'to' else '←'} ", "bold") + one_line(
            link
        )
    for turn in reply.turns:
        is_it = turn.id == reply.id
        said = plain(f" {turn.author}: ", "bold") + plain(turn.text, "" if is_it else "dim")
        yield Text("> " if is_it else "  ") + identifier(turn.id) + said
    if reply.turns and reply.next_offset:
        yield Text(
            f"More turns: brain fetch {short_id(reply.id)} --offset {reply.next_offset}", "dim"
        )


@layout.register
def _history(reply: history.History) -> Lines:
    for entry in reply.history:
        origin = [f"{minute(entry.at)} by {entry.actor}", f"change {short_id(entry.change)}"]
        origin += [f"session {entry.session}"] if entry.session else []
        origin += [f"batch {short_id(entry.batch)}"] if entry.batch else []
        what = plain(f" v{entry.version} {entry.action}  ", "bold")
        yield identifier(entry.id) + what + plain("  ".join(origin), "dim")
        for name, value in entry.after.items():
            line, length = Text(f"  {name}: "), 3000 if name == "text" and entry.before else 100
            if name in entry.before:
                line += plain(shorten(cell(entry.before[name]), length) or "none", "red") + " → "
            yield line + plain(shorten(cell(value), length) or "none", "green")
    if not reply.history:
        yield "No changes yet."


@layout.register
def _undone(reply: undo.Undone) -> Lines:
    yield plain(f"Undid {', '.join(reply.actions)} on {count(reply.undone, 'memory')}.")
    for memory in reply.memories:
        yield Text("  ") + one_line(memory) + Text(f" ({memory.status})", "dim")
    if reply.change:
        yield Text(f"To redo: brain undo --change {short_id(reply.change)}", "dim")


@layout.register
def _purged(reply: purge.Purged) -> Lines:
    if reply.purged:
        yield f"Erased {count(reply.purged, 'memory')}. A purge cannot reach:"
        yield from (f"  {place}" for place in reply.out_of_reach)
        return
    yield f"This would erase {count(reply.matched, 'memory')}{':' if reply.matched else '.'}"
    yield from (Text("  ") + one_line(memory) for memory in reply.preview)
    if reply.matched > len(reply.preview):
        yield f"  and {reply.matched - len(reply.preview):,} more"


@layout.register
def _imported(reply: row_import.Imported) -> Lines:
    for error in reply.errors:
        where = "" if reply.format == "documents" else f"line {error.line}: "  # It names its file.
        yield plain(where + error.message, "red")
    verb = "Would import" if reply.dry_run else "Imported"
    yield f"{verb} {reply.imported:,}, skipped {reply.skipped:,}, failed {reply.failed:,}."
    if reply.batch:
        yield Text(f"To take it back: brain undo --batch {short_id(reply.batch)}", "dim")


@layout.register
def _sources(reply: source_folders.Sources) -> Lines:
    for each in reply.sources:
        place = "the vault" if each.is_vault else each.project and f"in {each.project}"
        facts = filter(None, (count(each.documents, "document"), place))
        yield plain(each.folder, "bold") + plain(f"  {', '.join(facts)}", "dim")
        yield from (plain(f"  {problem}", "red") for problem in each.problems)


@layout.register
def _evaluation(reply: evaluation.Evaluation) -> Lines:
    named = [
        *((each.name, each) for each in reply.sets if len(reply.sets) > 1),
        *((f"category {each.name}", each) for each in reply.categories),
        ("all", reply),
        *((each.name, each) for each in reply.ablations),
    ]
    metrics = {"recall": "recall@10", "mrr": "MRR@10", "ndcg": "nDCG@10", "first_hit": "first hit"}
    rows = [
        (
            name,
            each.queries,
            *(f"{each[metric]:.3f}" if each.queries else "" for metric in metrics),
            f"{each.left_empty} of {each.unanswerable}" if each.unanswerable else "",
        )
        for name, each in named
    ]
    last_header = "rightly empty" if reply.unanswerable else ""
    yield table(["", "queries", *metrics.values(), last_header], rows)
    for each in reply.packs:
        yield (
            f"Packs of {each.budget:,} tokens hold {each.evidence:.1%} of the evidence. Stale "
            f"without a warning: {each.stale} of {each.could_be_stale}. "
            f"Leaks: {each.leaks}. The largest took {each.largest:,} tokens."
        )


@layout.register
def _searches(reply: past_searches.SearchHistory) -> Lines:
    rows = [(each.at, each.source, len(each.results), each.query) for each in reply.searches]
    yield table(["at", "from", "results", "query"], rows) if rows else "No searches yet."
