"""Finding secrets in text, and replacing each with a label.

A secret needs a shape of its own or a sign before it: hashes and ids are worth remembering, so
looking random is not enough. Every pattern runs in linear time, and is compiled only when a text
calls for it.
"""

from __future__ import annotations

import re
import zlib
from collections import Counter
from functools import lru_cache

from openbrain.base.masking import shapes
from openbrain.base.masking.signs import IN_OTHER_LANGUAGES, PASSWORDS, SECRET_KEY, SIGNS, Sign
from openbrain.base.masking.tables import in_columns
from openbrain.base.masking.values import NO_SECRET, VALUE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# The rules as one pattern for each label, which is how the TypeScript client gets them. Of two
# matches that start together, the earlier label names both.
_PATTERNS = shapes.PATTERNS | {
    label: f"(?=(?:{'|'.join(each.pattern for each in signs)})(?!{NO_SECRET}){VALUE})"
    for label, signs in SIGNS.items()
}
# It changes with the rules, so that what was masked under others can be read again.
EDITION = zlib.crc32("".join(_PATTERNS.values()).encode())

_TRIGGER_AND_LABEL = [
    (trigger, label) for label, triggers in shapes.TRIGGERS.items() for trigger in triggers.split()
]
_WORDS = {word for signs in SIGNS.values() for sign in signs for word in sign.words}
_HEADINGS = {*PASSWORDS, *IN_OTHER_LANGUAGES, "pwd", "pw", "pass", "key", "token", "secret"}
_SHORTEST_SECRET = 8
_CUES = {*_WORDS, *(trigger for trigger, _ in _TRIGGER_AND_LABEL)}
_LONGEST_CUE = max(map(len, _CUES))
_BLOCK = 2048


class Secret:
    def __init__(self, start: int, end: int, label: str) -> None:
        self.start, self.end, self.label = start, end, label
        self.mask = f"[masked {label}]"


def find_secrets(text: str) -> list[Secret]:
    """The secrets in the text, in order, and none overlapping another."""
    if len(text) < _SHORTEST_SECRET:
        return []
    lower = text.replace("İ", "i").lower()  # The one letter whose lower case is longer.
    cues = _cues_in(lower)
    matches = [
        Secret(*match.span("secret" if "secret" in match.re.groupindex else 0), label)
        for label in {label: None for trigger, label in _TRIGGER_AND_LABEL if trigger in cues}
        for match in re.finditer(shapes.PATTERNS[label], text, re.ASCII)
    ]
    if places := {word: own for word, own in cues.items() if word in _WORDS}:
        for label, signs in SIGNS.items():
            matches += [Secret(*span, label) for span in _announced(text, places, signs)]
        ends = sorted(at + len(word) for word in places.keys() & _HEADINGS for at in places[word])
        matches += [Secret(*span, "secret") for span in in_columns(text, ends)]
    found: list[Secret] = []
    for each in sorted(matches, key=lambda each: each.start):
        if found and each.start < found[-1].end:
            found[-1].end = max(found[-1].end, each.end)
        else:
            found.append(each)
    return found


def _cues_in(lower: str) -> dict[str, list[int]]:
    """Where each word that may announce a secret stands."""
    if len(lower) <= _BLOCK:
        return _cues_in_block.__wrapped__(lower)
    found: dict[str, list[int]] = {}
    for start in range(0, len(lower), _BLOCK):
        for cue, places in _cues_in_block(lower[start : start + _BLOCK + _LONGEST_CUE]).items():
            found.setdefault(cue, []).extend(start + at for at in places)
    return found


@lru_cache(maxsize=1024)  # A long note is masked at each edit, and most of it stays as it was.
def _cues_in_block(block: str) -> dict[str, list[int]]:
    places = {cue: [e for e in _places(block, cue) if e < _BLOCK] for cue in _CUES if cue in block}
    return {cue: own for cue, own in places.items() if own}


def _places(text: str, word: str) -> Iterator[int]:
    at = -1
    while (at := text.find(word, at + 1)) >= 0:
        yield at


def _announced(
    text: str, places: dict[str, list[int]], signs: list[Sign]
) -> Iterator[tuple[int, int]]:
    """The span of each value after one of these signs.

    It finds what their joint pattern would, but looks only where one of their words stands.
    """
    candidates = [
        (at, at + len(word), sign)
        for sign in signs
        for word in sign.words
        for at in places.get(word, ())
    ]
    last, announced_at = range(0), -1
    for start, end, sign in sorted(candidates, key=lambda each: each[0]):
        if start != announced_at and (value := sign.value_after(text, start, end, last)):
            last, announced_at = value, start
            yield value.start, value.stop


class Masker:
    """Masks any number of values, counts what it found by label, and remembers that."""

    def __init__(self) -> None:
        self.found: Counter[str] = Counter()
        self.values: set[str] = set()

    def text(self, text: str) -> str:
        pieces, position = [], 0
        for secret in find_secrets(text):
            self.found[secret.label] += 1
            self.values.add(text[secret.start : secret.end])
            pieces += [text[position : secret.start], secret.mask]
            position = secret.end
        return "".join([*pieces, text[position:]])

    def value(self, value: Any) -> Any:
        """Mask every string inside a JSON-like value."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.text(key): self._entry(key, item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self.value(item) for item in value)
        return value

    def _entry(self, key: str, item: Any) -> Any:
        if isinstance(item, str) and re.search(SECRET_KEY, key, re.ASCII):
            return self.text(f"secret={item}").removeprefix("secret=")
        return self.value(item)
