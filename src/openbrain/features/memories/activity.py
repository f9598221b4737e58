"""What each agent wrote."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Annotated

from openbrain.base.agents import agent_name
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Value, paged
from openbrain.domain.fields import Name, When
from openbrain.features.common.filters import Limit, Offset
from openbrain.features.common.views import Mention, mention
from openbrain.store import history
from openbrain.store.database import Connection

_SAMPLES = 3
_USUAL_REACH = timedelta(days=30)


class Stint(Value):
    actor: str
    session: str | None  # What `history` and `undo` take.
    batch: str | None  # Of an import.
    last_at: datetime
    actions: dict[str, int]  # How many memories each touched.
    latest: list[Mention]
    undone: dict[str, int]  # For how many of those each has been taken back.


class Activity(Page):
    ITEMS = "activity"

    activity: list[Stint]


@operation(
    Right.READ,
    family=Family.LIFECYCLE,
    help_group=HelpGroup.ASSISTANTS,
    help_line="Show what each assistant wrote",
)
def activity(
    context: Context,
    *,
    agent: Annotated[Name | None, "Only this one, such as codex."] = None,
    since: Annotated[When | None, "Instead of 30 days ago."] = None,
    limit: Limit = 20,
    offset: Offset = 0,
) -> Activity:
    """Show what each agent wrote, by session, the latest first."""
    grouped: dict[tuple[str, str | None, str | None], list[history.Tally]] = defaultdict(list)
    with context.reading() as connection:
        since_then = context.start_of(since) or context.now - _USUAL_REACH
        for each in history.tallies(
            connection, context.readable, since_then, any_scope=context.caller.is_person
        ):
            if not agent or agent_name(agent) in each.actor.lower().split("/"):
                grouped[each.actor, each.session, each.batch].append(each)
        shown, position = paged(list(grouped.values())[offset:], offset, limit)
        return Activity(activity=[_stint(context, connection, each) for each in shown], **position)


def _stint(context: Context, connection: Connection, tallies: list[history.Tally]) -> Stint:
    latest = tallies[0]
    stands = any(each.undone < each.memories for each in tallies)
    last = history.newest_first(
        connection,
        context.readable,
        actor=latest.actor,
        session=latest.session,
        brief=not (latest.batch or latest.action == "record"),
        undoable=True,
        between=(min(each.first for each in tallies), latest.last),
        any_scope=context.caller.is_person,
        limit=5 * _SAMPLES if stands else 0,
    )
    own = [
        memory
        for memory, change in last
        if change.batch == latest.batch and (change.batch or change.session == latest.session)
    ]
    distinct = {each.id: each for each in reversed(own)}
    return Stint(
        actor=latest.actor,
        session=latest.session,
        batch=latest.batch,
        last_at=latest.last_at,
        actions={each.action: each.memories for each in tallies},
        undone={each.action: each.undone for each in tallies if each.undone},
        latest=[Mention(**mention(each)) for each in reversed(distinct.values())][:_SAMPLES],
    )
