"""The work that waits and the routines that recur: seeing them, and doing them now."""

from datetime import datetime, timedelta
from typing import Annotated

from openbrain.base.errors import InvalidInputError, ModelUnavailableError, StoreError
from openbrain.base.wording import did_you_mean
from openbrain.core import routines
from openbrain.core.catching_up import JobsRun, catch_up
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import operation
from openbrain.core.principal import Right
from openbrain.core.replay import replay
from openbrain.core.reply import Reply, Value
from openbrain.core.runtime import Runtime
from openbrain.core.source_refresh import refresh_wholly
from openbrain.domain.fields import Name
from openbrain.store import counters, runs
from openbrain.store import jobs as job_store

_RUNS_SHOWN = 15


class JobQueue(Value):
    kind: str
    waiting: int
    last_error: str | None


class Scheduled(Value):
    name: str
    every_days: float
    next_at: datetime | None


class RunView(Value):
    name: str
    at: datetime
    outcome: str
    error: str | None
    calls: int
    tokens: int


class Jobs(Reply):
    jobs: list[JobQueue]
    routines: list[Scheduled]
    runs: list[RunView]
    llm_calls_per_job: int  # The most.
    llm_calls: int  # These three are of the last 90 days.
    llm_tokens: int
    failures: int


class WorkDone(JobsRun):
    followed_up: int
    runs: list[RunView]

    def failure(self) -> str | None:
        """A script that relies on a backup must hear that there is none."""
        return next((each.error for each in self.runs if each.name == "backup"), None)


def is_reachable(runtime: Runtime) -> bool:
    try:
        with runtime.database.reading() as connection:
            counters.read(connection, "memory")
    except StoreError:
        return False
    return True


def backlogs(runtime: Runtime) -> dict[str, int]:
    """The number of waiting jobs by kind, over every namespace; for a server's metrics."""
    totals = dict.fromkeys(("embed", *routines.FOLLOW_UPS), 0)
    with runtime.database.reading() as connection:
        for kind, waiting in job_store.backlogs(connection).items():
            totals[kind.partition(":")[0]] += waiting
    return totals


@operation(Right.READ, family=Family.ADMIN, help_group=HelpGroup.DATA)
def jobs(context: Context) -> Jobs:
    """Show the waiting work, the schedule, and the recent runs with their spend and failures."""
    with context.reading() as connection:
        backlogs = {"embed": context.embedding.state(connection, context.readable)[1:]}
        for kind in routines.FOLLOW_UPS:
            backlogs[kind] = job_store.backlog(connection, kind, context.readable)
        due, recent = runs.due_times(connection), runs.recent(connection, context.namespace)
    return Jobs(
        jobs=[
            JobQueue(kind=kind, waiting=n, last_error=error)
            for kind, (n, error) in backlogs.items()
        ],
        routines=[
            Scheduled(
                name=name,
                every_days=round(each.every / timedelta(days=1), 2),
                next_at=due.get(
                    (name, routines.scheduled_in(context.runtime, name, context.namespace))
                ),
            )
            for name, each in routines.ROUTINES.items()
        ],
        runs=[RunView(**each._asdict()) for each in recent[:_RUNS_SHOWN]],
        llm_calls_per_job=context.settings.llm.calls_per_job,
        llm_calls=sum(each.calls for each in recent),
        llm_tokens=sum(each.tokens for each in recent),
        failures=sum(each.error is not None for each in recent),
    )


@operation(Right.ADMIN, family=Family.ADMIN, commands=("jobs run",))
def jobs_run(
    context: Context,
    name: Annotated[Name | None, "Run this routine, even if it is not due."] = None,
) -> WorkDone:
    """Do the waiting work and the routines that are due, instead of leaving them to `brain mcp`."""
    runtime, known = context.runtime, routines.ROUTINES
    if name and name not in known:
        raise InvalidInputError(
            f"There is no routine {name!r}.{did_you_mean(name, known)} Use {', '.join(known)}."
        )
    runtime.usage.flush(patience=5)
    replay(runtime, None)
    refresh_wholly(context)
    embedded = catch_up(context)
    followed = 0
    try:
        while not name and (done := routines.run_follow_ups(runtime, even_if_not_due=True)):
            followed += done
    except ModelUnavailableError as error:
        context.notice(f"Some jobs have to wait. {error}")
    if name:
        ran = [routines.run_routine(runtime, name, context.namespace)]
    else:
        ran = list(iter(lambda: routines.run_due_routine(runtime), None))
    own = [RunView(**each._asdict()) for each in ran if name or each.namespace in context.readable]
    return WorkDone(**dict(embedded), followed_up=followed, runs=own)
