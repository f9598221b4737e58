"""What a new note starts with."""

import re
from datetime import datetime
from typing import NamedTuple

from openbrain.base.folding import caseless
from openbrain.markdown import frontmatter
from openbrain.markdown.document import Document
from openbrain.markdown.edits import inside
from openbrain.markdown.layout import Layout
from openbrain.markdown.locales import ENGLISH, Locale
from openbrain.markdown.moments import formatted

BUILT_IN = {
    "project": "# {{title}}\n\n## Goal\n\n{{goal}}\n\n## Tasks\n\n## Notes\n\n## Log\n",
    "daily": "# {{title}}\n\n## Focus\n\n## Log\n\n## Tasks\n\n## Notes\n",
}

_PLACEHOLDER = re.compile(r"\{\{ *(date|time|title|goal) *(?::([^}]{0,200}))?\}\}", re.IGNORECASE)
_TEMPLATER_TITLE = re.compile(r"<% *tp\.file\.title *%>")
_TEMPLATER = re.compile(r"<%(?:(?!<%).)*?%>", re.DOTALL)
_BY_DEFAULT = {"date": "YYYY-MM-DD", "time": "HH:mm"}


class Filled(NamedTuple):
    header: str
    body: str
    had_scripts: bool


def find(layout: Layout, name: str) -> str | None:
    """A template's text, by its name in the templates folder.

    The name may be in any case, with or without " Template".
    """
    paths = [f"{layout.daily_template}.md"] if name == "daily" and layout.daily_template else []
    wanted = caseless(name).removesuffix(".md")
    paths += [
        each.relative_to(layout.root).as_posix()
        for each in sorted((layout.root / layout.place("templates", "")).glob("*.md"))
        if caseless(each.stem) in (wanted, f"{wanted} template")
    ]
    files = (inside(layout.root, path) for path in paths)
    return next((Document(name, each.read_bytes()).text for each in files if each.is_file()), None)


def filled(
    template: str, moment: datetime, title: str, goal: str = "", locale: Locale = ENGLISH
) -> Filled:
    def value(match: re.Match[str]) -> str:
        name = match[1].lower()
        if name in _BY_DEFAULT:
            return formatted(moment, (match[2] or _BY_DEFAULT[name]).strip(), locale)
        return title if name == "title" else goal

    def in_yaml(item: object) -> object:
        if isinstance(item, list):
            return [in_yaml(each) for each in item]
        if isinstance(item, str):
            return re.sub("⦃\\d+⦄", lambda match: values.get(match[0], match[0]), item)
        return item

    def set_aside(match: re.Match[str]) -> str:
        values[mark := f"⦃{len(values)}⦄"] = value(match)
        return mark

    template, scripts = _TEMPLATER.subn("", _TEMPLATER_TITLE.sub("{{title}}", template))
    header, body = frontmatter.split(template)
    # A title goes in as a value, so that a colon or a quote in it cannot break the YAML.
    values: dict[str, str] = {}
    header = _PLACEHOLDER.sub(set_aside, header)
    header = frontmatter.updated(
        header, {k: in_yaml(v) for k, v in frontmatter.read(header).items()}
    )
    body = _PLACEHOLDER.sub(value, body if goal else body.replace("{{goal}}\n\n", ""))
    return Filled(header, body.strip("\n"), bool(scripts))
