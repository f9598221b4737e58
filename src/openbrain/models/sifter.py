"""The sifter: which of a user's sentences will matter later. `training/` makes its weights."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from openbrain.models.cache import WEIGHTS_FOLDER
from openbrain.models.chances import sigmoid, softmax
from openbrain.models.local import E5_SMALL, LocalModel
from openbrain.models.words import CLS, SEP, Pieces, Tokens

if TYPE_CHECKING:
    from openbrain.models.network import Output

SOURCE = E5_SMALL
WEIGHTS = WEIGHTS_FOLDER / "sifter.safetensors"
MOST_TOKENS = 224
KINDS = ("passing", "decision", "preference", "correction", "fact")
# Each head and its number of scores, in the order in which the graph gives them.
HEADS = {"answered": 1, "kind": len(KINDS), "leans": 1}

_TOKENS_OF_QUESTION = 96
_TOKENS_OF_SENTENCE = 80
_MOST_PIECES = 5
_WORD = re.compile(r"[^\W_]{1,40}|[^\s*`_]")


class Sifted(NamedTuple):
    """What the sifter makes of one of the user's sentences."""

    kinds: dict[str, float]  # The chance of each.
    leans: float  # The chance that it needs the assistant's words to be understood.
    answers: dict[int, float]  # By its place, how well each of those would serve.


class Exchange(NamedTuple):
    """The end of what the assistant said, and as much of the reply as is read at once."""

    tokens: Tokens
    asked: dict[int, slice]  # By a sentence's place, its tokens.
    said: dict[int, slice]


class Sifter(LocalModel):
    def __init__(self) -> None:
        super().__init__("sifter", replace(SOURCE, adapter=WEIGHTS), MOST_TOKENS)

    def sift(self, asked: Sequence[str], said: Sequence[str]) -> list[Sifted]:
        """Read the user's sentences, after the assistant's that came before them."""
        network = self.network()
        parts = exchanges(asked, said, network.pieces)
        outputs = network.run([each.tokens for each in parts], lambda output: output)
        return [
            _sifted(output, part.asked, tokens)
            for part, output in zip(parts, outputs, strict=True)
            for tokens in part.said.values()
        ]


def exchanges(asked: Sequence[str], said: Sequence[str], pieces: Pieces) -> list[Exchange]:
    """The inputs that cover every sentence of `said`. A token's type says whose it is."""
    ending: list[tuple[int, list[int]]] = []
    for place in reversed(range(len(asked))):
        tokens = _tokens_of(asked[place], pieces)
        if sum(len(each) for _, each in ending) + len(tokens) > _TOKENS_OF_QUESTION:
            break
        ending.insert(0, (place, tokens))
    opening, spans = [CLS], {}
    for place, tokens in ending:
        spans[place] = slice(len(opening), len(opening) + len(tokens))
        opening += tokens

    found: list[Exchange] = []
    for place, sentence in enumerate(said):
        tokens = _tokens_of(sentence, pieces)
        if not found or len(found[-1].tokens.ids) + len(tokens) > MOST_TOKENS:
            found.append(Exchange(Tokens([*opening], [0] * len(opening)), spans, {}))
        ids, type_ids = found[-1].tokens
        found[-1].said[place] = slice(len(ids), len(ids) + len(tokens))
        ids += tokens
        type_ids += [1] * len(tokens)
    return found


def _tokens_of(sentence: str, pieces: Pieces) -> list[int]:
    words = _WORD.findall(sentence[:1000])
    tokens = [token for word in words for token in pieces(word)[:_MOST_PIECES]]
    return [*tokens[:_TOKENS_OF_SENTENCE], SEP]


def _sifted(output: "Output", asked: dict[int, slice], own: slice) -> Sifted:
    scores = output[own].mean(axis=0)
    return Sifted(
        kinds=dict(zip(KINDS, softmax(scores[1:-1]).tolist(), strict=True)),
        leans=sigmoid(float(scores[-1])),
        answers={place: sigmoid(float(output[at, 0].mean())) for place, at in asked.items()},
    )
