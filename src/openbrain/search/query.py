"""What a search asks, and what it finds."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from openbrain.domain.memory import Memory
from openbrain.domain.selection import Selection
from openbrain.domain.signals import Weights
from openbrain.models.embedder import Recipe
from openbrain.search.analyse import Term
from openbrain.search.language import may_be_english
from openbrain.search.question import Question
from openbrain.store.database import Connection
from openbrain.store.vectors import Model, VectorIndex


@dataclass(frozen=True)
class Meaning:
    """The query as one model understands it."""

    vector: bytes
    model: Model
    recipe: Recipe
    index: VectorIndex

    def nearest(self, connection: Connection, selection: Selection, limit: int) -> dict[int, float]:
        return self.index.nearest(connection, self.model, self.vector, selection, limit)


@dataclass(frozen=True, kw_only=True)
class Query:
    text: str
    now: datetime
    terms: list[Term]  # Empty to search by meaning alone.
    meanings: list[Meaning]  # The configured model's first. Empty to search by keyword alone.
    weights: dict[str, Weights]  # Of the signals to use.
    question: Question = field(default_factory=Question)
    depth: int = 60  # Candidates from each side. Recall is no better at 100.
    in_context: bool = True  # Whether a turn can be found through its neighbours.

    @property
    def reads_only_english(self) -> bool:
        return all(each.recipe.reads_only_english for each in self.meanings)

    @cached_property
    def is_foreign(self) -> bool:
        """Whether it is not in English, where there is a model to whom that matters."""
        return bool(self.meanings) and not may_be_english(self.text)

    @property
    def is_unreadable(self) -> bool:
        return self.reads_only_english and self.is_foreign


@dataclass(kw_only=True, eq=False)
class Found:
    memory: Memory
    passage: str
    context: str  # The passage's author and title.
    prompt: str  # The question that the turn before it asked, if any.
    sort: Weights  # How far it is each sort. The three add up to one.
    similarity: float | None  # The cosine, by the configured model.
    nearness: float  # By all the models, in standard deviations of unrelated texts.
    has_note_vector: bool
    coverage: float  # The share of the query's words that it has, weighed by their rarity.
    has_exact_match: bool  # It has most of the query's words, or an identifier from it.
    values: dict[str, float]  # Of the signals.
    signals: dict[str, float]  # Weighted; they add up to the score.
    has_ended: bool = False  # It is superseded, and was looked for only to find its successor.
    readings: dict[str, float] = field(default_factory=dict)  # Models' own scores, by signal.
    answer_at: list[tuple[int, float]] = field(default_factory=list)  # Offsets, and chances.
    kinship: float = 0.0  # The strength of its strongest change to or from a match.
    successor: "Found | None" = None  # Of one that has ended: what holds now.
    confidence: float = 0.0

    @property
    def score(self) -> float:
        return sum(self.signals.values())

    @property
    def is_turn(self) -> bool:
        return self.sort.turn > 0

    def give(self, query: Query, signal: str, value: float) -> None:
        weight = sum(w * share for w, share in zip(query.weights[signal], self.sort, strict=True))
        self.values[signal], self.signals[signal] = value, weight * value


def best_first(found: list[Found]) -> list[Found]:
    return sorted(found, key=lambda each: -each.score)
