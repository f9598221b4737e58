"""The files that a new vault starts with. None of them is indexed, so none crowds out an answer."""

import json

from openbrain.markdown.layout import CONFIG_FILE, FOLDERS, TRASH, Layout
from openbrain.markdown.notes import NOT_INDEXED
from openbrain.markdown.templates import BUILT_IN

_CONFIG = {"git": {"autoCommit": False, "autoPush": False}}
_GUIDE = f"""\
---
{NOT_INDEXED}: false
---
# How this vault is kept

Every markdown file here is a note that Open Brain can find. Edit them with any program.

| Folder | Holds |
|---|---|
| {{inbox}} | Captures, until they are filed |
| {{daily}} | A note a day, with its log and tasks |
| {{projects}} | Goal, tasks and log; `status` is active, idea, paused, done or dropped |
| {{areas}}, {{people}}, {{reference}}, {{notes}} | What lasts |
| {{archive}} | What is over |
| {{templates}} | What new notes start with, by kind |

A task is a checkbox in any note: `- [ ] Send the offer 📅 2030-01-31`. A note that lists another
under `supersedes` has replaced it, so trust the newer one. Leave `brain_id` as it is.
"""


def starter_files(layout: Layout, name: str) -> dict[str, str]:
    files = {
        CONFIG_FILE: json.dumps({"name": name} | _CONFIG, indent=2) + "\n",
        ".gitignore": f"{TRASH}/\n.obsidian/workspace*.json\n",
        "BRAIN.md": _GUIDE.format(**{key: folder or "." for key, folder in layout.folders.items()}),
    }
    files |= {layout.place("templates", f"{kind}.md"): text for kind, text in BUILT_IN.items()}
    # Git keeps no empty folder.
    placeholders = (
        layout.place(key, ".gitkeep") for key in FOLDERS if key not in ("templates", "agents")
    )
    return files | {e: "" for e in placeholders if not any((layout.root / e).parent.glob("[!.]*"))}
