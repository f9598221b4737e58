"""Working through one kind of job, a leased batch at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from openbrain.base.errors import ModelUnavailableError
from openbrain.domain.time import Clock
from openbrain.store import jobs
from openbrain.store.database import Database

_LEASE = timedelta(minutes=3)


@dataclass(frozen=True)
class Queue:
    database: Database
    clock: Clock
    kind: str
    # Finishes the jobs in the transaction that stores their results. A lease can run out, so
    # doing a job twice must be harmless.
    work: Callable[[Sequence[int]], object]
    retry_after: timedelta = timedelta(seconds=30)

    def run_batch(self, size: int, *, even_if_not_due: bool = False) -> int:
        """Do up to `size` jobs, and return how many."""
        now = self.clock()
        due_by = None if even_if_not_due else now
        with self.database.reading() as connection:
            if not jobs.is_any_waiting(connection, self.kind, due_by):
                return 0
        with self.database.writing((), durable=False) as connection:
            subjects = jobs.claim(connection, self.kind, size, due_by, now + _LEASE)
            namespaces = jobs.namespaces_of(connection, self.kind, subjects)
        try:
            self.work(subjects)
        except ModelUnavailableError as error:
            with self.database.writing(namespaces, durable=False) as connection:
                jobs.fail(
                    connection, self.kind, subjects, str(error), self.clock() + self.retry_after
                )
            raise
        return len(subjects)
