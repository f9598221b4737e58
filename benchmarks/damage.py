"""Damage a database at random, and see what its commands say and what a rescue brings back.

    python benchmarks/damage.py [--rounds 150] [--seed 0]

Every other round has a backup, which lacks the last fifth of the memories. A round fails if a
command ends in a traceback, if a damage error does not name the rescue, if the new store is unwell,
or if a memory is lost or wrong and the rescue says that none is.
"""

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from server import forget_own_settings

from openbrain import Brain, BrainError
from openbrain.features.admin.rescuing import rescue
from openbrain.store.schema import memories

PAGE = 4096
WORDS = "kiln glaze clay invoice refund deploy office budget garden ticket boiler train"


def zero_pages(data: bytearray, chance: random.Random, most: int = 1) -> None:
    for _ in range(most):
        start = chance.randrange(len(data) // PAGE) * PAGE
        data[start : start + PAGE] = bytes(PAGE)


def scramble_a_stretch(data: bytearray, chance: random.Random) -> None:
    size = chance.randint(100, 16 * PAGE)
    start = chance.randrange(len(data) - size)
    data[start : start + size] = chance.randbytes(size)


def flip_bits(data: bytearray, chance: random.Random) -> None:
    for _ in range(50):
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)


def cut_short(data: bytearray, chance: random.Random) -> None:
    del data[chance.randrange(len(data)) :]


def wipe_the_start(data: bytearray, chance: random.Random) -> None:
    size = chance.randint(16, 4 * PAGE)
    data[:size] = bytes(size)


HARMS: dict[str, Callable[[bytearray, random.Random], None]] = {
    "one page zeroed": zero_pages,
    "twenty pages zeroed": lambda data, chance: zero_pages(data, chance, 20),
    "a stretch scrambled": scramble_a_stretch,
    "fifty bits flipped": flip_bits,
    "the start wiped": wipe_the_start,
    "cut short": cut_short,
}


def texts_of(brain: Brain) -> dict[str, str]:
    with brain.runtime.database.reading() as connection:
        return {row.id: row.text for row in connection.execute(memories.select())}


def build(home: Path, total: int) -> dict[str, str]:
    chance, file = random.Random(0), home.with_name("rows.jsonl")
    with Brain.open(home) as brain:
        for part in (range(total * 4 // 5), range(total * 4 // 5, total)):
            texts = (f"{n}: {' '.join(chance.choices(WORDS.split(), k=20))}" for n in part)
            file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
            brain.import_(file)
            note = brain.capture(f"Log {part.start}", title=f"Log {part.start}").id
            for _ in range(20):
                brain.note_append(note, " ".join(chance.choices(WORDS.split(), k=50)))
            if not part.start:
                brain.jobs_run("backup")
        return texts_of(brain)


def use(home: Path) -> bool:
    """Run some commands, and return whether any of them met the damage."""
    commands: list[Callable[[Brain], object]] = [
        lambda brain: brain.status(),
        lambda brain: brain.search("kiln glaze invoice"),
        lambda brain: brain.browse(limit=100),
        lambda brain: brain.history(),
        lambda brain: brain.export(home / "export.jsonl"),
        lambda brain: brain.backup(home / "backup.zip"),
        lambda brain: brain.doctor(),
    ]
    has_met = False
    for command in commands:
        try:
            with Brain.open(home) as brain:
                command(brain)
        except BrainError as error:
            if "`brain rescue`" not in str(error):
                raise
            has_met = True
    return has_met


def run_round(home: Path, stored: dict[str, str]) -> Counter[str]:
    figures = Counter(noticed=int(use(home)))
    reply = rescue(home, confirm=True, backup=None)
    with Brain.open(home) as brain:
        rescued = set(texts_of(brain).values())
        assert not brain.doctor().errors, "the new store is unwell"
        assert brain.capture("It works again").number
        brain.export(home / "export.jsonl", overwrite=True)
    lost = sum(text not in rescued for text in stored.values())
    assert not (lost and "No memory was lost." in reply.notices), f"{lost} lost in silence"
    figures.update(survived=1, whole=int(not lost), lost=lost)
    return figures


def measure(rounds: int, seed: int, total: int) -> dict[str, Counter[str]]:
    figures: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        sound, home = Path(folder) / "sound", Path(folder) / "home"
        stored = build(sound, total)
        for number in range(rounds):
            turn, place = divmod(number, len(HARMS))
            name = list(HARMS)[place]
            shutil.rmtree(home, ignore_errors=True)
            shutil.copytree(sound, home, ignore=shutil.ignore_patterns("backups" * (turn % 2)))
            data = bytearray((home / "brain.db").read_bytes())
            HARMS[name](data, random.Random(f"{seed} {number}"))
            (home / "brain.db").write_bytes(data)
            outcome = Counter(rounds=1, memories=len(stored))
            try:
                outcome.update(run_round(home, stored))
            except Exception:
                print(f"Round {number} ({name}) failed.", file=sys.stderr)
                traceback.print_exc(limit=-3)
            for key in (name, "without a backup" if turn % 2 else "with a backup", "all"):
                figures[key].update(outcome)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--memories", type=int, default=2000)
    given = parser.parse_args()
    forget_own_settings()
    os.environ["OPENBRAIN_EMBEDDING_MODEL"] = "none"
    figures = measure(given.rounds, given.seed, given.memories)
    print(json.dumps(figures))
    sys.exit(figures["all"]["survived"] != given.rounds)


if __name__ == "__main__":
    main()
