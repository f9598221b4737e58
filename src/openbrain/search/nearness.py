"""How near in meaning each candidate is, on one scale whichever models have read it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from openbrain.models.embedder import Calibration
from openbrain.search.query import Meaning

Floats = NDArray[np.floating[Any]]

# Measured on the tested models: this many standard deviations lie between unrelated texts and 1.
_SPREADS_TO_IDENTICAL = 7.5


class Sight(NamedTuple):
    """What one model has of the candidates."""

    meaning: Meaning
    furthest: float  # The cosine of the last candidate that it put forward.
    vectors: Mapping[int, bytes]  # By chunk.

    @property
    def calibration(self) -> Calibration:
        """The model's own, or for one that we have not measured, an estimate from this search."""
        spread = max(1 - self.furthest, 1e-3) / _SPREADS_TO_IDENTICAL
        return self.meaning.recipe.calibration or Calibration(self.furthest, spread)

    def unit_vectors(self, chunks: Sequence[int]) -> Floats:
        """With zeros where a chunk has none."""
        blank = bytes(len(self.meaning.vector))
        joined = b"".join(self.vectors.get(chunk, blank) for chunk in chunks)
        return _unit(np.frombuffer(joined, np.int8).reshape(len(chunks), len(blank)))

    def cosines(self, unit_vectors: Floats) -> Floats:
        return np.asarray(unit_vectors @ _unit(np.frombuffer(self.meaning.vector, np.int8)))

    def measured(self, chunks: Sequence[int]) -> Floats:
        """Each chunk's nearness by this model alone; NaN if it has no vector."""
        vectors, (mean, deviation) = self.unit_vectors(chunks), self.calibration
        return np.where(vectors.any(axis=1), (self.cosines(vectors) - mean) / deviation, np.nan)


class Nearness(NamedTuple):
    """The models' mean, each by its trust, in standard deviations of unrelated texts.

    Both are NaN for a chunk that no trusted model has read.
    """

    absolute: float
    comparable: float  # With chunks that the model for notes has not read.


class Gauge:
    """Measures the candidates of one query."""

    def __init__(self) -> None:
        self._offsets: Floats | None = None

    def measure(
        self, sights: Sequence[Sight], chunks: Sequence[int], is_foreign: Sequence[bool]
    ) -> list[Nearness]:
        if not (sights and chunks):
            return [Nearness(np.nan, np.nan)] * len(chunks)
        recipes = [each.meaning.recipe for each in sights]
        by_model = np.stack([each.measured(chunks) for each in sights])
        trust = np.stack([np.where(is_foreign, each.trust_abroad, each.trust) for each in recipes])
        trust = trust * ~np.isnan(by_model)
        shares = trust / np.where(trust.any(axis=0), trust.sum(axis=0), np.nan)
        if self._offsets is None:
            # In a store on one subject, one model may find everything nearer than another does.
            # That must not lift the notes, which only it reads, above the rest.
            ahead = by_model - by_model[0]
            ahead = np.nansum(ahead, axis=1) / np.isfinite(ahead).sum(axis=1).clip(1)
            self._offsets = ahead * [each.only_notes for each in recipes]
        absolute = (shares * np.nan_to_num(by_model)).sum(axis=0)
        return list(map(Nearness, absolute.tolist(), (absolute - self._offsets @ shares).tolist()))


def _unit(vectors: NDArray[np.int8]) -> Floats:
    floats = vectors.astype(np.float32)
    lengths = np.sqrt(np.einsum("...i,...i", floats, floats))
    return np.asarray(floats / np.maximum(lengths, 1)[..., None])
