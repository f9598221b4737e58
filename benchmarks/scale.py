"""One store, grown through the shipped import and measured at each size.

Its texts join halves of real turns, so common words are as common as they really are. Its vectors
are generated, as blends of real ones: embedding a million texts would take hours.
"""

import json
import random
import tempfile
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from speed import measure, queries_of, rows_of, seconds

from openbrain import Brain

TURNS_PER_SESSION = 25
REAL_VECTORS = 500


def generated_rows(real: list[dict[str, str]], start: int, stop: int) -> Iterator[str]:
    chance = random.Random(start)
    for number in range(start, stop):
        first, second = chance.sample(real, 2)
        head, tail = first["text"].split(), second["text"].split()
        session = number // TURNS_PER_SESSION
        row = {
            "ref": str(number),
            "text": " ".join(head[: len(head) // 2 + 1] + tail[len(tail) // 2 :]),
            "author": first.get("author"),
            "session": f"session {session}",
            # Scattered over the four years before 2025, whatever the size.
            "created_at": str(
                datetime(2025, 1, 1, tzinfo=UTC) - timedelta(hours=session * 997 % 35_000)
            ),
        }
        yield json.dumps(row) + "\n"


def generate_vectors(brain: Brain, real: list[dict[str, str]], seed: int) -> None:
    embedder = brain.runtime.embedding.embedder
    assert embedder
    sample = random.Random(0).sample(real, min(REAL_VECTORS, len(real)))
    vectors = embedder.embed([embedder.recipe.passage_prefix + row["text"] for row in sample])
    chance = np.random.default_rng(seed)

    def blend(texts: Sequence[str], *, is_awaited: bool = False) -> NDArray[np.float32]:
        return vectors[chance.integers(len(vectors), size=(3, len(texts)))].mean(axis=0)

    embedder.embed = blend  # type: ignore[method-assign]


def grow(home: Path, real: list[dict[str, str]], start: int, stop: int) -> float:
    """Import generated rows, and return the rows per second, which is the rate without a model."""
    file = home.with_name("rows.jsonl")
    with file.open("w") as lines:
        lines.writelines(generated_rows(real, start, stop))
    with Brain.open(home) as brain:
        generate_vectors(brain, real, start)
        rate = (stop - start) / seconds(lambda: brain.import_(file))
        brain.jobs_run()  # What the last measurement captured, so that the queue is empty.
        return rate


def measure_sizes(folders: list[Path], sizes: list[int]) -> Iterator[dict[str, float]]:
    real, queries = rows_of(folders), queries_of(folders)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder) / "home"
        for start, stop in zip([0, *sizes], sizes, strict=False):
            rate = grow(home, real, start, stop)
            figures = measure(home, queries)
            on_disk = sum(file.stat().st_size for file in home.rglob("*")) / 1e6
            yield {"rows": stop, "indexed_per_s": round(rate), "disk_mb": round(on_disk), **figures}
