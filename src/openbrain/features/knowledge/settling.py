"""Settling conflicts, any number in one change."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, ConfigDict

from openbrain.base.errors import ConflictError, InvalidInputError, NotFoundError
from openbrain.core.context import Context
from openbrain.core.writer import Writer
from openbrain.domain.fields import Name
from openbrain.domain.memory import Link, Memory
from openbrain.features.memories.superseding import (
    judge_sentences,
    read_what_is_left,
    supersede_claim_or_all,
)
from openbrain.language.change import claim_at
from openbrain.store import judgements, memories
from openbrain.store.database import Connection
from openbrain.store.judgements import SETTLING_LINKS, ConflictStatus, Judgement

Decision = Literal["newer", "older", "both_true", "ignore"]

DOUBTFUL_FROM = 0.2  # From this chance, a pair is worth an assistant's time, if not a person's.
_SHORTEST_PREFIX = 4


class Ruling(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid")

    id: Name
    decision: Decision


class Settlement:
    """Make it before the write, as a model runs; `apply` it inside, and `finish` it after."""

    def __init__(self, context: Context, rulings: Sequence[Ruling]) -> None:
        self._context = context
        self._decisions: dict[str, Decision] = {}
        self._chances: dict[str, dict[str, float]] = {}
        self._losers: list[Memory] = []
        for each in rulings:
            with context.reading() as connection:
                judgement = self._open(connection, each.id)
                winner, loser = _winner_and_loser(connection, judgement, each.decision)
            if self._decisions.setdefault(judgement.id, each.decision) != each.decision:
                raise InvalidInputError(f"The conflict {each.id} has two decisions. Give it one.")
            if each.decision in ("newer", "older"):
                self._chances[judgement.id] = judge_sentences(context, winner, loser)

    def apply(self, writer: Writer, note: str | None = None) -> list[str]:
        """Settle them all, and return their ids."""
        connection = writer.connection
        for id in self._decisions:  # Another caller may have been quicker.
            self._open(connection, id)
        # The earliest first, so that in a chain each is still current when it ends the one before.
        found = [one_conflict(self._context, connection, id)[0] for id in self._decisions]
        for judgement in sorted(found, key=lambda each: (each.newer, each.older)):
            if one_conflict(self._context, connection, judgement.id)[1] == "open":
                self._settle(writer, judgement, self._decisions[judgement.id])
            else:
                self._context.notice(
                    f"The conflict {judgement.id[:8]} needed no decision, as another of yours "
                    "ended one of its sides."
                )
            masked = writer.secrets.mask_text(note) if note else None
            judgements.annotate(connection, judgement.id, masked, self._decisions[judgement.id])
        return list(self._decisions)

    def finish(self) -> None:
        for loser in self._losers:
            read_what_is_left(self._context, loser)

    def _open(self, connection: Connection, id: str) -> Judgement:
        judgement, status = one_conflict(self._context, connection, id)
        if status != "open":
            raise ConflictError(
                f"The conflict {id[:8]} is already {status}. Undo that first to decide again."
            )
        return judgement

    def _settle(self, writer: Writer, judgement: Judgement, decision: Decision) -> None:
        winner, loser = _winner_and_loser(writer.connection, judgement, decision)
        if decision in ("both_true", "ignore"):
            link = Link(SETTLING_LINKS["ignored" if decision == "ignore" else decision], loser.id)
            writer.update(winner, replace(winner, links=(*winner.links, link)))
            return
        at = judgement.older_at if decision == "newer" else judgement.newer_at
        chances, claim = self._chances[judgement.id], claim_at(loser.text, at)
        _, loser = supersede_claim_or_all(self._context, writer, winner, loser, chances, claim)
        self._losers.append(loser)
        if winner.project and not loser.project:
            self._context.notice(
                f"{loser.short_id} was global, and has now ended in every project. If "
                f"{winner.project} is only an exception, undo this and choose both_true."
            )


def one_conflict(
    context: Context, connection: Connection, id: str
) -> tuple[Judgement, ConflictStatus]:
    found = []
    if len(id) >= _SHORTEST_PREFIX:
        found = judgements.conflicts(
            connection, context.readable, id_prefix=id.lower(), also_from=DOUBTFUL_FROM
        )
    if not found:
        raise NotFoundError(f"No conflict has the id {id!r}. List the conflicts to find it.")
    if len(found) > 1:
        raise InvalidInputError(f"{id!r} fits several conflicts. Give more of the id.")
    return found[0]


def _winner_and_loser(
    connection: Connection, judgement: Judgement, decision: Decision
) -> tuple[Memory, Memory]:
    """The newer and the older, unless the older has won."""
    numbers = (judgement.older, judgement.newer)
    sides = {
        e.number: e for e in memories.having(connection, (judgement.namespace,), "number", numbers)
    }
    older, newer = sides[judgement.older], sides[judgement.newer]
    return (older, newer) if decision == "older" else (newer, older)
