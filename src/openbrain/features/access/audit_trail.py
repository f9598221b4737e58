"""Reading the audit trail."""

from datetime import datetime
from typing import Annotated

from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Value, paged
from openbrain.domain.fields import When
from openbrain.features.common.filters import Limit, Offset
from openbrain.store import trail as trail_store


class TrailEntry(Value):
    at: datetime
    namespace: str
    actor: str
    source: str
    operation: str
    outcome: str
    targets: list[str]


class Trail(Page):
    ITEMS = "trail"

    trail: list[TrailEntry]


@operation(Right.ADMIN, writes=False, family=Family.ADMIN, help_group=HelpGroup.SERVER)
def trail(
    context: Context,
    *,
    everywhere: Annotated[bool, "In every namespace."] = False,
    since: Annotated[When | None, "Only since then."] = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Trail:
    """List the writes that came through a server, refused ones too, and what admins did."""
    with context.reading() as connection:
        found = trail_store.newest_first(
            connection,
            None if everywhere else context.namespace,
            context.start_of(since),
            offset,
            limit + 1,
        )
    shown, position = paged(found, offset, limit)
    return Trail(trail=[TrailEntry(**each._asdict()) for each in shown], **position)
