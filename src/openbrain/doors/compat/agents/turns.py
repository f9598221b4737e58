"""The tool of rodaddy/open-brain that takes the raw turns of a conversation."""

from collections import Counter
from itertools import groupby
from typing import Annotated, Literal, cast

from pydantic import BaseModel, ConfigDict, Field

from openbrain.core.principal import Right
from openbrain.domain.turns import ANY_THREAD, Turn
from openbrain.doors.compat.agents.terms import confirmed_caller, tool
from openbrain.doors.compat.toolset import Row, ToolBrain

_TURN_FIELDS_NOT_KEPT = {
    *("parent_turn_uuid", "logical_parent_turn_uuid", "prompt_id", "git_branch"),
    *("is_human_prompt", "token_estimate", "metadata"),
}


class RawTurn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    turn_uuid: str = Field(min_length=1, max_length=200)
    turn_index: int
    role: Literal["user", "assistant", "tool"]
    content: str
    parent_turn_uuid: str | None = None
    logical_parent_turn_uuid: str | None = None
    prompt_id: str | None = None
    token_estimate: int | None = None
    session_ref: str | None = Field(default=None, max_length=200)
    repo: str | None = Field(default=None, max_length=200)
    git_branch: str | None = None
    is_human_prompt: bool | None = None
    runtime: str | None = Field(default=None, max_length=200)
    occurred_at: str | None = None
    metadata: Row | None = None


@tool(Right.CAPTURE, "sessions")
def ingest_raw_turn(
    brain: ToolBrain,
    turns: Annotated[list[RawTurn], Field(min_length=1, max_length=100)],
    namespace: str | None = None,
) -> Row:
    """Store turns of a conversation, to be distilled. A repeat stores nothing."""
    caller = confirmed_caller(brain, namespace)
    given = {name for each in turns for name in each.model_dump(exclude_none=True)}
    if unused := sorted(given & _TURN_FIELDS_NOT_KEPT):
        brain.notices.append(f"Of a turn, these are not stored: {', '.join(unused)}.")
    with_text = sorted((e for e in turns if e.content.strip()), key=lambda each: each.turn_index)
    totals = Counter(ingested=0, duplicates=0, filtered=len(turns) - len(with_text))
    for (session, repo, runtime), group in groupby(
        with_text, lambda e: (e.session_ref, e.repo, e.runtime)
    ):
        rows = [
            {
                "role": e.role,
                "text": e.content,
                "key": e.turn_uuid,
                "thread": ANY_THREAD,
                "at": e.occurred_at,
            }
            for e in group
        ]
        done = brain.record(
            turns=cast(list[Turn], rows),  # The operation builds them, and explains a bad one.
            session=session or "unnamed",
            project=None if repo is None else repo.lower(),
            agent=runtime,
            skip_noise=True,
        )
        totals.update(
            ingested=done.stored, duplicates=done.skipped - done.noise, filtered=done.noise
        )
    return {**totals, "namespace": caller.namespace}
