"""What each agent wrote."""

from datetime import datetime
from typing import Annotated

from openbrain.base.agents import agent_name
from openbrain.core.context import Context
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Value, paged
from openbrain.domain.fields import Name, When
from openbrain.features.filters import Limit, Offset
from openbrain.features.views import Mention, mention
from openbrain.store import history

_SAMPLES = 3


class Stint(Value):
    actor: str
    session: str | None  # What `history` and `undo` take.
    last_at: datetime
    actions: dict[str, int]  # How many memories each touched.
    latest: list[Mention]


class Activity(Page):
    ITEMS = "activity"

    activity: list[Stint]


@operation(Right.READ, "lifecycle")
def activity(
    context: Context,
    *,
    agent: Annotated[Name | None, "Only this one, such as codex."] = None,
    since: Annotated[When, "How far back."] = "30 days ago",
    limit: Limit = 20,
    offset: Offset = 0,
) -> Activity:
    """Show what each agent wrote, by session, the latest first."""
    stints: dict[tuple[str, str | None], Stint] = {}
    any_scope = context.caller.is_person
    with context.reading() as connection:
        for each in history.tallies(
            connection, context.readable, context.period(since).start, any_scope=any_scope
        ):
            if not agent or agent_name(agent) in each.actor.lower().split("/"):
                new = Stint(
                    actor=each.actor,
                    session=each.session,
                    last_at=each.last_at,
                    actions={},
                    latest=[],
                )
                stints.setdefault((each.actor, each.session), new).actions[each.action] = (
                    each.memories
                )
        shown, position = paged(list(stints.values())[offset:], offset, limit)
        for stint in shown:
            last = history.newest_first(
                connection,
                context.readable,
                actor=stint.actor,
                session=stint.session,
                any_scope=any_scope,
                limit=3 * _SAMPLES,
            )
            distinct = {each.memory.id: each.memory for each in reversed(last)}
            stint.latest = [Mention(**mention(e)) for e in reversed(distinct.values())][:_SAMPLES]
    return Activity(activity=shown, **position)
