"""Edits to a note's body that keep out of its code."""

import re
from bisect import bisect_left

from openbrain.base.errors import ConflictError, InvalidInputError
from openbrain.base.folding import caseless
from openbrain.base.wording import shorten
from openbrain.markdown.checkboxes import is_checkbox
from openbrain.markdown.document import with_lf
from openbrain.markdown.plugin_blocks import joined, parted
from openbrain.markdown.syntax import LIST_ITEM, Heading, structure


def appended(body: str, text: str, heading: str | None = None) -> str:
    """The body with the text added at its end, or under a heading.

    There it goes after the heading's own text and before any subheading. A missing heading is
    added. A plugin's closing block stays last.
    """
    own, closing = parted(body, heading and _parts(heading)[-1])
    return joined(_appended(own, text, heading), closing)


def _appended(body: str, text: str, heading: str | None) -> str:
    addition = _with_fence_closed(with_lf(text).strip("\n"))
    lines = _with_fence_closed(body).split("\n") if body else []
    end = len(lines)
    if heading:
        headings = structure(body).headings
        if own := _named(headings, heading):
            end = next((each.line for each in headings if each.line > own.line), end)
        else:
            addition = f"## {_parts(heading)[-1]}\n\n{addition}"
    at = end
    while at and not lines[at - 1].strip():
        at -= 1
    continues_list = LIST_ITEM.match(addition) and _ends_in_list(lines[:at])
    continues_table = at and addition.startswith("|") and lines[at - 1].startswith("|")
    before = [""] if at and not (continues_list or continues_table) else []
    after = [""] if at == end < len(lines) else []
    return "\n".join([*lines[:at], *before, addition, *after, *lines[at:]])


def section(body: str, *titles: str) -> range | None:
    """The lines under the first heading with any of these titles, subheadings included."""
    body = parted(body)[0]
    headings = structure(body).headings
    own = next((each for each in headings if caseless(each.title) in titles), None)
    if own is None:
        return None
    later = (each.line for each in headings if each.line > own.line and each.level <= own.level)
    return range(own.next_line, next(later, body.count("\n") + 1))


def section_text(body: str, *titles: str) -> str:
    lines = section(body, *titles)
    return "\n".join(body.split("\n")[lines.start : lines.stop]).strip() if lines else ""


def with_section(body: str, title: str, text: str) -> str:
    """Replace the heading's own prose. Its subheadings, tasks and code stay."""
    written, closing = parted(body)
    shape = structure(written)
    if own := _named(shape.headings, title):
        lines = written.split("\n")
        end = next((each.line for each in shape.headings if each.line > own.line), len(lines))
        staying = (
            n for n in range(own.next_line, end) if n in shape.code_lines or is_checkbox(lines[n])
        )
        rest = lines[next(staying, end) :]
        addition = _with_fence_closed(with_lf(text).strip("\n"))
        gap = [""] if rest else []
        return joined("\n".join([*lines[: own.next_line], "", addition, *gap, *rest]), closing)
    return appended(body, text, title)


def places_of(body: str, old: str, *, everywhere: bool, in_code: bool) -> list[int]:
    old, code = with_lf(old), structure(body).code_lines
    found = [match.start() for match in re.finditer(re.escape(old), body)]
    breaks = [match.start() for match in re.finditer("\n", body)]
    span = old.rstrip("\n").count("\n") + 1
    chosen = [at for at in found if in_code or not _cuts_code(code, bisect_left(breaks, at), span)]
    if not chosen:
        raise ConflictError(
            f"{shorten(old, 60)!r} is only inside a code block. Pass in_code to edit code."
            if found
            else f"The body does not hold {shorten(old, 60)!r}; it may have changed. "
            "Fetch the note, and copy the passage exactly."
        )
    if not everywhere and (
        len(chosen) > 1 or old in body[chosen[0] + 1 : chosen[0] + 2 * len(old) - 1]
    ):
        raise InvalidInputError(
            f"{shorten(old, 60)!r} occurs more than once. Give a longer passage, or replace_all."
        )
    return chosen


def with_passage(body: str, places: list[int], old: str, new: str) -> str:
    kept = zip([0, *(at + len(with_lf(old)) for at in places)], [*places, len(body)], strict=True)
    return with_lf(new).join(body[start:end] for start, end in kept)


def _cuts_code(code: frozenset[int], first: int, span: int) -> bool:
    """Whether a passage starts or ends inside a code block. It may hold whole ones."""
    return first in code or first + span - 1 in code


def _with_fence_closed(text: str) -> str:
    fence = structure(text).open_fence
    return f"{text}\n{fence}" if fence else text


def _ends_in_list(lines: list[str]) -> bool:
    for line in reversed(lines):
        if LIST_ITEM.match(line):
            return not line.lstrip().startswith(">")
        if not line[:1].isspace():
            break
    return False


def _parts(heading: str) -> list[str]:
    """Split a path of headings: "Plan > Risks" is the heading Risks under Plan."""
    return " ".join(heading.split()).lstrip("# ").split(" > ")


def _named(headings: list[Heading], heading: str) -> Heading | None:
    wanted = caseless(" > ".join(_parts(heading)))
    above: list[Heading] = []
    fitting = []
    for each in headings:
        above = [*(parent for parent in above if parent.level < each.level), each]
        trail = " > ".join(parent.title for parent in above)
        if f" > {caseless(trail)}".endswith(f" > {wanted}"):
            fitting.append((each, trail))
    if len(fitting) > 1:
        choices = "; ".join(repr(trail) for _, trail in fitting[:5])
        raise InvalidInputError(
            f"Several headings are called {heading!r}: {choices}. Name one in that form, or edit "
            "a passage under it."
        )
    return fitting[0][0] if fitting else None
