"""Saving a decision with its rationale and its alternatives."""

from typing import Annotated

from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.domain.fields import Id, Name, Object, Tags, Text, Title
from openbrain.domain.memory import Memory, new_id
from openbrain.features.memories.capture import Captured, Global, chosen_project, save


@operation(Right.CAPTURE, may_spool=True, family=Family.RECORDS, help_group=HelpGroup.EVERYDAY)
def decide(
    context: Context,
    text: Annotated[Text, "What was decided."],
    *,
    why: Annotated[Text | None, "The rationale."] = None,
    instead_of: Annotated[list[Title] | None, "The alternatives that were turned down."] = None,
    background: Annotated[Text | None, "The circumstances."] = None,
    metadata: Annotated[Object | None, "Any JSON object."] = None,
    tags: Annotated[Tags | None, "Topics."] = None,
    project: Annotated[Name | None, "Instead of the current project."] = None,
    global_: Global = False,
    supersedes: Annotated[Id | None, "The decision that this one reverses."] = None,
) -> Captured:
    """Save a decision with its rationale and its alternatives."""
    parts = [text, why and f"Why: {why}", instead_of and f"Instead of: {'; '.join(instead_of)}"]
    details = {"rationale": why, "alternatives": instead_of, "background": background}
    draft = Memory(
        id=new_id(),
        namespace=context.namespace,
        text="\n\n".join(part for part in (*parts, background) if part),
        kind="decision",
        tags=tuple(tags or ()),
        details={name: value for name, value in details.items() if value},
        metadata=metadata or {},
        project=chosen_project(project, global_, context.project),
        author=context.author,
        source=context.caller.source,
        created_at=context.now,
        valid_from=context.now,
        updated_at=context.now,
    )
    left_out = ["people", "salience"]
    if tags is None:
        left_out.append("tags")
    return save(context, draft, left_out, supersedes)
