"""The things still to be done in a text, each with its deadline and who owes it to whom."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from heapq import nlargest
from statistics import fmean

from openbrain.base.sentences import BULLET, Span, clause_spans, sentence_spans, unwrapped
from openbrain.base.wording import shorten
from openbrain.domain.details import ActionItem
from openbrain.language.deadlines import deadline_in
from openbrain.language.people import Person
from openbrain.markdown.syntax import structure
from openbrain.models.reader import Reading

Said = Callable[[str], datetime]  # When a sentence was written.

_TO_DO_FROM = 0.5
# "Need to ..." needs less, as does a lone sentence whose kind is action. They still need
# something: "Need to know basis" is nothing to do.
_ANNOUNCED_FROM = 0.1

_SUREST_WORDS = 3
_WHOLE_UP_TO = 100  # Characters. Of a longer sentence, only the part that is the to-do.
_LONGEST_ITEM = 200
_MOST_ITEMS = 100
_LABEL_WORDS = r"(?:to[- ]?dos?|action(?: items?|s)?|next steps?)"
_LABEL = re.compile(rf"(?:[-*] )?{_LABEL_WORDS}(?: ?:| -|-(?!\w))\s*", re.IGNORECASE)
# A label on a line of its own, and the list under it: bullets, or else the lines up to a gap.
_HEADED_LIST = re.compile(
    rf"^[#* ]{{0,9}}{_LABEL_WORDS}[:* \r]{{0,9}}\n"
    rf"(?:[ \r]{{0,9}}\n)?((?:(?:[ \r]{{0,9}}\n)?[ \t]{{0,9}}{BULLET}.+\n?"
    r"(?:[ \t]{1,9}\S.*\n?)*+)++|(?:[^\s#].*\n?)++)",
    re.IGNORECASE | re.MULTILINE,
)
_NOTHING = re.compile(r"none|nothing|n/a|tbd|[-–—]?", re.IGNORECASE)
_DONE = re.compile(r"(?:[-*] |\d+[.)] )?(?:(?:done|finished)(?::| [-–—])|~~|[✓✔✅])", re.IGNORECASE)
_NEED_TO = re.compile(
    r"(?:(?:i|we) )?(?:still )?(?:need|have|remember|don't forget|remind me) to ", re.IGNORECASE
)
_LEAD_IN = re.compile(
    rf"(?:{_LABEL.pattern}|{BULLET}(?:\[ \] )?)?(?:{_NEED_TO.pattern})?", re.IGNORECASE
)
_CHECKBOX = re.compile(rf"{BULLET}\[(.)\](?: |$)")


def to_dos_in(
    text: str, reading: Reading, people: Sequence[Person], said: Said, *, is_file: bool
) -> list[ActionItem]:
    """An item for each sentence in which the reader sees one."""
    items = []
    is_action = reading.kinds["action"] == max(reading.kinds.values())
    is_one_action = is_action and len(sentence_spans(text)) == 1
    for (start, end), has_label in _candidates(text, is_file):
        own = [word for word in reading.words if start <= word.span[0] < end]
        if not own:
            continue
        sureness = fmean(nlargest(_SUREST_WORDS, (word.in_to_do for word in own)))
        is_announced = is_one_action or _NEED_TO.match(text, start)
        needed = _ANNOUNCED_FROM if is_announced else _TO_DO_FROM
        if sureness >= needed or has_label:
            marked = [word.span for word in own if word.in_to_do >= _TO_DO_FROM]
            is_cut = marked and not has_label and end - start > _WHOLE_UP_TO
            span = (marked[0][0], marked[-1][1]) if is_cut else (start, end)
            own_part = span if is_cut else _from_its_clause(text, span, marked)
            items.append(_item(text, span, own_part, (start, end), people, said))
    return _real(items)


def is_labelled(text: str) -> bool:
    """Whether it opens with a label such as TODO, by which its writer has said what it is."""
    return bool(_LABEL.match(text) or _HEADED_LIST.match(text))


def labelled_to_dos_in(text: str, said: Said, *, is_file: bool) -> list[ActionItem]:
    """The sentences that have a label such as TODO; for when there is no model to ask."""
    labelled = (span for span, has_label in _candidates(text, is_file) if has_label)
    return _real([_item(text, span, span, span, (), said) for span in labelled])


def _real(items: list[ActionItem]) -> list[ActionItem]:
    return [each for each in items if not _NOTHING.fullmatch(each.text)][:_MOST_ITEMS]


def _from_its_clause(text: str, sentence: Span, marked: list[Span]) -> Span:
    """The sentence from the clause on in which the reader's marks start."""
    start, end = sentence
    starts = [start + at for at, _ in clause_spans(text[start:end])]
    return max((at for at in starts if marked and at <= marked[0][0]), default=start), end


def _candidates(text: str, is_file: bool) -> Iterator[tuple[Span, bool]]:
    """What could be a to-do, and whether a label, a box or a list's heading says that it is.

    A bullet of such a list is one to-do, however many sentences it has.
    """
    flat = unwrapped(text)
    lists = list(_HEADED_LIST.finditer(flat))
    code = structure(flat).code_lines if "[ ]" in flat else frozenset()
    for number, (start, line) in enumerate(_lines(flat)):
        whole = (start, start + len(line))
        is_heading = any(each.start() <= start < each.start(1) for each in lists)
        is_listed = any(each.start(1) <= start < each.end(1) for each in lists)
        if box := _CHECKBOX.match(line):
            is_open = box[1] == " " and box[0] != line and number not in code
            if is_open and not is_file:  # In a file, it is a task already.
                yield whole, True
        elif is_listed and re.match(BULLET, line):
            if not _DONE.match(line):
                yield whole, True
        elif not is_heading:
            for first, last in sentence_spans(line):
                has_label = is_listed or bool(_LABEL.match(line, first))
                if not _DONE.match(line, first):
                    yield (start + first, start + last), has_label


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line without its margins, and where that starts."""
    at = 0
    for line in text.split("\n"):
        yield at + len(line) - len(line.lstrip()), line.strip()
        at += len(line) + 1


def _item(
    text: str, shown: Span, own_part: Span, sentence: Span, people: Sequence[Person], said: Said
) -> ActionItem:
    """Its people and its date are those of `own_part`: a clause beside it may name others."""
    words = _bare(" ".join(text[slice(*shown)].split()))
    when = said(_bare(text[slice(*sentence)]))
    named = [each for each in people if own_part[0] <= each.span[0] < own_part[1]]
    return ActionItem(
        text=shorten(words[:1].upper() + words[1:], _LONGEST_ITEM),
        due=deadline_in(text[slice(*own_part)], when) or deadline_in(text[slice(*sentence)], when),
        owner=next((each.name for each in named if each.role == "owes"), None),
        owed_to=next((each.name for each in named if each.role == "is owed"), None),
    )


def _bare(words: str) -> str:
    return _LEAD_IN.sub("", words, count=1).rstrip(" .;,")
