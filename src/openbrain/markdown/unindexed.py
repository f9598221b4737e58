"""The files that link to notes without being one: canvases, and what Obsidian excludes."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from openbrain.markdown import canvas
from openbrain.markdown.document import Document
from openbrain.markdown.layout import Layout
from openbrain.markdown.scan import is_text


def unindexed(layout: Layout) -> Iterator[str]:
    """Their paths. It walks the whole vault, so it is not for every call."""
    exclusions = layout.obsidian.exclusions
    for top, folders, names in os.walk(layout.root):
        prefix = "".join(f"{part}/" for part in Path(top).relative_to(layout.root).parts)
        folders[:] = sorted(e for e in folders if not layout.is_foreign_folder(prefix + e))
        for name in sorted(names):
            path = prefix + name
            is_excluded = exclusions.filters and name.endswith(".md") and exclusions.has_file(path)
            if not (is_excluded or name.endswith(canvas.ENDING)):
                continue
            file = layout.root / path
            is_plain = is_text(path) and file.is_file() and not file.is_symlink()
            if is_plain and not layout.is_foreign_file(path, name):
                yield path


def canvas_links(layout: Layout) -> dict[str, list[str]]:
    """By the path of each canvas that is not excluded, what it links to."""
    links = {}
    for path in unindexed(layout):
        if path.endswith(canvas.ENDING) and not layout.is_excluded(path):
            with suppress(OSError):
                links[path] = canvas.targets_in(
                    Document(path, (layout.root / path).read_bytes()).text
                )
    return links
