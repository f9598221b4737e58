"""Recording the turns of a conversation."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from openbrain.base.transcripts.speech import HARNESS_PREFIXES
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.replay import store_turns
from openbrain.core.reply import Reply
from openbrain.domain.fields import Id, Name, as_list
from openbrain.domain.turns import Turn

Turns = Annotated[list[Turn], BeforeValidator(as_list)]


class Recorded(Reply):
    stored: int
    skipped: int
    noise: int  # Of those skipped.


@operation(Right.CAPTURE, may_spool=True, family=Family.SESSIONS, help_group=HelpGroup.PLUMBING)
def record(
    context: Context,
    *,
    turns: Annotated[Turns, Field(max_length=1000), "Each has a role, text, key and time (at)."],
    session: Annotated[Id, "The conversation."],
    agent: Annotated[Name | None, "The assistant, if not you."] = None,
    project: Annotated[Name | None, "Instead of the current project."] = None,
    skip_noise: Annotated[bool, "Leave out what a client's harness wrote."] = False,
) -> Recorded:
    """Store raw turns, to be searched as conversations and distilled. A repeat stores nothing."""
    source = agent or context.caller.agent or context.caller.source
    said = [each for each in turns if not (skip_noise and each.text.startswith(HARNESS_PREFIXES))]
    stored = store_turns(context, said, str(session), source, project or context.project)
    return Recorded(stored=stored, skipped=len(turns) - stored, noise=len(turns) - len(said))
