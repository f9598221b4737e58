"""Work that features hand to the background: per memory, or on a schedule."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from openbrain.base.errors import BrainError, ModelUnavailableError, StoreError
from openbrain.core.context import Context
from openbrain.core.jobs import Queue
from openbrain.core.principal import Caller, Principal
from openbrain.core.runtime import Runtime
from openbrain.domain.memory import Memory
from openbrain.store import jobs, memories, runs
from openbrain.store.database import SCHEDULES

UPKEEP = "upkeep"

_BATCH = 8
_RETRY_AFTER = timedelta(minutes=15)
_LEASE = timedelta(hours=1)  # Also how soon a failed routine is tried again.

FollowUp = Callable[[Context, Sequence[Memory]], None]


@dataclass(frozen=True)
class Routine:
    every: timedelta
    run: Callable[[Context], str]  # Returns what it did.
    # With this, it is not for each namespace but for the whole store, if this says so.
    for_store_if: Callable[[Runtime], bool] | None = None


FOLLOW_UPS: dict[str, FollowUp] = {}
ROUTINES: dict[str, Routine] = {}


def follow_up(kind: str) -> Callable[[FollowUp], FollowUp]:
    """Declare the work of the jobs that the write path queues under this kind."""
    return partial(FOLLOW_UPS.setdefault, kind)


def routine(
    name: str, every: timedelta, for_store_if: Callable[[Runtime], bool] | None = None
) -> Callable[[Callable[[Context], str]], Routine]:
    return lambda run: ROUTINES.setdefault(name, Routine(every, run, for_store_if))


def scheduled_in(runtime: Runtime, name: str, namespace: str) -> str:
    """The namespace that has a routine's schedule and runs: the home's own, for the store's."""
    return runtime.settings.namespace if ROUTINES[name].for_store_if else namespace


def run_follow_ups(runtime: Runtime, *, even_if_not_due: bool = False) -> int:
    """Run one batch of each kind, and return how many jobs that was. It raises only if none ran."""
    done, failure = 0, None
    for kind in FOLLOW_UPS:
        work = partial(_run_follow_up, runtime, kind)
        try:
            queue = Queue(runtime.database, runtime.clock, kind, work, _RETRY_AFTER)
            done += queue.run_batch(_BATCH, even_if_not_due=even_if_not_due)
        except ModelUnavailableError as error:  # The other kind may need no such model.
            failure = error
    if failure and not done:
        raise failure
    return done


def run_due_routine(runtime: Runtime) -> runs.Run | None:
    """Run one routine whose time has come, however long ago. One process gets each."""
    now = runtime.clock()
    with runtime.database.reading() as connection:
        intervals = {
            (name, scheduled_in(runtime, name, namespace)): each.every
            for namespace in runs.namespaces(connection)
            for name, each in ROUTINES.items()
            if not each.for_store_if or each.for_store_if(runtime)
        }
        if not runs.needs_attention(connection, intervals, now):
            return None
    with runtime.database.writing(SCHEDULES, durable=False) as connection:
        claimed = runs.claim(connection, intervals, now, now + _LEASE)
    return run_routine(runtime, *claimed) if claimed else None


def run_routine(runtime: Runtime, name: str, namespace: str) -> runs.Run:
    started, outcome, error = runtime.clock(), "", None
    namespace = scheduled_in(runtime, name, namespace)
    with _as_upkeep(runtime, namespace) as context:
        try:
            outcome = ROUTINES[name].run(context)
        except BrainError as failure:
            error = str(failure)
        except Exception as failure:  # A bug in one routine must show, and spare the others.
            logging.getLogger(__name__).exception("%s failed", name)
            error = f"Internal error ({type(failure).__name__}); please report it."
    run = _run_of(context, name, outcome, error)._replace(at=started)
    with runtime.database.writing(SCHEDULES, durable=False) as connection:
        runs.record(connection, run)
        runs.schedule(
            connection, name, namespace, started + (_LEASE if error else ROUTINES[name].every)
        )
    return run


def record_spend(context: Context, name: str) -> None:
    """Record an operation's LLM calls, if any. It may only read, so this does not wait long."""
    if context.assistance.llm and context.assistance.llm.calls:
        run = _run_of(context, name, "", None)
        with (
            suppress(StoreError),
            context.runtime.database.writing(SCHEDULES, patience=1, durable=False) as connection,
        ):
            runs.record(connection, run)


def _run_follow_up(runtime: Runtime, kind: str, numbers: Sequence[int]) -> None:
    with runtime.database.reading() as connection:
        namespaces = jobs.namespaces_of(connection, kind, numbers)
    for namespace in namespaces:
        with runtime.database.reading() as connection:
            found = memories.having(connection, (namespace,), "number", numbers)
        active = [memory for memory in found if memory.status == "active"]
        failure = None
        with _as_upkeep(runtime, namespace) as context:
            try:
                FOLLOW_UPS[kind](context, active)
            except ModelUnavailableError as error:
                failure = error
        run = _run_of(context, kind, f"{len(active)} done", str(failure) if failure else None)
        with runtime.database.writing([namespace], durable=False) as connection:
            if run.calls or run.error:  # Routine local work is not worth a line.
                runs.record(connection, run)
            if not failure:
                jobs.finish_leased(connection, kind, [memory.number for memory in found])
        if failure:
            raise failure


@contextmanager
def _as_upkeep(runtime: Runtime, namespace: str) -> Iterator[Context]:
    caller = Caller(source=UPKEEP, principal=Principal(UPKEEP, namespace), records_use=False)
    context = replace(Context.of(runtime, caller), project=None)
    try:
        yield context
    finally:
        context.assistance.close()


def _run_of(context: Context, name: str, outcome: str, error: str | None) -> runs.Run:
    llm = context.assistance.llm
    spent = (llm.calls, llm.tokens) if llm else (0, 0)
    problems = error or context.assistance.failure
    return runs.Run(
        context.namespace, name, context.now, "" if error else outcome, problems, *spent
    )
