"""The answerer: whether a passage answers a question, and where. `training/` makes its weights."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from openbrain.models.cache import WEIGHTS_FOLDER, Source
from openbrain.models.chances import softmax
from openbrain.models.local import LocalModel
from openbrain.models.words import Pieces, Tokens

if TYPE_CHECKING:
    from openbrain.models.network import Output

# It has learned to mark an answer's first and last token, or its own first token if there is none.
SOURCE = Source("deepset/tinyroberta-squad2", "12b287c9df677e28b07f0a023850dba68c997dbf")
WEIGHTS = WEIGHTS_FOLDER / "answerer.safetensors"
MOST_TOKENS = 400

_START, _SEPARATOR = 0, 2
_WORD = re.compile(r"\S{1,60}")
_MOST_PIECES = 16
_LONGEST_QUESTION = 64


class Pair(NamedTuple):
    tokens: Tokens
    offsets: list[int]  # Of the passage's tokens, which stand last but for one separator.


class Reading(NamedTuple):
    score: float  # The log odds that it answers.
    places: list[tuple[int, float]]  # If it does: offsets, and the chance that it is there.


class Answerer(LocalModel):
    def __init__(self) -> None:
        super().__init__("answerer", replace(SOURCE, adapter=WEIGHTS), MOST_TOKENS)

    def read(self, question: str, passages: Sequence[str]) -> list[Reading]:
        network = self.network()
        pairs = [pair_of(question, passage, network.pieces) for passage in passages]
        outputs = network.run([each.tokens for each in pairs], lambda output: output)
        return [_reading(pair.offsets, each) for pair, each in zip(pairs, outputs, strict=True)]


def pair_of(question: str, passage: str, pieces: Pieces) -> Pair:
    asked = [id for _, id in _placed(question, pieces)][:_LONGEST_QUESTION]
    told = _placed(passage, pieces)[: MOST_TOKENS - len(asked)] or [(0, _SEPARATOR)]
    ids = [_START, *asked, _SEPARATOR, _SEPARATOR, *(id for _, id in told), _SEPARATOR]
    return Pair(Tokens(ids, [0] * len(ids)), [offset for offset, _ in told])


def _placed(text: str, pieces: Pieces) -> list[tuple[int, int]]:
    """Each token after the offset of its word. A word's first token includes the space."""
    return [
        (word.start(), id)
        for word in _WORD.finditer(text)
        for id in pieces(f" {word[0]}" if word.start() else word[0])[:_MOST_PIECES]
    ]


def _reading(offsets: list[int], output: "Output") -> Reading:
    import numpy as np

    own = output[-1 - len(offsets) : -1]
    margins = np.logaddexp.reduce(own) - output[0]
    chances = softmax(own.T).mean(axis=0).tolist()
    return Reading(float(margins.mean()), list(zip(offsets, chances, strict=True)))
