"""How near in meaning each candidate is, on one scale whichever models have read it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from openbrain.models.embedder import Calibration
from openbrain.search.query import Meaning

Floats = NDArray[np.floating[Any]]

# Measured on the tested models: this many standard deviations lie between unrelated texts and 1.
_SPREADS_TO_IDENTICAL = 7.5


class Nearness(NamedTuple):
    """The models' mean, each by its trust, in standard deviations of unrelated texts.

    Each value is NaN for a chunk that no trusted model has read.
    """

    absolute: float
    comparable: float  # With chunks that the model for notes has not read.
    cosine: float  # By the configured model alone.
    has_note_vector: bool


class Gauge:
    """Measures the candidates of one query."""

    def __init__(self, meanings: Sequence[Meaning], furthest: Sequence[float]) -> None:
        """`furthest` has, for each model, the cosine of the last candidate that it put forward."""
        self._meanings = meanings
        self._scales = np.array(list(map(_calibration, meanings, furthest))).reshape(-1, 2)
        self._offsets: Floats | None = None

    def measure(
        self, stored: Sequence[Sequence[bytes | None]], is_foreign: Sequence[bool]
    ) -> list[Nearness]:
        """`stored` has each model's vectors of the chunks."""
        if not (self._meanings and is_foreign):
            return [Nearness(np.nan, np.nan, np.nan, False)] * len(is_foreign)
        recipes = [each.recipe for each in self._meanings]
        cosines = np.array(list(map(_cosines, self._meanings, stored)))
        by_model = (cosines - self._scales[:, :1]) / self._scales[:, 1:]
        has_read, only_notes = ~np.isnan(cosines), np.array([each.only_notes for each in recipes])
        trust = has_read * [np.where(is_foreign, each.trust_abroad, each.trust) for each in recipes]
        shares = trust / np.where(trust.any(axis=0), trust.sum(axis=0), np.nan)
        if self._offsets is None:
            # In a store on one subject, one model may find everything nearer than another does.
            # That must not lift the notes, which only it reads, above the rest.
            both = has_read & has_read[0]
            ahead = (by_model - by_model[0]).sum(axis=1, where=both) / both.sum(axis=1).clip(1)
            self._offsets = ahead * only_notes
        absolute = (shares * np.where(has_read, by_model, 0)).sum(axis=0)
        comparable = absolute - self._offsets @ shares
        columns = (absolute, comparable, cosines[0], has_read[only_notes].any(axis=0))
        return list(map(Nearness, *(each.tolist() for each in columns)))


def unit_vectors(stored: Sequence[bytes | None], size: int) -> Floats:
    """With zeros where there is none."""
    blank = bytes(size)
    joined = np.frombuffer(b"".join(each or blank for each in stored), np.int8)
    floats = joined.reshape(len(stored), size).astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", floats, floats))
    return np.asarray(floats / np.maximum(lengths, 1)[:, None])


def _cosines(meaning: Meaning, stored: Sequence[bytes | None]) -> Floats:
    vectors = unit_vectors([meaning.vector, *stored], len(meaning.vector))
    return np.where([each is not None for each in stored], vectors[1:] @ vectors[0], np.nan)


def _calibration(meaning: Meaning, furthest: float) -> Calibration:
    """The model's own or, for one that we have not measured, an estimate from this search."""
    spread = max(1 - furthest, 1e-3) / _SPREADS_TO_IDENTICAL
    return meaning.recipe.calibration or Calibration(furthest, spread)
