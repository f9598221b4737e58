"""Distilling raw turns into candidates for memory.

Extraction finds statements. The light stage counts those that were said before in the same words.
REM merges those said in other words, and drops what is known or was rejected. The deep stage
promotes what a rule in the settings allows; the rest waits for a person.
"""

import re
from collections import Counter, defaultdict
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
from openbrain.core.writer import Writer, writing
from openbrain.domain.memory import CITES, Link, Memory, digest, new_id
from openbrain.domain.selection import Selection
from openbrain.features.agents.candidates import (
    evidence_of,
    live_candidates,
    with_evidence,
)
from openbrain.features.agents.episodes import build_episodes
from openbrain.features.agents.extraction import Extracted, extract
from openbrain.features.agents.promoting import promote_by_rule
from openbrain.features.common.neighbours import alike
from openbrain.language.restating import restates
from openbrain.store import counters, erasure, memories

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
        tally["waiting"] = len(live_candidates(connection, _waiting(context)))
    return Distilled.model_validate({n: tally[n] for n in Distilled.model_fields if n != "notices"})


@routine("distil", timedelta(hours=1))
def _distil_on_schedule(context: Context) -> str:
    done = distil.function(context)
    return f"found {count(done.candidates, 'candidate')}, promoted {done.promoted}"


def _waiting(context: Context) -> Selection:
    return Selection(namespaces=(context.namespace,), standings=("candidate",))


def _distil_batch(context: Context, tally: Counter[str]) -> int:
    """Distil the next turns, and return how many. What was said under a scope is left out."""
    mark = f"distilled {context.namespace}"
    raw = Selection(namespaces=(context.namespace,), standings=("raw",), kinds=("turn", "event"))
    sessions = defaultdict(list)
    with context.reading() as connection:
        start = counters.read(connection, mark)
        turns = memories.following(connection, raw, start, _BATCH)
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
    with writing(context, "distil", embed=False) as writer:
        if counters.read(writer.connection, mark) == start:  # Else another process was quicker.
            counters.take(writer.connection, mark, turns[-1].number - start)
            for each in found:
                writer.start_change()
                tally[store_statement(context, writer, each)] += 1
    return len(turns)


def store_statement(context: Context, writer: Writer, found: Extracted) -> str:
    """Make it a candidate, or count it towards one; returns the field of `Distilled` for that."""
    draft = writer.secrets.mask(_candidate(context, found))
    connection, namespaces = writer.connection, (context.namespace,)
    if erasure.purged_texts(connection, context.namespace, [draft.text]):
        return "known"
    same = memories.having(connection, namespaces, "idempotency_key", [draft.idempotency_key])
    existing = next(iter(same), None) or _find_paraphrase(context, writer, draft)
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
    evidence = evidence_of(existing)
    stronger = with_evidence(
        replace(
            existing, links=tuple(dict.fromkeys((*existing.links, *draft.links)))[:_MOST_CITED]
        ),
        occurrences=evidence.occurrences + 1,
        sessions=list(dict.fromkeys((*evidence.sessions, *evidence_of(draft).sessions)))[
            :_MOST_CITED
        ],
    )
    writer.update(existing, stronger)
    return "repeated" if same else "merged"


def _find_paraphrase(context: Context, writer: Writer, draft: Memory) -> Memory | None:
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
        for each in alike(context, writer.connection, draft, None, among, _NEIGHBOURS):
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
