"""What a page shows at a glance. Neither of these takes longer as the store grows."""

from dataclasses import replace
from typing import Annotated, Unpack

from openbrain.core.context import Context
from openbrain.core.declaration import HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, Reply, paged
from openbrain.domain.details import is_approved
from openbrain.domain.memory import BUILT_IN_KINDS, EPISODE, Status
from openbrain.domain.selection import Selection
from openbrain.domain.task import UNFINISHED
from openbrain.features.common.by_role import in_role
from openbrain.features.common.filters import Filters, Limit, Offset, selected
from openbrain.features.common.views import Summary, summary
from openbrain.features.knowledge.directory import default_style
from openbrain.language.facets import ROLE, TASK
from openbrain.store import judgements, kinds, labels, links, memories, pages

MOST_COUNTED = 1000
MOST_CONFLICTS_COUNTED = 100


class Counts(Reply):
    memories: int
    conversations: int
    documents: int
    tasks: int
    projects: int
    pages: int
    conflicts: int
    candidates: int
    rules_waiting: int
    reads_others: bool  # Another namespace that it reads has memories.
    colours: dict[str, str]  # By kind.


class Timeline(Page):
    ITEMS = "memories"

    memories: list[Summary]


@operation(Right.READ, needs_vault=False, help_group=HelpGroup.PLUMBING)
def counts(context: Context) -> Counts:
    """Count what there is and what waits; conflicts only up to 100, and most else to 1,000."""
    readable, own = context.readable, Selection(namespaces=(context.namespace,))
    kept, candidates = Selection(namespaces=readable), replace(own, standings=("candidate",))
    episodes = replace(kept, standings=("raw",), kinds=(EPISODE,))
    with context.reading() as connection:
        in_use = (kind for each in readable for kind in memories.kinds_kept(connection, each))
        styles = {kind: default_style(kind) for kind in in_use}
        styles |= kinds.defined(connection, context.namespace)
        rules = in_role(connection, own.namespaces, "rule")
        return Counts(
            memories=memories.count_up_to(connection, kept, MOST_COUNTED),
            conversations=memories.count_up_to(connection, episodes, MOST_COUNTED),
            documents=memories.count_up_to(
                connection, replace(kept, kinds=("document",)), MOST_COUNTED
            ),
            tasks=labels.count_holders(connection, readable, TASK, UNFINISHED),
            projects=labels.count_holders(connection, readable, ROLE, ["project"]),
            pages=len(pages.names(connection, context.namespace)),
            conflicts=judgements.count_open(connection, readable, MOST_CONFLICTS_COUNTED),
            candidates=links.count_citing(connection, candidates, MOST_COUNTED),
            rules_waiting=sum(not is_approved(each) for each in rules),
            reads_others=memories.has_any(connection, readable[1:], "kept"),
            colours=BUILT_IN_KINDS | {name: style.colour for name, style in styles.items()},
        )


@operation(Right.READ, help_group=HelpGroup.PLUMBING)
def timeline(
    context: Context,
    *,
    limit: Limit = 20,
    offset: Offset = 0,
    status: Annotated[Status | None, "Only this status."] = None,
    **filters: Unpack[Filters],
) -> Timeline:
    """List memories, newest first, without counting them."""
    selection = selected(context, filters)
    selection = replace(selection, statuses=(status,)) if status else selection
    with context.reading() as connection:
        found = memories.page(
            connection, selection, oldest_first=False, offset=offset, limit=limit + 1
        )
    shown, position = paged(found, offset, limit)
    return Timeline(memories=[Summary(**summary(each)) for each in shown], **position)
