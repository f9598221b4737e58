"""The judge: whether one claim ends an earlier one. `training/` makes its weights."""

import re
from collections.abc import Sequence
from dataclasses import replace

from openbrain.models.cache import WEIGHTS_FOLDER, Source
from openbrain.models.local import LocalModel
from openbrain.models.words import Pieces, Tokens

# It has learned which statements exclude each other, though not which are about the same thing.
SOURCE = Source("cross-encoder/nli-deberta-v3-xsmall", "a150876415327c80daeff35ca6f68f5ed8cf5c24")
WEIGHTS = WEIGHTS_FOLDER / "judge.safetensors"
MOST_TOKENS = 128

_CLS, _SEP = 1, 2
_WORD = re.compile(r"[^\W_]{2,}|\d")
_CHUNK = re.compile(r"\S{1,40}")
_MOST_PIECES = 20


class Judge(LocalModel):
    def __init__(self) -> None:
        super().__init__("judge", replace(SOURCE, adapter=WEIGHTS), MOST_TOKENS)

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each older and newer claim, a score that rises with the chance of a change."""
        if not pairs:  # Nothing is loaded for that.
            return []
        network = self.network()
        tokens = [pair_tokens(*each, network.pieces) for each in pairs]
        return network.run(tokens, lambda output: float(output.mean()))


def pair_tokens(older: str, newer: str, pieces: Pieces) -> Tokens:
    """Two claims as one input. A token's type says which claim it is in, and whether the other has
    its word too: a small model is slow to learn that by itself."""
    ids, type_ids = [_CLS], [0]
    for side, (own, other) in enumerate([(older, newer), (newer, older)]):
        others_words, room = _words_in(other), len(ids) + MOST_TOKENS // 2 - 2
        for chunk in _CHUNK.findall(own):
            tokens = pieces(chunk)[:_MOST_PIECES]
            if len(ids) + len(tokens) > room:
                break
            words = _words_in(chunk)
            ids += tokens
            type_ids += [side + 2 if words and words <= others_words else side] * len(tokens)
        ids.append(_SEP)
        type_ids.append(side)
    return Tokens(ids, type_ids)


def _words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
