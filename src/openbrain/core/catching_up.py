"""Making the waiting vectors within a call, for one whose result should be found at once."""

from openbrain.base.errors import ModelUnavailableError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.reply import Reply


class JobsRun(Reply):
    embedded: int
    pending_vectors: int


def catch_up(context: Context) -> JobsRun:
    """Make every waiting vector, or say why that has to wait."""
    embedding = context.runtime.embedding

    def backlog() -> int:
        with context.reading() as connection:
            return embedding.state(connection, context.readable).waiting

    before = backlog()
    try:
        embedding.drain(before, context.caller.progress)
    except ModelUnavailableError as error:
        context.notice(still_waiting(backlog(), str(error)))
    after = backlog()
    return JobsRun(embedded=max(before - after, 0), pending_vectors=after)


def still_waiting(passages: int, advice: str) -> str:
    return f"Found by keyword only for now: {count(passages, 'passage')}. {advice}"
