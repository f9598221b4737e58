"""Latency, start-up and memory of one store, measured as the peers' harness measures theirs."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from server import BRAIN, Server, environment

from openbrain import Brain
from openbrain.formats.recall_set import MEMORIES, read_questions

SEARCHES, SAVES, COLD_STARTS = 100, 20, 5


def rows_of(folders: list[Path]) -> list[dict[str, str]]:
    texts = ((folder / MEMORIES).read_text(encoding="utf-8") for folder in folders)
    return [json.loads(line) for text in texts for line in text.split("\n") if line]


def queries_of(folders: list[Path]) -> list[str]:
    queries = [question.query for folder in folders for question in read_questions(folder)]
    return queries[:: max(1, len(queries) // SEARCHES)][:SEARCHES]


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def capture_ms(server: Server, texts: list[str]) -> float:
    times, saved = [], []
    for text in texts:
        start = time.perf_counter()
        saved.append(server.call("capture", text=text)["id"])
        times.append(1000 * (time.perf_counter() - start))
    for each in saved:  # Or a second measurement of this store would time duplicates.
        server.call("forget", id=each)
    return median(times)


def measure(home: Path, queries: list[str]) -> dict[str, float]:
    figures = {}
    with Server(home) as server:
        server.ask("tools/list")
        server.call("status")
        time.sleep(3)  # The worker has started, and found nothing to do.
        figures["idle_mb"] = server.resident_mb()
        for effort in ("fast", "best"):
            search = partial(server.call, "search", effort=effort)
            search(query=queries[-1])
            times = [1000 * seconds(partial(search, query=query)) for query in queries]
            figures[f"{effort}_p50_ms"] = median(times)
            figures[f"{effort}_p95_ms"] = quantiles(times, n=20)[-1]
        # The peers save the queries too. A question ends nothing, so notes are timed as well.
        figures["capture_p50_ms"] = capture_ms(server, queries[:SAVES])
        notes = [row["text"] for row in rows_of([Path(__file__).with_name("notes")])]
        figures["note_capture_p50_ms"] = capture_ms(server, notes[:SAVES])
        figures["serving_mb"] = server.peak_mb()

    run = partial(subprocess.run, env=environment(home), check=True, capture_output=True)
    cold = [seconds(partial(run, [BRAIN, "search", query])) for query in queries[:COLD_STARTS]]
    figures["cold_search_s"] = median(cold)
    handshakes = []
    for _ in range(COLD_STARTS):
        start = time.perf_counter()
        with Server(home):
            handshakes.append(time.perf_counter() - start)
    figures["handshake_s"] = median(handshakes)
    return {name: round(value, 2) for name, value in figures.items()}


def measure_sets(folders: list[Path]) -> dict[str, float]:
    """Import all the sets into one store, and measure it."""
    rows = rows_of(folders)
    with tempfile.TemporaryDirectory() as folder:
        home, file = Path(folder) / "home", Path(folder) / MEMORIES
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        with Brain.open(home) as brain:
            brain.models_fetch()
            embedder = brain.runtime.embedding.embedder
            assert embedder
            prefix = embedder.recipe.passage_prefix
            texts = [f"{prefix}{row.get('author', '')}: {row['text']}" for row in rows]
            embedder.embed(texts[:8])
            embedding = seconds(partial(embedder.embed, texts))
            importing = seconds(partial(brain.import_, file))
            reading = seconds(brain.jobs_run)  # Or the server would do that while it is timed.
        rates = {"import_per_s": len(rows) / importing, "embedder_per_s": len(rows) / embedding}
        rates["read_per_s"] = len(rows) / reading
        rates = {name: round(rate, 1) for name, rate in rates.items()}
        return {"rows": len(rows), **rates, **measure(home, queries_of(folders))}
