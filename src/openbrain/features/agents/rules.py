"""Standing rules. A rule is an instruction to every assistant, so a person has to approve it."""

from typing import Annotated

from openbrain.base.errors import InvalidInputError
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.reply import Page, paged
from openbrain.core.writer import writing
from openbrain.domain.details import approved, is_approved
from openbrain.features.common.by_role import in_role
from openbrain.features.common.filters import Limit, Offset
from openbrain.features.common.lookup import IfVersion, MemoryId, find_to_change
from openbrain.features.common.views import Changed, Summary, changed, summary


class Rule(Summary):
    waiting: bool  # For approval.


class Rules(Page):
    ITEMS = "rules"

    rules: list[Rule]


@operation(Right.READ, family=Family.RECORDS, help_group=HelpGroup.ASSISTANTS)
def rules(
    context: Context,
    *,
    waiting: Annotated[bool, "Only those that wait for approval."] = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Rules:
    """List the standing rules and preferences of every project; those that wait come first."""
    with context.reading() as connection:
        found = in_role(connection, context.readable, "rule", "preference")
    listed = [
        Rule(**summary(e, e.text), waiting=e.kind == "rule" and not is_approved(e)) for e in found
    ]
    chosen = sorted((e for e in listed if e.waiting or not waiting), key=lambda e: not e.waiting)
    shown, position = paged(chosen[offset:], offset, limit)
    return Rules(rules=shown, **position)


@operation(Right.WRITE, commands=("rules approve",))
def rules_approve(context: Context, id: MemoryId, *, if_version: IfVersion = None) -> Changed:
    """Let a rule enter every context. If an assistant rewords it, it waits again."""
    context.require_person("Approving a rule")
    with writing(context, "approve") as writer:
        before = find_to_change(context, writer.connection, id, if_version)
        if before.kind != "rule":
            raise InvalidInputError(
                f"{before.short_id} is a {before.kind}, and only a rule needs approval."
            )
        after = writer.update(before, approved(before))
    return changed(before, after, writer.change.id)
