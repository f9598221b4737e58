"""Write what a user of this version would have stored, for every later version to open.

It goes to tests/released/FORMAT, once: files that are there are never written again.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from sample_brain import fill

from openbrain import Brain
from openbrain.core.principal import Principal
from openbrain.store.schema import REVISION

FOLDER = Path(__file__).parents[1] / "tests" / "released" / REVISION
PASSWORD = "a password for a test"


def seen(brain: Brain) -> dict[str, Any]:
    """What a later version has to show too. It may show more."""
    statuses = ("active", "superseded", "archived", "deleted")
    listed = [e for s in statuses for e in brain.browse(status=s, within="all", limit=500).memories]
    fields = {"text", "kind", "tags", "status", "path", "created_at", "valid_until", "version"}
    return {
        "memories": {each.id: each.model_dump(mode="json", include=fields) for each in listed},
        "tasks": sorted(
            f"{e.text} {e.status} {e.due}" for e in brain.task_list(status="all").tasks
        ),
        "pages": [each.topic for each in brain.wiki_list().pages],
        "conflicts": sorted(each.id for each in brain.conflicts_list().conflicts),
        "candidates": sorted(each.text for each in brain.candidates().candidates),
    }


def main() -> None:
    if FOLDER.exists():
        sys.exit(f"{FOLDER} exists. A new format needs a new migration.")
    os.environ["TZ"] = "UTC"
    with tempfile.TemporaryDirectory() as home, Brain.open(home) as brain:
        (FOLDER / "vault").mkdir(parents=True)
        spaces = {
            name: brain.acting_as(principal=Principal("owner", name)) for name in ("rows", "files")
        }
        spaces["files"].vault_attach(FOLDER / "vault")
        for each in spaces.values():
            fill(each)
            each.update(each.capture("Grüße, 你好").id, text="Grüße aus Köln, 你好")
            each.forget(each.capture("Taken back").id)
        brain.user_create("ana")
        brain.user_password("ana", password=PASSWORD)
        expected = {name: seen(each) for name, each in spaces.items()}
        spaces["rows"].export(FOLDER / "export.jsonl")
        brain.backup(FOLDER / "backup.zip")
        brain.close()
        shutil.copy(Path(home) / "brain.db", FOLDER)
    (FOLDER / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
