"""What a search asks, and what it finds."""

from dataclasses import dataclass, field
from datetime import datetime

from openbrain.domain.memory import Memory
from openbrain.search.analyse import Term
from openbrain.search.periods import NamedPeriod
from openbrain.store.vectors import Model, VectorIndex


@dataclass(frozen=True)
class Meaning:
    vector: bytes
    model: Model
    index: VectorIndex


@dataclass(frozen=True, kw_only=True)
class Query:
    text: str
    now: datetime
    terms: list[Term]  # Empty to search by meaning alone.
    meaning: Meaning | None  # None to search by keyword alone.
    weights: dict[str, float]
    period: NamedPeriod | None = None
    depth: int = 60  # Candidates from each side. Recall is no better at 100.
    in_context: bool = True  # Whether a turn can be found through its neighbours.


@dataclass(kw_only=True, eq=False)
class Found:
    memory: Memory
    passage: str
    context: str  # The passage's author and title.
    prompt: str  # The question that the turn before it asked, if any.
    signals: dict[str, float]  # Weighted; they add up to the score.
    similarity: float | None
    coverage: float  # The share of the query's words that it has, weighed by their rarity.
    has_exact_match: bool  # It has most of the query's words, or an identifier from it.
    is_turn: bool
    reranker_score: float | None = None

    @property
    def score(self) -> float:
        return sum(self.signals.values())


@dataclass
class Ranking:
    found: list[Found] = field(default_factory=list)
    terms: frozenset[str] = frozenset()
    corrections: dict[str, str] = field(default_factory=dict)
