"""Random operations, checked against a plain model of what the store should hold."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from openbrain.core.principal import Principal

LONG_AGO = datetime(2024, 1, 1, 12, tzinfo=UTC)
# Shrinking would take minutes; a failure prints its steps all the same.
QUICK = settings(max_examples=5, stateful_step_count=30, phases=[Phase.generate])
SERIALS = itertools.count()

sides, picks, days = st.integers(0, 1), st.integers(0, 50), st.integers(0, 20)


@dataclass(frozen=True)
class Held:
    text: str
    since: datetime
    until: datetime | None = None
    status: str = "active"
    is_linked: bool = False


class Namespace:
    def __init__(self, brain):
        self.brain = brain.acting_as(principal=Principal("owner", f"n{next(SERIALS)}"))
        self.lives = {}  # By id, each version.
        self.to_undo = []  # For each change, by id, what was there before.
        self.known = []  # Times, each with what was active then.

    def now(self, *statuses):
        latest = {id: life[-1] for id, life in self.lives.items()}
        return {id: each for id, each in latest.items() if not statuses or each.status in statuses}

    def pick(self, number, *statuses, unlinked=False):
        ids = [id for id, e in self.now(*statuses).items() if not (unlinked and e.is_linked)]
        return ids[number % len(ids)] if ids else None

    def change(self, changes):
        self.to_undo.append({id: self.lives[id][-1] for id in changes})
        for id, values in changes.items():
            self.lives[id].append(replace(self.lives[id][-1], **values))


def new_word():
    return "zq" + "".join(chr(ord("k") + int(digit)) for digit in f"{next(SERIALS):05}") + "x"


def ids(listed):
    return {each.id for each in listed[listed.ITEMS]}


def state(brain):
    every = [
        e
        for s in ("active", "superseded", "archived", "deleted")
        for e in brain.browse(status=s, limit=99).memories
    ]
    return {e.id: (e.text, e.status, e.valid_from, e.valid_until, e.version) for e in every}


class Store(RuleBasedStateMachine):
    def __init__(self, brain, clock, home):
        super().__init__()
        self.brain, self.clock, self.home = brain, clock, home
        self.sides = Namespace(brain), Namespace(brain)
        for number in range(4):
            self.capture(number % 2, number)

    @rule(side=sides, day=days)
    def capture(self, side, day):
        own, new = self.sides[side], Held(new_word(), LONG_AGO + timedelta(days=day))
        id = own.brain.capture(new.text, created_at=new.since).id
        own.lives[id] = [new]
        own.to_undo.append({id: replace(new, status="deleted")})

    @rule(side=sides, number=picks)
    def reword(self, side, number):
        if id := (own := self.sides[side]).pick(number, "active", "superseded", "archived"):
            own.brain.update(id, text=(text := new_word()))
            own.change({id: {"text": text}})

    @rule(
        side=sides,
        number=picks,
        verb=st.sampled_from(["forget", "undelete", "archive", "unarchive"]),
    )
    def move(self, side, number, verb):
        own = self.sides[side]
        before = {"undelete": "deleted", "unarchive": "archived"}.get(verb, "active")
        if id := own.pick(number, before, unlinked=True):
            own.brain.call(verb, {"id": id})
            own.change(
                {id: {"status": {"forget": "deleted", "archive": "archived"}.get(verb, "active")}}
            )

    @rule(side=sides, first=picks, second=picks)
    def supersede(self, side, first, second):
        own = self.sides[side]
        if len(pair := {own.pick(first, "active"), own.pick(second, "active")}) == 2:
            old, new = sorted(pair, key=lambda id: (own.now()[id].since, own.now()[id].text))
            own.brain.supersede(old, new)
            ended = {"status": "superseded", "until": own.now()[new].since, "is_linked": True}
            own.change({old: ended, new: {"is_linked": True}})

    @rule(side=sides)
    def undo(self, side):
        if (own := self.sides[side]).to_undo:
            own.brain.undo()
            for id, before in own.to_undo.pop().items():
                own.lives[id].append(before)

    @rule(side=sides, number=picks)
    def purge(self, side, number):
        own = self.sides[side]
        if (id := own.pick(number)) and not any(each.is_linked for each in own.lives[id]):
            own.brain.purge(id, confirm=True)
            words = {each.text.encode() for each in own.lives.pop(id)}
            own.to_undo = [each for each in own.to_undo if id not in each]
            for file in filter(lambda each: each.is_file(), self.home.rglob("*")):
                assert not any(word in file.read_bytes() for word in words), file

    @rule(number=picks, day=days)
    def write_on_both_sides_at_once(self, number, day):
        def work(side):
            self.capture(side, day)
            self.reword(side, number)
            self.move(side, number + 1, "archive")
            self.capture(side, day)

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(work, (0, 1)))

    @rule(day=days)
    def share_from_both_sides_at_once(self, day):
        """Each original is reworded and shared again meanwhile; one copy of it has to stand."""

        def work(side):
            own = Namespace(self.brain).brain
            id = own.capture(new_word()).id
            with ThreadPoolExecutor(2) as pool:
                sharing = pool.submit(own.share, id)
                own.update(id, text=(text := new_word()))
                sharing.result()
            own.share(id)
            self.capture(side, day)
            return text

        shared = self.brain.acting_as(principal=Principal("owner", "shared"))
        before = ids(shared.browse(limit=500))
        with ThreadPoolExecutor(2) as pool:
            texts = sorted(pool.map(work, (0, 1)))
        copies = [e.text for e in shared.browse(limit=500).memories if e.id not in before]
        assert sorted(copies) == texts

    @rule()
    def reindex(self):
        self.brain.reindex()

    @rule(side=sides)
    def export_and_import(self, side):
        file, copy = self.home.with_name("export.jsonl"), Namespace(self.brain).brain
        self.sides[side].brain.export(file, overwrite=True)
        if self.sides[side].lives:
            copy.import_(file)
            assert copy.import_(file).imported == 0
            assert state(copy) == state(self.sides[side].brain)
            copy.purge(all_projects=True, since="2000-01-01", confirm=True)

    @rule(side=sides, number=picks, day=days)
    def look_back(self, side, number, day):
        own, moment = self.sides[side], LONG_AGO + timedelta(days=day, hours=1)
        held = own.now("active", "superseded").items()
        true = {id for id, e in held if e.since <= moment < (e.until or self.clock.now)}
        assert ids(own.brain.browse(as_of=moment, limit=99)) == true
        at, active = own.known[number % len(own.known)]
        found = own.brain.browse(known_at=at, limit=99).memories
        assert {e.id: e.text for e in found} == {
            k: v.text for k, v in active.items() if k in own.lives
        }

    @rule(side=sides, number=picks)
    def search_and_read_the_history(self, side, number):
        own, other = self.sides[side], self.sides[1 - side]
        if id := own.pick(number):
            life = own.lives[id]
            texts = [own.brain.fetch(id, version=n + 1).text for n in range(len(life))]
            assert texts == [each.text for each in life]
            is_found = id in ids(own.brain.search(life[-1].text, include_archived=True))
            assert is_found == (life[-1].status in ("active", "archived"))
            assert (
                ids(other.brain.acting_as(records_use=False).search(life[-1].text))
                <= other.lives.keys()
            )

    @invariant()
    def the_store_is_as_the_model_says(self):
        for own in self.sides:
            assert state(own.brain) == {
                id: (e.text, e.status, e.since, e.until, len(own.lives[id]))
                for id, e in own.now().items()
            }
            own.known.append((self.clock(), own.now("active")))


@pytest.mark.slow
def test_random_operations_do_what_the_model_does(no_models, brain, clock, home):
    run_state_machine_as_test(lambda: Store(brain, clock, home), settings=QUICK)
