"""Finding the few memories that play a part of their own, such as projects and rules."""

from openbrain.domain.memory import Memory, Standing
from openbrain.language.facets import ROLE
from openbrain.store import labels
from openbrain.store.database import Connection


def in_role(
    connection: Connection, namespaces: tuple[str, ...], *roles: str, standing: Standing = "kept"
) -> list[Memory]:
    """The active memories with any of these roles, newest first."""
    found = labels.holders(connection, namespaces, ROLE, roles)
    active = [each for each in found if each.status == "active" and each.standing == standing]
    return sorted(active, key=lambda each: (each.created_at, each.number), reverse=True)
