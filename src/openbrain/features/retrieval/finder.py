"""Taking one query through the stages of a search, with whichever models can be had."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from openbrain.base.errors import ModelUnavailableError
from openbrain.core.context import Context
from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.domain.signals import weights_with
from openbrain.features.common.lookup import successors
from openbrain.features.retrieval import surroundings
from openbrain.features.retrieval.meanings import QueryVectors
from openbrain.features.retrieval.ties import Announcer, TieReader
from openbrain.models.download import wait_until_prepared
from openbrain.models.local import LocalModel
from openbrain.search import confidence, rerank, showing
from openbrain.search.ageing import aged
from openbrain.search.analyse import query_terms
from openbrain.search.following import followed
from openbrain.search.language import is_english
from openbrain.search.passages import ended_sentence
from openbrain.search.query import Found, Meaning, Query, best_first
from openbrain.search.question import understood
from openbrain.store import judgements, memories
from openbrain.store.database import Connection
from openbrain.store.judgements import Judgement

Mode = Literal["hybrid", "keyword", "semantic"]
Effort = Literal["fast", "best", "answer"]

_ELSEWHERE_DEPTH = 20
_GOOD_ELSEWHERE_FROM = 0.4


@dataclass(frozen=True)
class Outcome:
    found: list[Found]
    left_out: int
    basis: confidence.Basis
    evidence: confidence.Evidence | None
    reranked: bool
    terms: frozenset[str]
    corrections: dict[str, str]
    superseded_by: dict[int, list[str]]  # These two are by a memory's number.
    conflicts: dict[int, list[tuple[str, str]]]  # The conflict's id, and its other side's.

    @property
    def likely(self) -> list[Found]:
        return list(filter(showing.is_likely, self.found))

    @property
    def confidence(self) -> float:
        return max((each.confidence for each in self.found), default=0.0)

    def put_before(self, other: "Outcome") -> "Outcome":
        superseded_by = self.superseded_by | other.superseded_by
        return replace(other, found=self.likely + other.found, superseded_by=superseded_by)


class Finder:
    def __init__(
        self,
        context: Context,
        text: str,
        mode: Mode = "hybrid",
        effort: Effort = "best",
        half_life_days: float | None = None,
        as_ranked: bool = False,
    ) -> None:
        self._half_life_days, self._as_ranked = half_life_days, as_ranked
        self._context, self._text, self._mode, self._effort = context, text, mode, effort
        self._weights = weights_with(context.settings.search.weights)
        self.question = understood(text, context.now)
        self.vectors = QueryVectors(context, text)
        if mode != "keyword" and any(self._weights["meaning"]):
            self.vectors.make(is_required=mode == "semantic", for_notes=effort != "fast")
        self.degraded = self.vectors.degraded
        self.surroundings = surroundings.Surroundings(False, False, False, [])  # Set by `find`.

    def find(self, selection: Selection, wanted: int) -> Outcome:
        from openbrain.search.rank import Ranker  # It needs numpy, which most commands do not.

        context = self._context
        announce = partial(surroundings.announce, selection=selection, namespace=context.namespace)
        with self.vectors.reading(announce) as (connection, meanings):
            self.surroundings = surroundings.read(connection, selection, context.namespace)
            query, wide = self._query(meanings), _with_superseded(selection)
            ranker = Ranker(connection, query, wide, Announcer(connection, query))
            found = _enough(connection, ranker.best, selection, max(wanted, rerank.DEPTH))
            reader = TieReader(connection, query, wide, ranker, found)
            ties = reader.read(with_guesses=not self._as_ranked)
            disputes = judgements.open_touching(connection, [e.memory.number for e in found])
            reader.having({number for each in disputes for number in (each.older, each.newer)})
            _mark_ended(connection, selection, found)
            superseded_by = _successors(connection, found)
        if self._effort != "fast" and self.vectors.join_if_needed(found[: rerank.DEPTH]):
            return self.find(selection, wanted)

        if self._mode == "hybrid":
            found = self._read(query, best_first(found))
        basis, evidence = confidence.basis_of(query, found), None
        if found:
            evidence = confidence.evidence_of(query, found, basis)
            found = showing.holding(query, followed(query, found, ties))
            confidence.give_confidence(found, evidence, basis)
        fills = self._mode != "hybrid" or context.settings.search.fill_limit
        relevant = found if fills else showing.relevant(query, found)
        if self._half_life_days:
            relevant = aged(relevant, context.now, self._half_life_days)
        return Outcome(
            found=relevant if self._as_ranked else showing.paired(query, relevant, found, disputes),
            left_out=len(found) - len(relevant),
            basis=basis,
            evidence=evidence,
            reranked=any("reranker" in each.readings for each in found),
            terms=frozenset(ranker.matches.terms),
            corrections=ranker.matches.corrections,
            superseded_by=superseded_by,
            conflicts=_by_side(disputes, found),
        )

    def find_in_archive(self, selection: Selection, wanted: int) -> Outcome | None:
        """Search the archive. None unless something there is likely."""
        if not self.surroundings.has_archived:
            return None
        outcome = self.find(replace(selection, statuses=("archived",)), wanted)
        return outcome if outcome.likely else None

    def in_conversations(self, selection: Selection, kept: Outcome) -> list[Memory]:
        """The raw turns and episodes that are likelier than anything that was found."""
        if "raw" in selection.standings or kept.confidence >= showing.CERTAIN_FROM:
            return []
        if not self.surroundings.has_conversations:
            return []
        raw = replace(selection, standings=("raw",), episodes=True)
        likely = self.find(raw, _ELSEWHERE_DEPTH).likely
        return [each.memory for each in likely if each.confidence > kept.confidence]

    def count_elsewhere(self, selection: Selection) -> int:
        """How many good matches in all projects the selection's project filter hides."""
        from openbrain.search.rank import Ranker

        if not (selection.strict or self.surroundings.has_other_project):
            return 0
        with self.vectors.reading() as (connection, meanings):
            query, everywhere = (
                self._query(meanings),
                replace(selection, project=None, strict=False),
            )
            found = Ranker(connection, query, everywhere).best(_ELSEWHERE_DEPTH)
        shown = (selection.project,) if selection.strict else (selection.project, None)
        if found:
            basis = confidence.basis_of(query, found)
            confidence.give_confidence(found, confidence.evidence_of(query, found, basis), basis)
        good = [e for e in found if e.has_exact_match or e.confidence >= _GOOD_ELSEWHERE_FROM]
        return sum(each.memory.project not in shown for each in good)

    def _query(self, meanings: list[Meaning]) -> Query:
        by_meaning_alone = meanings and (
            self._mode == "semantic" or not any(self._weights["keywords"])
        )
        return Query(
            text=self._text,
            now=self._context.now,
            terms=[] if by_meaning_alone else query_terms(self._text),
            meanings=meanings,
            weights=self._weights,
            question=self.question,
            in_context=self._mode == "hybrid",
        )

    def _read(self, query: Query, found: list[Found]) -> list[Found]:
        """The results after the models that read them with the query have had their say."""
        runtime = self._context.runtime
        if self._effort == "fast" or not rerank.readable(query, found):
            return found
        try:
            reranker = runtime.reranker
            if (
                reranker
                and rerank.needs_reranker(query, found)
                and self._can_run(reranker)
                # A multilingual embedder may understand words that the reranker would guess at.
                and (query.reads_only_english or is_english(query.text, reranker.knows))
            ):
                found = rerank.reranked(query, found, reranker)
        except ModelUnavailableError as error:
            self._context.notice(f"Ranked as with effort=fast. {error}")
            self.degraded = True
        try:
            if self._effort == "answer" and query.meanings and self._can_run(runtime.answerer):
                found = rerank.read_for_answers(query, found, runtime.answerer)
        except ModelUnavailableError as error:
            self._context.notice(f"Answered from the ranking alone. {error}")
        return found

    def _can_run(self, model: LocalModel) -> bool:
        if self.degraded and not model.is_prepared():  # One download has just failed.
            return False
        wait_until_prepared(model, self._context.caller.download_patience)
        return True


def _with_superseded(selection: Selection) -> Selection:
    """What has been superseded may be the only way to find its successor."""
    if "active" not in selection.statuses or selection.as_of or selection.known_at:
        return selection
    return replace(selection, statuses=tuple(dict.fromkeys((*selection.statuses, "superseded"))))


def _enough(
    connection: Connection, best: Callable[[int], list[Found]], selection: Selection, wanted: int
) -> list[Found]:
    """The best results, of which so many still hold if there are that many."""
    asked = wanted
    while True:
        found = best(asked)
        _mark_ended(connection, selection, found)
        if len(found) < asked or sum(not each.has_ended for each in found) >= wanted:
            return found
        asked *= 2


def _mark_ended(connection: Connection, selection: Selection, found: list[Found]) -> None:
    if _with_superseded(selection) == selection:
        return
    doubtful = {each.memory.number for each in found if each.memory.status == "superseded"}
    if doubtful:  # One whose successor has not begun yet is still admitted.
        doubtful -= {each.number for each in memories.selected(connection, selection, doubtful)}
    for each in found:
        is_claim = ended_sentence(each.memory, each.passage)
        each.has_ended = each.memory.number in doubtful or bool(is_claim)


def _by_side(disputes: list[Judgement], found: list[Found]) -> dict[int, list[tuple[str, str]]]:
    ids = {each.memory.number: each.memory.id for each in found}
    conflicts: dict[int, list[tuple[str, str]]] = {}
    for each in (e for e in disputes if e.older in ids and e.newer in ids):
        for one, other in ((each.older, each.newer), (each.newer, each.older)):
            conflicts.setdefault(one, []).append((each.id, ids[other]))
    return conflicts


def _successors(connection: Connection, found: list[Found]) -> dict[int, list[str]]:
    ended = [each.memory for each in found if each.memory.status != "active"]
    return {
        m.number: [s.id for s in successors(connection, m) if s.status != "deleted"] for m in ended
    }
