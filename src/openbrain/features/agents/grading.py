"""A person's say on what was distilled."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from openbrain.base.errors import ConflictError, InvalidInputError
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, Value, paged
from openbrain.core.writer import writing
from openbrain.domain.fields import Id, Text, Title, as_list
from openbrain.domain.memory import CITES, Memory
from openbrain.domain.selection import Selection
from openbrain.features.agents.candidates import (
    Grade,
    evidence_of,
    graded,
    live_candidates,
    without_forgotten_turns,
)
from openbrain.features.common.endings import may_end
from openbrain.features.common.filters import Limit, Offset
from openbrain.features.common.lookup import find_to_change
from openbrain.features.common.neighbours import alike, comparable_with, stored_vector
from openbrain.features.common.views import Quote, Summary, quote, summary
from openbrain.store import memories

_TURNS_AROUND = 3
_GRADES: dict[str, Grade] = {
    "promote": "promoted",
    "reject": "rejected",
    "unsure": "inconclusive",
    "duplicate": "duplicate",
}


class TurnAround(Value):
    id: str
    author: str | None
    text: str
    is_cited: bool


class Candidate(Summary):
    occurrences: int
    sessions: int
    level: str
    advice: Literal["promote", "unsure"]  # The machine's, which decides nothing.
    turns: list[TurnAround]
    may_end: list[Quote]


class Candidates(Page):
    ITEMS = "candidates"

    candidates: list[Candidate]
    total: int


class Staged(Value):
    id: Id
    verdict: Literal["promote", "reject", "unsure", "duplicate"]
    text: Text | None = None
    note: Title | None = None


class GradedBatch(Reply):
    graded: int
    change: str


class Graded(Reply):
    grade: Grade
    memories: list[Summary]
    change: str


@operation(Right.READ, family=Family.SESSIONS, help_group=HelpGroup.ASSISTANTS)
def candidates(
    context: Context,
    *,
    unsure: Annotated[bool, "Those that you were unsure about, instead."] = False,
    limit: Limit = 10,
    offset: Offset = 0,
) -> Candidates:
    """List what waits to be graded, the best supported first, each with the turns around it."""
    waiting = Selection(namespaces=(context.namespace,), standings=("candidate",))
    with context.reading() as connection:
        every = live_candidates(connection, waiting)
        chosen = [each for each in every if (evidence_of(each).grade == "inconclusive") == unsure]
        chosen.sort(
            key=lambda e: (len(evidence_of(e).sessions), e.created_at, e.number), reverse=True
        )
        shown, position = paged(chosen[offset:], offset, limit)
    return Candidates(
        candidates=[_candidate_view(context, e) for e in shown],
        total=len(chosen),
        **position,
    )


@operation(
    Right.WRITE,
    destructive=True,
    help_group=HelpGroup.ASSISTANTS,
    help_line="Keep or reject what was drawn from conversations",
)
def grade(
    context: Context,
    verdict: Annotated[
        Literal["promote", "reject", "unsure", "duplicate"] | None,
        "promote, reject, unsure or duplicate.",
    ] = None,
    ids: Annotated[list[Id] | None, "The candidates."] = None,
    *,
    text: Annotated[Text | None, "Better wording, for one candidate."] = None,
    global_: Annotated[bool, "It holds in every project."] = False,
    note: Annotated[Title | None, "Your reason."] = None,
) -> Graded:
    """Grade candidates. On a terminal, `brain grade` alone takes you through them."""
    if not (verdict and ids) or (text and len(ids) > 1):
        raise InvalidInputError(
            "Give a verdict and the ids of candidates; new text needs exactly one."
        )
    staged = [Staged(id=id, verdict=verdict, text=text, note=note) for id in dict.fromkeys(ids)]
    results, change = _apply(context, staged, is_global=global_)
    return Graded(
        grade=_GRADES[verdict], memories=[Summary(**summary(e)) for e in results], change=change
    )


@operation(Right.WRITE, destructive=True, help_group=HelpGroup.PLUMBING)
def grade_batch(
    context: Context,
    *,
    grades: Annotated[
        list[Staged],
        Field(min_length=1, max_length=200),
        BeforeValidator(as_list),
        "Each has an id and a verdict.",
    ],
) -> GradedBatch:
    """Give several candidates each its own grade, all or none. One undo takes them all back."""
    results, change = _apply(context, grades, is_global=False)
    return GradedBatch(graded=len(results), change=change)


def _apply(context: Context, grades: list[Staged], *, is_global: bool) -> tuple[list[Memory], str]:
    context.require_person("Grading")
    results = []
    with writing(context, "grade") as writer:
        for each in grades:
            candidate = find_to_change(context, writer.connection, each.id)
            if candidate.standing != "candidate":
                raise ConflictError(
                    f"{candidate.short_id} is no candidate, so nothing was graded. See `brain "
                    "candidates`."
                )
            if is_global:
                candidate = writer.update(candidate, replace(candidate, project=None))
            results.append(
                graded(
                    context,
                    writer,
                    candidate,
                    _GRADES[each.verdict],
                    context.actor,
                    text=each.text,
                    note=each.note,
                )
            )
    return results, writer.change.id


def _candidate_view(context: Context, candidate: Memory) -> Candidate:
    with context.reading() as connection:
        candidate = without_forgotten_turns(connection, candidate)
        evidence, cited = evidence_of(candidate), candidate.targets(CITES)
        first = memories.having(connection, (candidate.namespace,), "id", cited[:1])
        is_shown = first and not first[0].scope
        around = memories.around(connection, first[0], _TURNS_AROUND) if is_shown else []
        vector = stored_vector(context, connection, candidate)
        similar = alike(context, connection, candidate, vector, comparable_with(candidate), 5)
    # Promoting it would make it the newest.
    as_kept = replace(candidate, standing="kept", valid_from=context.now)
    return Candidate(
        **summary(candidate),
        occurrences=evidence.occurrences,
        sessions=len(evidence.sessions),
        level=evidence.level,
        advice="promote" if evidence.occurrences > 1 else "unsure",
        turns=[
            TurnAround(id=e.id, author=e.author, text=quote(e, 400).text, is_cited=e.id in cited)
            for e in around
            if not e.scope
        ],
        may_end=may_end(context, as_kept, similar),
    )
