"""What a search asks, and what it finds."""

from dataclasses import dataclass, field

from openbrain.domain.memory import Memory
from openbrain.search.analyse import Term
from openbrain.store.vectors import Model, VectorIndex


@dataclass(frozen=True)
class Meaning:
    vector: bytes
    model: Model
    index: VectorIndex


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[Term]  # Empty to search by meaning alone.
    meaning: Meaning | None  # None to search by keyword alone.


@dataclass
class Found:
    memory: Memory
    passage: str
    score: float
    has_keyword: bool
    similarity: float | None


@dataclass
class Ranking:
    found: list[Found] = field(default_factory=list)
    terms: frozenset[str] = frozenset()
    corrections: dict[str, str] = field(default_factory=dict)
