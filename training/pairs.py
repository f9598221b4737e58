"""Reading the labelled pairs, which belong to no diary. Run it to check them."""

import zlib
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("pairs")


class Pair(NamedTuple):
    older: str
    newer: str
    ends: bool
    hardness: float = 1  # How often it is drawn, if it is no change.


def split_pairs() -> tuple[list[Pair], list[Pair]]:
    """Those to train on, and a fifth of the groups, which is left out."""
    training: list[Pair] = []
    left_out: list[Pair] = []
    for path in sorted(FOLDER.glob("*.txt")):
        for group in path.read_text(encoding="utf-8").strip().split("\n\n")[1:]:
            head, *lines = group.strip().splitlines()
            side, _, text = head.partition(": ")
            if side not in ("older", "newer") or any(e[:2] not in ("+ ", "- ") for e in lines):
                raise ValueError(f"{path.name}: cannot read the group under {head!r}")
            for line in lines:
                older, newer = (text, line[2:]) if side == "older" else (line[2:], text)
                part = training if zlib.crc32(text.encode()) % 5 else left_out
                part.append(Pair(older, newer, line[0] == "+"))
    return training, left_out


if __name__ == "__main__":
    for name, pairs in zip(("To train on", "Left out"), split_pairs(), strict=True):
        print(f"{name}: {len(pairs)} pairs, {sum(each.ends for each in pairs)} changes")
