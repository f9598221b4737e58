"""The reader: e5-small's lower layers with our own heads. `training/` makes its weights."""

from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from openbrain.base.sentences import Span
from openbrain.models.cache import WEIGHTS_FOLDER
from openbrain.models.chances import sigmoid, softmax
from openbrain.models.local import E5_SMALL, LocalModel
from openbrain.models.words import windows

if TYPE_CHECKING:
    from openbrain.models.network import Output

SOURCE = E5_SMALL
WEIGHTS = WEIGHTS_FOLDER / "reader.safetensors"
MOST_TOKENS = 192
_GISTS_KEPT = 2000
_LONGEST_GIST = 600

KINDS = (
    *("note", "decision", "insight", "meeting", "action"),
    *("reference", "question", "fact", "preference"),
)
NAME_TAGS = ("outside", "first", "inside")
ROLES = ("named", "owes", "is owed")
# Each head and its number of scores, in the order in which the graph gives them.
HEADS = {"kind": len(KINDS), "name": len(NAME_TAGS), "role": len(ROLES), "to_do": 2, "update": 1}


class Word(NamedTuple):
    span: Span
    in_name: float  # The chance that it is part of a person's name.
    starts_name: bool  # If it is.
    role: str  # In a to-do, if it is a name.
    in_to_do: float


class Reading(NamedTuple):
    kinds: dict[str, float]  # The chance of each.
    is_update: float  # The chance that it ends something, as far as its own words tell.
    words: list[Word]


class Reader(LocalModel):
    def __init__(self) -> None:
        super().__init__("reader", replace(SOURCE, adapter=WEIGHTS), MOST_TOKENS)
        self._gists: dict[str, Reading] = {}

    def gist(self, claim: str) -> Reading:
        """A claim's kind, and whether it sounds like news. One claim is judged against many."""
        opening = claim[:_LONGEST_GIST]
        return self._gists.get(opening) or self.read(opening)

    def unload(self) -> None:
        self._gists = {}
        super().unload()

    def read(self, text: str) -> Reading:
        """Read a text. Its kind is that of its opening."""
        network = self.network()
        parts = windows(text, network.pieces, MOST_TOKENS, marks_capitals=True)
        outputs = network.run([each.tokens for each in parts], _by_head)
        words = [
            Word(span, 1 - name[0], name[1] > name[2], ROLES[role], to_do[1])
            for part, heads in zip(parts, outputs, strict=True)
            for span, name, role, to_do in zip(
                part.spans,
                softmax(heads["name"][part.firsts]).tolist(),
                heads["role"][part.firsts].argmax(axis=1).tolist(),
                softmax(heads["to_do"][part.firsts]).tolist(),
                strict=True,
            )
        ]
        kinds = softmax(outputs[0]["kind"].mean(axis=0)).tolist()
        is_update = max(sigmoid(float(heads["update"].mean())) for heads in outputs)
        reading = Reading(dict(zip(KINDS, kinds, strict=True)), is_update, words)
        if len(text) <= _LONGEST_GIST:
            if len(self._gists) >= _GISTS_KEPT:
                self._gists = {}
            self._gists[text] = reading._replace(words=[])
        return reading


def _by_head(output: "Output") -> dict[str, "Output"]:
    ends = accumulate(HEADS.values())
    return {name: output[:, end - HEADS[name] : end] for name, end in zip(HEADS, ends, strict=True)}
