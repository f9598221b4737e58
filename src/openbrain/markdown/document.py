"""A file's bytes as plain text, and back again with only the changed lines rewritten.

Everything else in this package works on that text. It has no byte order mark, ends its lines with
LF, and shows a label in place of each secret, each byte that is not text, and in a note, of
encoded data.
"""

import codecs
import io
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from openbrain.base.encoding import detect_encoding
from openbrain.base.errors import ConflictError
from openbrain.base.masking import find_secrets
from openbrain.domain import encoded

_ENDING = re.compile(r"(\r\n|\r|\n)")
_LABEL = re.compile("\\[masked [\\w ]{1,20}\\]|\ufffd")
_UNREADABLE = re.compile("[\0\ud800-\udfff]")
_GAP = "\0"


class _Line(NamedTuple):
    shown: str
    real: str
    ending: str
    hidden: list[tuple[str, str]]  # Each label in it, and what that stands for.


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Document:
    def __init__(self, name: str, data: bytes, *, mask: bool = True, is_note: bool = False) -> None:
        self._name = name
        self.encoding, self._errors = _codec(data)
        try:
            real = data.decode(self.encoding, self._errors)
        except UnicodeDecodeError:  # Wide text that was cut short; one byte is one character.
            self.encoding, self._errors = "ascii", "surrogateescape"
            real = data.decode(self.encoding, self._errors)
        self._mark = "\ufeff" if real.startswith("\ufeff") else ""
        self._real = real.removeprefix(self._mark)
        self._is_note = is_note
        self._encoded: dict[str, str] = {}  # By label.
        if is_note and (spans := encoded.find_encoded(self._real)):
            spans = _outside_secrets(spans, self._real) if mask else spans
            self._real, self._encoded = encoded.set_aside(self._real, spans)
        secrets = find_secrets(self._real) if mask else []
        self._spans = [(each.start, each.end, each.mask) for each in secrets]
        if secrets or _UNREADABLE.search(self._real):
            self.text = "\n".join(line.shown for line in self._lines())
        else:
            self.text = with_lf(self._real)

    def with_text(self, text: str) -> bytes:
        old, new = self._lines(), with_lf(text).split("\n")
        usual = Counter(line.ending for line in old[:-1]).most_common(1)
        usual_ending = usual[0][0] if usual else "\n"
        lines: list[tuple[str, str]] = []
        for is_same, going, coming in hunks([line.shown for line in old], new):
            replaced = old[going]
            texts = [e.real for e in replaced] if is_same else self._unmasked(replaced, new[coming])
            endings = [line.ending for line in replaced] + [""] * len(texts)
            lines += zip(texts, endings, strict=False)
        pieces = [self._mark]
        for line, ending in lines[:-1]:
            follows_cr = not line and pieces[-1] == "\r"  # An LF would join it, and lose a line.
            ending = ending or usual_ending
            pieces += [line, "\r\n" if follows_cr and ending == "\n" else ending]
        whole = "".join([*pieces, lines[-1][0]])
        if self._is_note:
            whole = self._with_encoded(whole)
        try:
            return whole.encode(self.encoding, self._errors)
        except UnicodeEncodeError as error:
            raise ConflictError(
                f"{self._name} is saved as {self.encoding}, which cannot hold "
                f"{error.object[error.start]!r}. Save it as UTF-8, and repeat the change."
            ) from None

    def _with_encoded(self, text: str) -> str:
        """Put the encoded data back. Only the file has it, so no change may drop it."""
        old, new = (set(re.findall(encoded.LABEL, each)) for each in (self._real, text))
        for label in sorted(self._encoded.keys() - new):
            if with_lf(self._encoded[label]) not in with_lf(text):
                raise ConflictError(
                    f"That would erase an image or a drawing that only {self._name} holds. Keep "
                    f"{label} in the text, or edit the file by hand."
                )
        if unknown := sorted(new - old):
            raise ConflictError(
                f"{unknown[0]} stands for an image or a drawing that {self._name} does not hold. "
                "Leave it out, or edit the file by hand."
            )
        return re.sub(encoded.LABEL, lambda match: self._encoded.get(match[0], match[0]), text)

    def _unmasked(self, old: list[_Line], new: list[str]) -> list[str]:
        hidden = [each for line in old for each in line.hidden]
        if all(label == real for label, real in hidden):
            return new
        if [label for label, _ in hidden] != _LABEL.findall("\n".join(new)):
            raise ConflictError(
                f"That would overwrite a masked secret, or bytes that are not text, in "
                f"{self._name}. Leave the [masked …] part as it is, or edit the file by hand."
            )
        reals = (real for _, real in hidden)
        return [_LABEL.sub(lambda _: next(reals), line) for line in new]

    def _lines(self) -> list[_Line]:
        real = self._real
        spans = [*self._spans, *((*m.span(), "\ufffd") for m in _UNREADABLE.finditer(real))]
        spans += [(*match.span(), match[0]) for match in _LABEL.finditer(real)]
        pieces, hidden, position = [], [], 0
        for start, end, label in sorted(spans, key=lambda span: (span[0], -span[1])):
            if start >= position:
                pieces.append(real[position:start])
                hidden.append((label, real[start:end]))
                position = end
        parts = _ENDING.split(_GAP.join([*pieces, real[position:]]))
        remaining, lines = iter(hidden), []
        for line, ending in zip(parts[::2], [*parts[1::2], ""], strict=True):
            if _GAP not in line:
                lines.append(_Line(line, line, ending, []))
                continue
            first, *rest = line.split(_GAP)
            own = [next(remaining) for _ in rest]
            shown, whole = (
                first + "".join(pair[side] + text for pair, text in zip(own, rest, strict=True))
                for side in (0, 1)
            )
            lines.append(_Line(shown, whole, ending, own))
        return lines


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, slice, slice]]:
    """Each stretch of `old`, the stretch of `new` in its place, and whether they are the same."""
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[~n] != new[~n]), shortest - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    yield True, slice(0, head), slice(0, head)
    for tag, a, b, c, d in SequenceMatcher(
        None, old[head:old_end], new[head:new_end]
    ).get_opcodes():
        yield tag == "equal", slice(head + a, head + b), slice(head + c, head + d)
    yield True, slice(old_end, len(old)), slice(new_end, len(new))


def _outside_secrets(spans: list[encoded.Span], text: str) -> list[encoded.Span]:
    """The spans that do not start in a secret. A private key is base64 too, and is masked whole."""
    edges = [edge for secret in find_secrets(text) for edge in (secret.start, secret.end)]
    return [span for span in spans if bisect_right(edges, span[0]) % 2 == 0]


def _codec(data: bytes) -> tuple[str, str]:
    """One that gives back the very same bytes, the mark included."""
    name = detect_encoding(io.BytesIO(data)).removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        name += "-le" if data.startswith(codecs.BOM_LE) else "-be"
    return name, "surrogatepass" if name.startswith(("utf-16", "utf-32")) else "surrogateescape"
