"""Distilling raw turns into candidates for memory.

Extraction finds statements. The light stage counts those that were said before in the same words.
REM merges those said in other words, and drops what is known or was rejected. The deep stage
promotes what a rule in the settings allows; the rest waits for a person.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from openbrain.base.folding import fold
from openbrain.base.wording import count
from openbrain.core.catching_up import catch_up
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.replay import replay
from openbrain.core.reply import Reply
from openbrain.core.routines import routine
from openbrain.core.secrets import Masked, Secrets
from openbrain.core.writer import Writer, writing
from openbrain.domain.memory import CITES, Link, Memory, digest, new_id
from openbrain.domain.selection import Selection
from openbrain.features.agents.candidates import (
    evidence_of,
    with_evidence,
    without_forgotten_turns,
)
from openbrain.features.agents.episodes import build_episodes
from openbrain.features.agents.extraction import Extracted, extract
from openbrain.features.agents.promoting import promote_by_rule
from openbrain.features.common.neighbours import alike
from openbrain.language.restating import restates
from openbrain.store import distilled, erasure, links, memories
from openbrain.store.database import Connection

_BATCH = 200
_MOST_CITED = 20
_NEIGHBOURS = 5


class Distilled(Reply):
    turns: int
    candidates: int  # New ones.
    repeated: int  # Light.
    merged: int  # REM.
    known: int  # Kept already, or rejected.
    promoted: int  # Deep.
    waiting: int


@operation(Right.WRITE, family=Family.ADMIN, help_group=HelpGroup.ASSISTANTS)
def distil(context: Context) -> Distilled:
    """Find candidates for memory in the turns that are new, and promote those that a rule
    allows."""
    replay(context.runtime, None)
    build_episodes(context)
    tally: Counter[str] = Counter()
    while read := _distil_batch(context, tally):
        tally["turns"] += read
        still_expected = _BATCH if read == _BATCH else 0
        context.caller.progress("Distilling", tally["turns"], tally["turns"] + still_expected)
    tally["promoted"] = promote_by_rule(context)
    if tally["promoted"]:
        catch_up(context)
    with context.reading() as connection:
        tally["waiting"] = links.count_citing(connection, _waiting(context))
    return Distilled.model_validate({n: tally[n] for n in Distilled.model_fields if n != "notices"})


@routine("distil", timedelta(hours=1))
def _distil_on_schedule(context: Context) -> str:
    done = distil.function(context)
    return f"found {count(done.candidates, 'candidate')}, promoted {done.promoted}"


def _waiting(context: Context) -> Selection:
    return Selection(namespaces=(context.namespace,), standings=("candidate",))


def _distil_batch(context: Context, tally: Counter[str]) -> int:
    """Distil the next turns, and return how many."""
    sessions = defaultdict(list)
    with context.reading() as connection:
        start = distilled.mark(connection, context.namespace)
        turns = memories.following(connection, distilled.readable(context.namespace), start, _BATCH)
        for turn in turns:
            sessions[turn.project, turn.session].append(turn)
        openings = [(memories.around(connection, own[0], 1)[0], own) for own in sessions.values()]
    if not turns:
        return 0
    found = [
        each
        for earlier, own in openings
        for each in extract(context, own, None if earlier == own[0] else earlier)
    ]
    statements = Statements(context, found)
    with writing(context, "distil", embed=False) as writer:
        if distilled.mark(writer.connection, context.namespace) == start:  # Or another was quicker.
            distilled.advance(writer.connection, context.namespace, turns[-1].number)
            tally.update(statements.store(writer, as_one_change=False))
    return len(turns)


class Statements:
    """Statements on their way to be candidates.

    What each restates is searched for beforehand, so that other writers need not wait for that.
    """

    def __init__(self, context: Context, found: Sequence[Extracted]) -> None:
        self._context, secrets = context, Secrets(context)
        drafts = [secrets.mask(_candidate(context, each)) for each in found]
        with context.reading() as connection:
            self._drafts = [(each, _restated(context, connection, each)) for each in drafts]
        secrets.report()

    def store(self, writer: Writer, *, as_one_change: bool) -> Counter[str]:
        """Make each a candidate, or count it towards one; tallies by the fields of `Distilled`."""
        tally: Counter[str] = Counter()
        made: list[Memory] = []  # No search has seen these.
        for draft, known in self._drafts:
            if not as_one_change:
                writer.start_change()
            fresh = (e for e in made if e.project == draft.project and restates(draft.text, e.text))
            outcome = _store(self._context, writer, draft, known or next(fresh, None))
            tally[outcome] += 1
            if outcome == "candidates":
                made.append(draft)
        return tally


def _store(context: Context, writer: Writer, draft: Masked, restated: Memory | None) -> str:
    connection, namespaces = writer.connection, (context.namespace,)
    if erasure.purged_texts(connection, context.namespace, [draft.text]):
        return "known"
    same = memories.having(connection, namespaces, "idempotency_key", [draft.idempotency_key])
    like = memories.having(connection, namespaces, "id", [restated.id]) if restated else []
    existing = next(iter(same + like), None)
    if existing and existing.status == "superseded":  # What was given up has been decided again.
        writer.update(existing, replace(existing, idempotency_key=None))
        existing = None
    if existing is None:
        writer.create([draft])
        return "candidates"
    if (existing.standing, existing.status) != ("candidate", "active"):
        return "known"
    if set(draft.links) <= set(existing.links):  # Those turns have been counted.
        return "known"
    standing = without_forgotten_turns(connection, existing)
    evidence = evidence_of(standing)
    stronger = with_evidence(
        replace(
            standing, links=tuple(dict.fromkeys((*standing.links, *draft.links)))[:_MOST_CITED]
        ),
        occurrences=evidence.occurrences + 1,
        sessions=list(dict.fromkeys((*evidence.sessions, *evidence_of(draft).sessions)))[
            :_MOST_CITED
        ],
    )
    writer.update(existing, stronger)
    if not standing.targets(CITES):  # It had gone with its turns, and is new again.
        return "candidates"
    return "repeated" if same else "merged"


def _restated(context: Context, connection: Connection, draft: Memory) -> Memory | None:
    """A memory or a candidate that the draft restates.

    It compares words and not vectors, to which "use Postgres" and "use SQLite" are nearly the same.
    """
    candidates = replace(
        _waiting(context), statuses=("active", "deleted"), project=draft.project, strict=True
    )
    kept = Selection(
        namespaces=(context.namespace,), project=draft.project, strict=not draft.project
    )
    for among in (kept, candidates):
        for each in alike(context, connection, draft, None, among, _NEIGHBOURS):
            if restates(draft.text, each.memory.text):
                return each.memory
    return None


def _candidate(context: Context, found: Extracted) -> Memory:
    turn, words = found.turns[0], " ".join(re.findall(r"\w+", fold(found.text)))
    draft = Memory(
        id=new_id(),
        namespace=context.namespace,
        text=found.text,
        kind=found.kind,
        standing="candidate",
        links=tuple(dict.fromkeys(Link(CITES, each.id) for each in found.turns)),
        project=turn.project,
        author=turn.author,
        source=turn.source,
        idempotency_key=digest(f"candidate {turn.project} {words}"),
        created_at=turn.created_at,
        valid_from=turn.created_at,
        updated_at=context.now,
    )
    return with_evidence(draft, level=found.level, sessions=[turn.session or turn.id])
