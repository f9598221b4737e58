"""The things still to be done in a text, each with its deadline and who owes it to whom."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from heapq import nlargest
from statistics import fmean

from openbrain.base.sentences import Span, sentence_spans
from openbrain.base.wording import shorten
from openbrain.domain.details import ActionItem
from openbrain.language.deadlines import deadline_in
from openbrain.language.people import Person
from openbrain.models.reader import Reading

Said = Callable[[str], datetime]  # When a sentence was written.

_TO_DO_FROM = 0.5
# "Need to ..." needs less, as does a lone sentence whose kind is action. They still need
# something: "Need to know basis" is nothing to do.
_ANNOUNCED_FROM = 0.1

_SUREST_WORDS = 3
_WHOLE_UP_TO = 100  # Characters. Of a longer sentence, only the part that is the to-do.
_JOINED_ON = re.compile(r"(?:, (?:and|but)|;) ")  # Before a clause that stands on its own.
_LONGEST_ITEM = 200
_MOST_ITEMS = 100
_LABEL_WORDS = r"(?:to[- ]?dos?|action(?: items?|s)?|next steps?)"
_LABEL = re.compile(rf"(?:[-*] )?{_LABEL_WORDS}(?: ?:| -|-(?!\w))\s*", re.IGNORECASE)
# A label on a line of its own, and the list under it: bullets, or else the lines up to a gap.
# A bullet may wrap onto indented lines, and have an empty line before it.
_BULLET = r"(?:[-*+•]|\d{1,3}[.)]) "
_HEADED_LIST = re.compile(
    rf"^[#* ]{{0,9}}{_LABEL_WORDS}[:* \r]{{0,9}}\n"
    rf"(?:[ \r]{{0,9}}\n)?((?:(?:[ \r]{{0,9}}\n)?[ \t]{{0,9}}{_BULLET}.+\n?"
    r"(?:[ \t]{1,9}\S.*\n?)*+)++|(?:[^\s#].*\n?)++)",
    re.IGNORECASE | re.MULTILINE,
)
_WRAPS = re.compile(rf"[ \r]{{0,9}}\n[ \t]{{1,9}}+(?!{_BULLET})")
_NOTHING = re.compile(r"none|nothing|n/a|tbd|[-–—]?", re.IGNORECASE)
_DONE = re.compile(r"(?:[-*] |\d+[.)] )?(?:(?:done|finished)(?::| [-–—])|~~|[✓✔✅])", re.IGNORECASE)
_NEED_TO = re.compile(
    r"(?:(?:i|we) )?(?:still )?(?:need|have|remember|don't forget|remind me) to ", re.IGNORECASE
)
_LEAD_IN = re.compile(
    rf"(?:{_LABEL.pattern}|{_BULLET}(?:\[ \] )?)?(?:{_NEED_TO.pattern})?", re.IGNORECASE
)
_CHECKBOX = re.compile(rf"{_BULLET}\[(.)\] ")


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
            span = _part_to_do(text, (start, end), marked)
            items.append(_item(text, span, (start, end), people, said))
    return _real(items)


def is_labelled(text: str) -> bool:
    """Whether it opens with a label such as TODO, by which its writer has said what it is."""
    return bool(_LABEL.match(text) or _HEADED_LIST.match(text))


def labelled_to_dos_in(text: str, said: Said, *, is_file: bool) -> list[ActionItem]:
    """The sentences that have a label such as TODO; for when there is no model to ask."""
    labelled = (span for span, has_label in _candidates(text, is_file) if has_label)
    return _real([_item(text, span, span, (), said) for span in labelled])


def _real(items: list[ActionItem]) -> list[ActionItem]:
    return [each for each in items if not _NOTHING.fullmatch(each.text)][:_MOST_ITEMS]


def _part_to_do(text: str, sentence: Span, marked: list[Span]) -> Span:
    """The sentence, without what else it states around the words that the reader has marked."""
    start, end = sentence
    if not marked:
        return sentence
    if end - start > _WHOLE_UP_TO:
        return marked[0][0], marked[-1][1]
    joints = [each.end() for each in _JOINED_ON.finditer(text, start, end)]
    return max((at for at in joints if at <= marked[0][0]), default=start), end


def _candidates(text: str, is_file: bool) -> Iterator[tuple[Span, bool]]:
    """The sentences that could be to-dos, and whether a label or a list's heading says so."""
    lists = list(_HEADED_LIST.finditer(text))
    for start, end in _unwrapped(text):
        is_heading = any(each.start() <= start < each.start(1) for each in lists)
        if box := _CHECKBOX.match(text, start):
            if box[1] == " " and not is_file:  # In a file, it is a task already.
                yield (start, end), True
        elif not (is_heading or _DONE.match(text, start)):
            is_listed = any(each.start(1) <= start < each.end(1) for each in lists)
            yield (start, end), is_listed or bool(_LABEL.match(text, start))


def _unwrapped(text: str) -> list[Span]:
    """Its sentences, where one that runs on in the indented lines of its bullet is whole."""
    spans: list[Span] = []
    for start, end in sentence_spans(text):
        if (
            spans
            and re.match(_BULLET, text[slice(*spans[-1])])
            and _WRAPS.match(text, spans[-1][1])
        ):
            spans[-1] = (spans[-1][0], end)
        else:
            spans.append((start, end))
    return spans


def _item(
    text: str, span: Span, sentence: Span, people: Sequence[Person], said: Said
) -> ActionItem:
    words = _LEAD_IN.sub("", " ".join(text[slice(*span)].split()), count=1).rstrip(" .;,")
    when = said(text[slice(*sentence)])
    named = [each for each in people if span[0] <= each.span[0] < span[1]]
    return ActionItem(
        text=shorten(words[:1].upper() + words[1:], _LONGEST_ITEM),
        due=deadline_in(text[slice(*span)], when) or deadline_in(text[slice(*sentence)], when),
        owner=next((each.name for each in named if each.role == "owes"), None),
        owed_to=next((each.name for each in named if each.role == "is owed"), None),
    )
