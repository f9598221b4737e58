"""The models that read notes. They are the same whichever embedder is chosen."""

from typing import NamedTuple, Self

from openbrain.models.judge import Judge
from openbrain.models.reader import Reader
from openbrain.models.tagger import Tagger


class NoteModels(NamedTuple):
    reader: Reader
    judge: Judge
    tagger: Tagger

    @classmethod
    def unloaded(cls) -> Self:
        return cls(Reader(), Judge(), Tagger())
