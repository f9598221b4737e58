"""A clock that jumps by years, either way."""

import time
from datetime import timedelta

import pytest

from openbrain import NotSignedInError
from openbrain.base.spool import Spool
from openbrain.core.jobs import Queue
from openbrain.core.routines import ROUTINES, run_due_routine
from openbrain.features.access.authentication import authenticate
from openbrain.store import jobs
from support.helpers import on_sqlite, texts

pytestmark = pytest.mark.usefixtures("no_models")

either_way = pytest.mark.parametrize("jump", [timedelta(days=3650), timedelta(days=-3650)])


@either_way
def test_a_lease_does_not_outlast_a_jump(brain, clock, jump):
    database, taken = brain.runtime.database, []
    with database.writing() as connection:
        jobs.enqueue(connection, "test", {1: "default"}, clock())
    queue = Queue(database, clock, "test", taken.extend)  # It never finishes them.
    assert [queue.run_batch(1), queue.run_batch(1)] == [1, 0]
    clock.now += jump
    assert [queue.run_batch(1), queue.run_batch(1)] == [1, 0]


@on_sqlite
@either_way
def test_each_routine_runs_once_after_a_jump(brain, clock, jump):
    brain.capture("We use MySQL")
    assert run_due_routine(brain.runtime) is None
    clock.now += jump
    runs = iter(lambda: run_due_routine(brain.runtime), None)
    assert sorted(run.name for run in runs if not run.error) == sorted(ROUTINES)
    assert brain.status().memories == 1


@either_way
def test_history_and_search_keep_their_order(brain, clock, jump):
    old = brain.capture("We use MySQL")
    new = brain.capture("We use Postgres", supersedes=old.id)
    clock.now += jump
    assert texts(brain.search("we use")) == ["We use Postgres"]
    brain.update(new.id, text="We use Postgres 17")
    newest = brain.capture("We use SQLite", supersedes=new.id)
    assert texts(brain.search("we use")) == ["We use SQLite"]
    clock.now -= jump
    assert texts(brain.search("we use")) == ["We use SQLite"]
    brain.undo(change=newest.change)
    assert texts(brain.search("we use")) == ["We use Postgres 17"]


@on_sqlite
@either_way
def test_a_jump_neither_revives_a_revoked_token_nor_ends_a_good_one(brain, clock, jump):
    good, revoked = (brain.token_create(name).token for name in ("good", "revoked"))
    brain.token_revoke("revoked")
    clock.now += jump
    assert authenticate(brain.runtime, good, "token")
    with pytest.raises(NotSignedInError):
        authenticate(brain.runtime, revoked, "token")


def test_the_spool_keeps_its_order(home, monkeypatch):
    spool = Spool(str(home))
    for number, now in enumerate((2_000, 9_000, 1_000, 1_000, 3_000)):
        monkeypatch.setattr(time, "time_ns", lambda now=now: now)
        spool.put({"number": number})
    assert [spool.read(file)["number"] for file in spool.waiting()] == [0, 1, 2, 3, 4]
