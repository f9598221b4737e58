"""Named-entity recognition: the people, firms, places and products that an English text names."""

from typing import Literal, NamedTuple

from openbrain.base.sentences import Span
from openbrain.models.cache import Source
from openbrain.models.chances import softmax
from openbrain.models.local import LocalModel
from openbrain.models.words import windows

Sort = Literal["person", "organization", "place", "other"]

_SOURCE = Source("dslim/distilbert-NER", "dfa2838a127384aabb82ed7719e16dab84c42a2a")
_MOST_TOKENS = 192
# After the score for no name, it has two for each of these: the first word, and a later one.
_SORTS: tuple[Sort, ...] = ("person", "organization", "place", "other")


class Word(NamedTuple):
    span: Span
    in_name: float  # The chance that it is part of a name.
    starts_name: bool  # If it is.
    sort: Sort


class Tagger(LocalModel):
    def __init__(self) -> None:
        super().__init__("distilbert-NER", _SOURCE, _MOST_TOKENS)

    def tag(self, text: str) -> list[Word]:
        network = self.network()
        parts = windows(text, network.pieces, _MOST_TOKENS, marks_capitals=False)
        words = []
        for part, chances in zip(
            parts, network.run([e.tokens for e in parts], softmax), strict=True
        ):
            for span, own in zip(part.spans, chances[part.firsts], strict=True):
                sort, is_later = divmod(int(own[1:].argmax()), 2)
                words.append(Word(span, 1 - float(own[0]), not is_later, _SORTS[sort]))
        return words
