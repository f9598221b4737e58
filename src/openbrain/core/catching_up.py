"""Making the waiting vectors within a call, for one whose result should be found at once."""

from openbrain.base.errors import ModelUnavailableError
from openbrain.base.wording import count
from openbrain.core.context import Context
from openbrain.core.reply import Reply

_MOST_IN_A_HURRY = 500  # About ten seconds.


class JobsRun(Reply):
    embedded: int
    pending_vectors: int


def catch_up(context: Context, *, is_hurried: bool = False) -> JobsRun:
    """Make every waiting vector, or say why that has to wait.

    In a hurry, a long queue of the model for notes is left to the jobs, as a search can do without.
    """
    embedding = context.runtime.embedding

    def backlog() -> int:
        with context.reading() as connection:
            return embedding.state(connection, context.readable).waiting

    before = backlog()
    try:
        embedding.drain(before, context.caller.progress)
    except ModelUnavailableError as error:
        context.notice(still_waiting(backlog(), str(error)))
    else:
        _catch_up_joiners(context, is_hurried)
    after = backlog()
    return JobsRun(embedded=max(before - after, 0), pending_vectors=after)


def _catch_up_joiners(context: Context, is_hurried: bool) -> None:
    joiners = context.runtime.joiners
    joiners.update(context.notice)
    for each in joiners.joined():
        with context.reading() as connection:
            waiting = each.state(connection, context.readable).waiting
        if is_hurried and each is joiners.for_notes and waiting > _MOST_IN_A_HURRY:
            context.notice(f"{count(waiting, 'note')} will be found better after `brain jobs run`.")
            continue
        try:
            each.drain(waiting, context.caller.progress)
        except ModelUnavailableError as error:
            context.notice(f"Search does without one of its models for now. {error}")


def still_waiting(passages: int, advice: str) -> str:
    return f"Found by keyword only for now: {count(passages, 'passage')}. {advice}"
