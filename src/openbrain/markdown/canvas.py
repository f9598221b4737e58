"""The links of an Obsidian canvas: cards that show a file, and links in the text of others."""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from openbrain.markdown.links import links_in

ENDING = ".canvas"

# Not parsed and written anew, so that an edit changes only the bytes that it means.
_VALUE = r'"(?P<key>file|text)"\s*:\s*(?P<value>"(?:[^"\\]|\\.)*+")'


def targets_in(canvas: str) -> list[str]:
    """What it links to. A card's path starts with a slash, as it counts from the vault's top."""
    targets = []
    for match in re.finditer(_VALUE, canvas):
        if match["key"] == "text":
            targets += [link.target for link in links_in(_value(match))]
        elif path := _value(match):
            targets.append(f"/{path}")
    return targets


def rewritten(canvas: str, new_path: Callable[[str], str], new_text: Callable[[str], str]) -> str:
    def card(match: re.Match[str]) -> str:
        old = _value(match)
        new = new_path(old) if match["key"] == "file" else new_text(old)
        if new == old:
            return match[0]
        return match[0].removesuffix(match["value"]) + json.dumps(new, ensure_ascii=False)

    return re.sub(_VALUE, card, canvas)


def _value(match: re.Match[str]) -> str:
    with suppress(ValueError):
        return str(json.loads(match["value"]))
    return ""
