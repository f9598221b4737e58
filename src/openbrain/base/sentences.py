"""Cutting text into sentences, and into the claims that can end one by one."""

import re
from collections.abc import Collection

Span = tuple[int, int]

_BOUNDARY = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DMdm]r\.)(?<!\b(?:Ms|St|vs)\.)(?<!\b[Mm]rs\.)(?<!\bProf\.)"
    r"(?<!\be\.g\.)(?!(?<=\d\.) (?:J[au]n|Feb|März|Apr|Mai|Juli|Aug|Sep|Okt|Nov|Dez))"  # 3. Mai
    r"(?<!\bi\.e\.)(?<!\bapprox\.)(?!(?<=\b[ap]\.m\.) [a-z])"
    r"(?<!^\d\.)(?<!\n\d\.)(?<!\n\d\d\.)"  # A list's number.
    r"[ \t]++(?=\S)|(?<=[。！？])|\n++"
)
BULLET = r"(?:[-*+•]|\d{1,3}[.)]) "
_LIST_MARKER = re.compile(rf"((?:{BULLET})?)((?:\[.\] )?)")
# A list's item runs on in indented lines. Between two items, a long one needs no indent.
_WRAPPED_ITEM = re.compile(
    rf"^[ \t]*+{BULLET}.*+(?:\n[ \t]++(?!{BULLET}|```)\S.*+"
    rf"|(?<=.{{30}})(?:\n[a-z][^\n:]*+$){{1,5}}+(?=\n[ \t]*+{BULLET}))++",
    re.MULTILINE,
)
# A paragraph's line was wrapped if it is long, or if a lower-case word follows it.
_WRAP = re.compile(
    r"^(?![ \t]*+(?:#|\||```))(?:(?P<long>[^\r\n]{55})|[^\r\n]{25})[^\r\n]*+(?<![:。])(?<!  )"
    rf"(?P<end>\r?\n(?:> ?)?)(?![ \t]*+(?:{BULLET}|[#|>]|```|[-=]{{3}}|[\w-]++: |\r?$))"
    r"(?(long)|(?=[a-z]))",
    re.MULTILINE,
)
# Between two clauses that can each stand alone. A bare "and" needs a subject and a verb after it.
_JOINT = re.compile(
    r"(?:, (?:and|but|so)|;| [-–—]"
    r"| and(?= (?:\w{1,20} ){1,3}(?:is|are|will|needs?|has|have|must|should|owes?)\b)) "
)
CLAIMS_READ_UP_TO = 20_000  # Characters. No conflict lies further into a text.
_LONGEST_CUT = 1000  # Characters. A longer sentence is not prose.
_ONE_CLAIM_UP_TO = 150  # Characters. The sentences of so short a note are one thought.
_FEWEST_WORDS = 3


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> list[Span]:
    spans, start = [], 0
    boundaries = [each.span() for each in _BOUNDARY.finditer(unwrapped(text))]
    for end, following in [*boundaries, (len(text), 0)]:
        part = text[start:end]
        if stripped := part.strip():
            first = start + len(part) - len(part.lstrip())
            spans.append((first, first + len(stripped)))
        start = following
    return spans


def unwrapped(text: str) -> str:
    """The text with each item of a list on one line. Every character keeps its place."""
    return _WRAPPED_ITEM.sub(lambda item: re.sub(r"[\r\n]", " ", item[0]), text)


def flowed(text: str) -> str:
    """The text with each paragraph on one line too. Every character keeps its place."""
    return _WRAP.sub(lambda line: line[0][: -len(line["end"])].ljust(len(line[0])), unwrapped(text))


def clauses(sentence: str) -> list[str]:
    return [sentence[start:end] for start, end in clause_spans(sentence)]


def clause_spans(sentence: str) -> list[Span]:
    if len(sentence) > _LONGEST_CUT:
        return [(0, len(sentence))]
    spans, start = [], 0
    for joint in _JOINT.finditer(sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() :]
        if not (is_fragment(before) or is_fragment(after)):
            spans.append((start, joint.start()))
            start = joint.end()
    return [*spans, (start, len(sentence))]


def is_fragment(words: str) -> bool:
    return len(words.split(maxsplit=_FEWEST_WORDS)) < _FEWEST_WORDS


def stands_in(words: str, text: str) -> bool:
    """Whether the text has these words, whatever its case and spacing, and though they are cut."""
    return words.rstrip("….").casefold() in " ".join(text.casefold().split())


def with_placeholders(text: str, ended: Collection[str]) -> str:
    """The text with a placeholder for each of these sentences and clauses."""
    for at, sentence in _last_to_first(text) if ended else ():
        for start, end in reversed(_parts(sentence, ended)):
            if sentence[start:end] in ended:
                text = text[: at + start] + "[superseded]" + text[at + end :]
    return text


def without(text: str, ended: Collection[str]) -> str:
    """The text as if these sentences and clauses had not been written. A list stays a list."""
    for at, sentence in _last_to_first(text) if ended else ():
        parts = [sentence[start:end] for start, end in _parts(sentence, ended)]
        kept = [each for each in parts if each not in ended]
        if kept == parts:
            continue
        before, after = text[:at], text[at + len(sentence) :]
        marker = _LIST_MARKER.match(sentence) if parts[0] in ended else None
        bullet, box = marker.groups() if marker else ("", "")
        rest_of_line, _, later_lines = after.partition("\n")
        if kept:
            text = before + bullet + box + "; ".join(kept).rstrip(".") + "." + after
        elif rest_of_line.strip() or before.rpartition("\n")[2].strip():
            text = before + bullet + after.lstrip(" \t")  # A remark on a box is no box.
        else:
            text = before.rstrip(" \t") + later_lines
    return text


def _parts(sentence: str, ended: Collection[str]) -> list[Span]:
    """Its clauses, unless it has ended as a whole."""
    return [(0, len(sentence))] if sentence in ended else clause_spans(sentence)


def _last_to_first(text: str) -> list[tuple[int, str]]:
    """Each sentence and its start, in the order in which changing one moves none of the rest."""
    return [(start, text[start:end]) for start, end in reversed(sentence_spans(text))]


def claim_spans(text: str) -> list[Span]:
    """Where its claims are: a short note is one, and a longer one has one in each sentence.

    A fragment goes with the sentence before it, or at the start, with the one after.
    """
    found = sentence_spans(text)
    if not found or (len(text) <= _ONE_CLAIM_UP_TO and len(found) <= 3):
        return [(found[0][0], found[-1][1])] if found else []
    claims = found[:1]
    for span in found[1:]:
        is_on_its_line = "\n" not in text[claims[-1][1] : span[0]]
        if is_on_its_line and any(is_fragment(text[slice(*e)]) for e in (span, claims[-1])):
            claims[-1] = (claims[-1][0], span[1])
        else:
            claims.append(span)
    return claims
