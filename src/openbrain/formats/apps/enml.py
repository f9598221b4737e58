"""From the HTML of an Evernote note to markdown, with each of its kinds of to-do as a checkbox."""

import re
import warnings

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from openbrain.formats.apps.app import Reading

# Private characters stand for the boxes until the lines are known.
_OPEN, _DONE = "\U000f0000", "\U000f0001"
_BOX = re.compile(f"([{_OPEN}{_DONE}]) *")
_MARGIN = re.compile(r"[ >]*+(?:(?:[-*+]|\d{1,9}\.) ++)?")
_GAP_IN_A_CHECKLIST = re.compile(r"^( *+- \[[ x]\] .*+)\n\n(?= *+- \[[ x]\] )", re.MULTILINE)
_STYLE = re.compile(r"-en-([\w-]{1,30}): ?([^;]{0,100})")
_INLINE = frozenset({"a", "b", "strong", "i", "em", "s", "strike", "del", "u", "span", "font"})
_OF_A_TABLE = ["table", "thead", "tbody", "tr", "td", "th"]
_CONVERTER = MarkdownConverter(
    heading_style="atx",
    bullets="-",
    escape_asterisks=False,
    escape_underscores=False,
    table_infer_header=True,
)


def as_markdown(enml: str, tasks: dict[str, list[str]], reading: Reading) -> str:
    """`tasks` has the lines of the note's tasks, by the id of the group that shows them."""
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        page = BeautifulSoup(enml, "html.parser")
    note = page.find("en-note") or page
    reading.leave_out("encrypted passage", number=len(note.find_all("en-crypt")))
    for unread in note.find_all(["en-crypt", "img"]):
        unread.extract()
    unplaced = dict(tasks)
    for tag in note.find_all(style=_STYLE):
        _apply_style(tag, unplaced)
    for box in note.find_all("en-todo"):
        _mark(box)
    for inner in note.select(":is(ul, ol) > :is(ul, ol)"):  # Evernote puts it beside its item.
        if item := inner.find_previous_sibling("li"):
            item.append(inner)
    for link in note.find_all("a", href=re.compile("^(?:evernote|data):")):
        link.unwrap()
    lines = _CONVERTER.convert_soup(note).replace("\xa0", " ").split("\n")
    text = "\n".join(map(_with_checkboxes, lines))
    text = "\n\n".join([text, *(line for group in unplaced.values() for line in group)])
    return _GAP_IN_A_CHECKLIST.sub("\\1\n", re.sub(r"\n{3,}", "\n\n", text))


def _apply_style(tag: Tag, tasks: dict[str, list[str]]) -> None:
    """Newer versions say what an element is in its style, as in `--en-checked:true`."""
    style = {name: value.strip() for name, value in _STYLE.findall(str(tag["style"]))}
    if tag.name == "li" and "checked" in style:
        first = tag.find(string=re.compile(r"\S"))
        if first and not tag.find("en-todo"):
            first.insert_before(Tag(name="en-todo", attrs={"checked": style["checked"]}))
    elif style.get("task-group") == "true":  # It holds only an advertisement for tasks.
        tag.string = "\n".join(tasks.pop(style.get("id", ""), []))
    elif style.get("codeblock") == "true":
        lines = [each.get_text() for each in tag.find_all("div", recursive=False)]
        tag.name, tag.string = "pre", "\n".join(lines) or tag.get_text()


def _mark(box: Tag) -> None:
    if table := box.find_parent("table"):  # A row of markdown cannot hold a checkbox.
        for part in [table, *table.find_all(_OF_A_TABLE)]:
            part.name = "div"
    place = box
    while place.parent and place.parent.name in _INLINE and not place.previous_sibling:
        place = place.parent
    place.insert_before(_DONE if str(box.get("checked")).lower() == "true" else _OPEN)
    box.unwrap()


def _with_checkboxes(line: str) -> str:
    """Each box starts an item of a list, on a line of its own."""
    before, *rest = _BOX.split(line.rstrip())
    if not rest:
        return before
    is_margin = bool(_MARGIN.fullmatch(before))
    lines = [] if is_margin or not before.strip("# *") else [before]
    margin = before if is_margin else ""
    if not margin.strip(" >"):
        margin = f"{margin if '>' in margin else ''}- "
    for box, text in zip(rest[::2], rest[1::2], strict=True):
        if text.strip():
            lines.append(f"{margin}[{'x' if box == _DONE else ' '}] {text.strip()}")
    return "\n".join(lines)
