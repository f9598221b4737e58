"""Cutting text into sentences, and into the claims that can end one by one."""

import re

Span = tuple[int, int]

_BOUNDARY = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DMdm]r\.)(?<!\b(?:Ms|St|vs)\.)(?<!\b[Mm]rs\.)(?<!\bProf\.)"
    r"(?<!\be\.g\.)(?!(?<=\d\.) (?:J[au]n|Feb|März|Apr|Mai|Juli|Aug|Sep|Okt|Nov|Dez))"  # 3. Mai
    r"(?<!\bi\.e\.)(?<!\bapprox\.)(?!(?<=\b[ap]\.m\.) [a-z])"
    r"(?<!^\d\.)(?<!\n\d\.)(?<!\n\d\d\.)"  # A list's number.
    r"[ \t]++(?=\S)|(?<=[。！？])|\n++"
)
_ONE_CLAIM_UP_TO = 150  # Characters. The sentences of so short a note are one thought.
_FEWEST_WORDS = 3


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> list[Span]:
    spans, start = [], 0
    for end, following in [*(each.span() for each in _BOUNDARY.finditer(text)), (len(text), 0)]:
        part = text[start:end]
        if stripped := part.strip():
            first = start + len(part) - len(part.lstrip())
            spans.append((first, first + len(stripped)))
        start = following
    return spans


def claim_spans(text: str) -> list[Span]:
    """Where its claims are: a short note is one, and a longer one has one in each sentence.

    A fragment goes with the sentence before it, or at the start, with the one after.
    """
    found = sentence_spans(text)
    if not found or (len(text) <= _ONE_CLAIM_UP_TO and len(found) <= 3):
        return [(found[0][0], found[-1][1])] if found else []

    def is_fragment(span: Span) -> bool:
        return len(text[span[0] : span[1]].split(maxsplit=_FEWEST_WORDS)) < _FEWEST_WORDS

    claims = found[:1]
    for span in found[1:]:
        is_on_its_line = "\n" not in text[claims[-1][1] : span[0]]
        if is_on_its_line and (is_fragment(span) or is_fragment(claims[-1])):
            claims[-1] = (claims[-1][0], span[1])
        else:
            claims.append(span)
    return claims
