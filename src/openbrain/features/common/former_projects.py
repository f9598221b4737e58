"""Pointing to what a project may have left under a shorter name."""

import shlex
from dataclasses import replace

from openbrain.base.project import former_names
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.domain.selection import Selection
from openbrain.features.common.by_role import in_role
from openbrain.features.common.repositories import notes_naming
from openbrain.store import memories
from openbrain.store.database import Connection


def under_former_names(context: Context, connection: Connection, project: str | None) -> list[str]:
    """A notice for each former name that has memories.

    They are not shown as this project's own, since other repositories had the same name.
    """
    own = Selection(namespaces=(context.namespace,), standings=("kept", "raw"), strict=True)
    names, notices = former_names(project), []
    notes = in_role(connection, own.namespaces, "project") if names else []
    for name in names:
        total = memories.count(connection, replace(own, project=name))
        if total := total + len(notes_naming(notes, name)):
            move = shlex.join(["brain", "project", "rename", name, project or ""])
            notices.append(
                f"The project {name}, which may be this one's former name, has "
                f"{count(total, 'memory')}. The user can see them with `{move} --dry-run`, and "
                "move them without that flag."
            )
    return notices
