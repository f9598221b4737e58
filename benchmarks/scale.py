"""One store, grown through the shipped import and measured at each size.

Its texts join halves of real turns, so common words are as common as they really are. Its vectors
are generated, as blends of real ones: embedding a million texts would take hours.
"""

import json
import random
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from speed import measure, queries_of, rows_of

from openbrain import Brain
from openbrain.domain.selection import Selection
from openbrain.store import jobs, vector_scan

TURNS_PER_SESSION = 25
REAL_VECTORS = 500
EVERYTHING = Selection(namespaces=("default",))
ONE_MODEL_AND_NO_BACKUP = (
    "[search]\nnote_model=false\nmultilingual=false\n[backup]\nenabled=false\n"
)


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


def grow(home: Path, real: list[dict[str, str]], start: int, stop: int) -> None:
    file = home.with_name("rows.jsonl")
    with file.open("w") as lines:
        lines.writelines(generated_rows(real, start, stop))
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(ONE_MODEL_AND_NO_BACKUP)
    with Brain.open(home) as brain:
        generate_vectors(brain, real, start)
        brain.import_(file)
        with brain.runtime.database.writing() as connection:
            for kind in jobs.OF_MEMORIES:  # Reading a million would take half a day.
                jobs.cancel_all(connection, kind)


def share_of_exact(home: Path, queries: list[str]) -> dict[str, float]:
    """How much of an exact scan's first ten is kept: by meaning alone, and by a whole search."""

    def first_ten() -> dict[str, list[set[object]]]:
        with Brain.open(home) as opened, opened.runtime.database.reading() as connection:
            brain, embedding = opened.acting_as(records_use=False), opened.runtime.embedding
            model, index = embedding.stored_model(connection), brain.runtime.database.vector_index()
            vectors = (embedding.query_vector(each, None) for each in queries)
            nearest = [set(index.nearest(connection, model, e, EVERYTHING, 10)) for e in vectors]
            found = (brain.search(each, effort="fast").results for each in queries)
            return {"nearest": nearest, "search": [{hit.id for hit in each} for each in found]}

    shipped = first_ten()
    with patch.object(vector_scan, "EXACT_UP_TO", 10**9):
        exact = first_ten()
    return {
        f"{name}_kept": sum(map(len, map(set.intersection, shipped[name], own)))
        / sum(map(len, own))
        for name, own in exact.items()
    }


def measure_sizes(
    folders: list[Path], sizes: list[int], kept_in: Path | None
) -> Iterator[dict[str, float]]:
    """Stores that are `kept_in` a folder are built only once."""
    real, queries = rows_of(folders), queries_of(folders)
    with tempfile.TemporaryDirectory() as scratch:
        folder = kept_in or Path(scratch)
        for start, stop in zip([0, *sizes], sizes, strict=False):
            if not (home := folder / str(stop)).exists():
                if start:
                    shutil.copytree(folder / str(start), home)
                grow(home, real, start, stop)
            figures = share_of_exact(home, queries) | measure(home, queries)
            on_disk = sum(file.stat().st_size for file in home.rglob("*")) / 1e6
            yield {"rows": stop, "disk_mb": round(on_disk), **figures}
