"""Taking one query through the stages of a search, with whichever models can be had."""

from dataclasses import dataclass, replace
from typing import Literal

from openbrain.base.errors import ModelUnavailableError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.secrets import Secrets
from openbrain.domain.selection import Selection
from openbrain.domain.signals import WEIGHTS
from openbrain.features.common.lookup import successors
from openbrain.features.common.neighbours import meaning_of
from openbrain.models.download import wait_until_prepared
from openbrain.search import rerank
from openbrain.search.ageing import aged
from openbrain.search.analyse import query_terms
from openbrain.search.language import is_english
from openbrain.search.pairing import paired
from openbrain.search.periods import named_period
from openbrain.search.query import Found, Query
from openbrain.search.relevance import relevant, standing_out
from openbrain.store import judgements, memories
from openbrain.store.database import Connection
from openbrain.store.vectors import Model

Mode = Literal["hybrid", "keyword", "semantic"]

_ELSEWHERE_DEPTH = 20
_ANSWERS_FROM = -5.0  # The reranker's score.


@dataclass(frozen=True)
class Outcome:
    found: list[Found]
    left_out: int
    reranked: bool
    terms: frozenset[str]
    corrections: dict[str, str]
    superseded_by: dict[int, list[str]]  # These two are by a memory's number.
    conflicts: dict[int, list[tuple[str, str]]]  # The conflict's id, and its other side's.

    @property
    def answers(self) -> list[Found]:
        """The results that the reranker or an exact match vouches for."""
        return [
            e
            for e in self.found
            if e.has_exact_match
            or (e.reranker_score is not None and e.reranker_score > _ANSWERS_FROM)
        ]

    def put_before(self, other: "Outcome") -> "Outcome":
        superseded_by = self.superseded_by | other.superseded_by
        return replace(other, found=self.answers + other.found, superseded_by=superseded_by)


class Finder:
    def __init__(
        self,
        context: Context,
        text: str,
        mode: Mode,
        effort: str,
        half_life_days: float | None = None,
        as_ranked: bool = False,
    ) -> None:
        self._half_life_days, self._as_ranked = half_life_days, as_ranked
        self.degraded = False
        self.pending = 0
        self._context, self._text, self._mode, self._effort = context, text, mode, effort
        self.vector = None if mode == "keyword" else self._embed()

    def find(self, selection: Selection, wanted: int) -> Outcome:
        from openbrain.search.rank import rank  # It needs numpy, which most commands do not.

        context = self._context
        with context.embedding.caught_up(context.readable, self.vector) as (connection, state):
            query = self._query(state.model)
            ranking = rank(connection, query, selection, max(wanted, rerank.DEPTH))
            known = {each.memory.number: each.memory for each in ranking.found}
            disputes = judgements.open_touching(connection, known)
            missing = {n for each in disputes for n in (each.older, each.newer)} - known.keys()
            others = (
                {m.number: m for m in memories.selected(connection, selection, missing)}
                if missing
                else {}
            )
            superseded_by = _successors(connection, ranking.found)
        self.pending = state.waiting
        if self.vector and self.pending:
            context.notice(
                f"Search by meaning does not cover {count(self.pending, 'passage')} yet. "
                "Run `brain jobs run` to catch up now."
            )

        found = ranking.found
        if self._mode == "hybrid":
            self._rerank(query, found)
            found = self._only_relevant(query, found)
        if self._half_life_days:
            found = aged(found, context.now, self._half_life_days)
        sides = known | others
        conflicts: dict[int, list[tuple[str, str]]] = {}
        disputes = [each for each in disputes if each.older in sides and each.newer in sides]
        for each in disputes:
            for one, other in ((each.older, each.newer), (each.newer, each.older)):
                conflicts.setdefault(one, []).append((each.id, sides[other].id))
        is_paired = disputes and not self._as_ranked
        return Outcome(
            found=paired(found, disputes, sides, ranking.terms) if is_paired else found,
            left_out=len(ranking.found) - len(found),
            reranked=any(each.reranker_score is not None for each in ranking.found),
            terms=ranking.terms,
            corrections=ranking.corrections,
            superseded_by=superseded_by,
            conflicts=conflicts,
        )

    def find_in_archive(self, selection: Selection, wanted: int) -> Outcome | None:
        """Search the archive. None unless something there answers."""
        with self._context.reading() as connection:
            if not memories.has_archived(connection, selection.namespaces):
                return None
        outcome = self.find(replace(selection, statuses=("archived",)), wanted)
        return outcome if outcome.answers else None

    def count_in_conversations(self, selection: Selection) -> int:
        with self._context.reading() as connection:
            if "raw" in selection.standings or not memories.has_any(
                connection, selection.namespaces, "raw"
            ):
                return 0
        return len(self.find(replace(selection, standings=("raw",)), _ELSEWHERE_DEPTH).answers)

    def count_elsewhere(self, selection: Selection) -> int:
        """How many good matches in all projects the selection's project filter hides."""
        from openbrain.search.rank import rank

        if not (selection.project or selection.strict):
            return 0
        with self._context.reading() as connection:
            if not (
                selection.strict
                or memories.has_other_project(
                    connection, selection.namespaces, selection.project or ""
                )
            ):
                return 0
            query = self._query(self._context.embedding.stored_model(connection))
            found = rank(
                connection, query, replace(selection, project=None, strict=False), _ELSEWHERE_DEPTH
            ).found
        shown = (selection.project,) if selection.strict else (selection.project, None)
        near = standing_out(found, self._unrelated_below())
        return sum(
            (e.has_exact_match or e in near) and e.memory.project not in shown for e in found
        )

    def _embed(self) -> bytes | None:
        context = self._context
        if context.embedding.embedder is None and self._mode == "hybrid":  # As it was configured.
            return None
        try:
            # An endpoint should no more see a secret than the store should.
            text = Secrets(context).mask_text(self._text)
            return context.embedding.query_vector(text, context.caller.download_patience)
        except ModelUnavailableError as error:
            context.notice(f"Searched by keyword only. {error}")
            self.degraded = True
            return None

    def _query(self, model: Model | None) -> Query:
        context = self._context
        meaning = meaning_of(context, model, self.vector)
        return Query(
            text=self._text,
            now=context.now,
            terms=[] if self._mode == "semantic" and meaning else query_terms(self._text),
            meaning=meaning,
            weights=WEIGHTS | context.settings.search.weights,
            period=named_period(self._text, context.now),
            in_context=self._mode == "hybrid",
        )

    def _rerank(self, query: Query, found: list[Found]) -> None:
        context = self._context
        reranker = context.runtime.reranker
        if not (self._effort == "best" and reranker and rerank.readable(query, found)):
            return
        if self.degraded and not reranker.is_prepared():  # One download has just failed.
            return
        try:
            wait_until_prepared(reranker, context.caller.download_patience)
            # A multilingual embedder may understand words that the reranker would only guess at.
            if self._unrelated_below() or is_english(query.text, reranker.knows):
                rerank.rerank(query, found, reranker)
        except ModelUnavailableError as error:
            context.notice(f"Ranked as with effort=fast. {error}")
            self.degraded = True

    def _only_relevant(self, query: Query, found: list[Found]) -> list[Found]:
        context = self._context
        if context.settings.search.fill_limit or not context.embedding.embedder:
            return found
        return relevant(query, found, self._unrelated_below(), context.runtime.cross_encoder.knows)

    def _unrelated_below(self) -> float | None:
        embedder = self._context.embedding.embedder
        return embedder.recipe.unrelated_below if embedder else None


def _successors(connection: Connection, found: list[Found]) -> dict[int, list[str]]:
    ended = [each.memory for each in found if each.memory.status != "active"]
    return {
        m.number: [s.id for s in successors(connection, m) if s.status != "deleted"] for m in ended
    }
