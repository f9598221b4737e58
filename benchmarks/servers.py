"""Servers on PostgreSQL: through a kill and a restart, past capacity, and a small tenant's recall.

    uv run python benchmarks/servers.py load URL --restart-with "pg_ctl -D … -m immediate restart"
    uv run python benchmarks/servers.py tenant URL

Each works in a throwaway schema, prints a JSON line, and fails if a promise is broken.
"""

import argparse
import json
import os
import random
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median

import httpx
import numpy as np
from scale import generate_vectors, generated_rows
from server import BRAIN
from speed import queries_of, rows_of, seconds
from sqlalchemy import func, select

from openbrain import Brain
from openbrain.core.principal import Principal
from openbrain.domain.selection import Selection
from openbrain.models.catalogue import FOR_NOTES
from openbrain.store import chunks, schema, vectors

CLIENTS, NAMESPACES = 32, 8
WORDS = [
    "kiln",
    "glaze",
    "clay",
    "invoice",
    "refund",
    "deploy",
    "office",
    "budget",
    "garden",
    "ticket",
]


class Server:
    def __init__(self, home: Path) -> None:
        home.mkdir(mode=0o700)
        (home / "config.toml").write_text("[server]\nrate = 100000\n")
        command = [BRAIN, "serve", "--port", "0", "--json"]
        self.process = subprocess.Popen(
            command,
            env=os.environ | {"OPENBRAIN_HOME": str(home)},
            stdout=subprocess.PIPE,
            stderr=(home / "log").open("w"),
        )
        assert self.process.stdout
        self.url: str = json.loads(self.process.stdout.readline())["url"]
        self.log = home / "log"

    def resident_mb(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) // 1024


@dataclass
class Tally:
    acknowledged: list[tuple[str, str]] = field(default_factory=list)  # Namespaces and texts.
    successes: list[float] = field(default_factory=list)  # When.
    errors: Counter[str] = field(default_factory=Counter)


def namespace_of(client: int) -> str:
    return f"team-{client % NAMESPACES}"


def client(number: int, urls: list[str], token: str, until: float, tally: Tally) -> None:
    """Send random requests until the time is up.

    One that fails is sent again under its key, to the next server, until it is answered.
    """
    chance, turn, unshared = random.Random(number), number, list[tuple[str, str]]()
    with httpx.Client(headers={"authorization": f"Bearer {token}"}, timeout=60) as http:
        while time.monotonic() < until:
            key, words = f"{number}-{chance.getrandbits(48)}", " ".join(chance.sample(WORDS, 3))
            # A task, unlike a capture, has no check for duplicates that would hide a doubled write.
            operation, arguments = chance.choice(
                [
                    ("capture", {"text": f"{words} {key}"}),
                    ("task_create", {"text": f"{words} {key}"}),
                    ("search", {"query": words, "effort": "fast"}),
                    ("browse", {"limit": 5}),
                ]
            )
            text = arguments.get("text")
            if unshared and chance.random() < 0.2:
                id, text = unshared.pop()
                operation, arguments = "share", {"id": id}
            while True:
                try:
                    reply = http.post(
                        f"{urls[turn % len(urls)]}/api/v1/{operation}",
                        json=arguments,
                        headers={"idempotency-key": key},
                    )
                    outcome = "ok" if reply.is_success else reply.json()["error"]["code"]
                except httpx.TransportError:
                    outcome = "no connection"
                if outcome != "ok":
                    tally.errors[outcome] += 1
                if outcome in ("ok", "already_done"):
                    break
                turn += 1
                time.sleep(0.2)
            tally.successes.append(time.monotonic())
            if text:
                namespace = "shared" if operation == "share" else namespace_of(number)
                tally.acknowledged.append((namespace, text))
            if (operation, outcome) == ("capture", "ok"):
                unshared.append((reply.json()["id"], text))


def flood(server: Server, token: str) -> dict[str, object]:
    """Send waves of requests that all arrive before the first is answered."""
    address = httpx.URL(server.url)
    body = json.dumps({"query": "kiln glaze", "effort": "fast"}).ljust(200_000)
    head = ["POST /api/v1/search HTTP/1.1", "Host: localhost", f"Authorization: Bearer {token}"]
    request = "\r\n".join([*head, f"Content-Length: {len(body)}", "", body]).encode()
    statuses: Counter[str] = Counter()
    sizes = []
    for _ in range(8):
        connections = [socket.create_connection((address.host, address.port)) for _ in range(400)]
        for each in connections:
            each.sendall(request)
        for each in connections:
            with each:
                statuses[each.recv(100).split()[1].decode()] += 1
        sizes.append(server.resident_mb())
    return {"flood": dict(statuses), "resident_mb_by_wave": sizes}


def load(brain: Brain, folder: Path, options: argparse.Namespace) -> dict[str, object]:
    brain.models_fetch()
    tokens = [
        brain.token_create(f"client-{n}", role="promoter", namespace=namespace_of(n)).token
        for n in range(CLIENTS)
    ]
    doomed, survivor = Server(folder / "a"), Server(folder / "b")
    tally, until = Tally(), time.monotonic() + options.seconds
    try:
        with ThreadPoolExecutor(CLIENTS) as pool:
            running = [
                pool.submit(client, n, [doomed.url, survivor.url], tokens[n], until, tally)
                for n in range(CLIENTS)
            ]
            time.sleep(options.seconds / 3)
            doomed.process.kill()
            time.sleep(options.seconds / 3)
            restart = seconds(lambda: subprocess.run(options.restart_with, shell=True, check=True))
            for each in running:
                each.result()
        flooded = flood(survivor, tokens[0])
    finally:
        for server in (doomed, survivor):
            server.process.terminate()
            server.process.wait()
    with brain.runtime.database.reading() as connection:
        columns = schema.memories.c
        stored = Counter(map(tuple, connection.execute(select(columns.namespace, columns.text))))
    brain.jobs_run()  # Also what the killed server held.
    with brain.runtime.database.reading() as connection:
        made, waiting = (
            connection.scalar(select(func.count()).select_from(e))
            for e in (schema.vectors, schema.jobs)
        )
        models = vectors.all_models(connection)
        wanted = (chunks.with_namespaces(only_notes=each.name == FOR_NOTES) for each in models)
        passages = sum(len(connection.execute(each).all()) for each in wanted)
    figures = {
        "requests": len(tally.successes),
        "writes": len(tally.acknowledged),
        "shares": sum(namespace == "shared" for namespace, _ in tally.acknowledged),
        "lost": len(set(tally.acknowledged) - stored.keys()),
        "doubled": sum(times > 1 for times in stored.values()),
        "jobs_missed_or_repeated": abs(made - passages) + waiting,
        "errors": dict(tally.errors),
        "tracebacks": sum(each.log.read_text().count("Traceback") for each in (doomed, survivor)),
        "restart_s": round(restart, 1),
        "longest_silence_s": round(max(b - a for a, b in pairwise(sorted(tally.successes))), 1),
        **flooded,
    }
    broken = [
        name
        for name in ("lost", "doubled", "jobs_missed_or_repeated", "tracebacks")
        if figures[name]
    ]
    if tally.errors.keys() - {"no connection", "store", "busy", "already_done"}:
        broken.append("errors")
    if set(flooded["flood"]) != {"200", "503"}:
        broken.append("flood")
    return figures | {"broken": broken}


def tenant(brain: Brain, folder: Path, options: argparse.Namespace) -> dict[str, object]:
    """Compare the store's nearest vectors with numpy's, for 1% of the rows and for the rest."""
    sets = sorted((options.shared / "data" / "recall").glob("locomo-*"))
    real, embedding = rows_of(sets), brain.runtime.embedding
    queries = [(text, embedding.query_vector(text, None)) for text in queries_of(sets)[:50]]
    generate_vectors(brain, real, 0)
    share = options.size // 100
    for namespace, start, stop in (("small", 0, share), ("large", share, options.size)):
        (folder / "rows.jsonl").write_text("".join(generated_rows(real, start, stop)))
        brain.acting_as(principal=Principal("owner", namespace)).import_(folder / "rows.jsonl")
    del embedding.embedder.embed  # The real model again.
    brain.runtime.database.scrub()  # Which also gives the planner its statistics.
    figures: dict[str, object] = {}
    for namespace in ("small", "large"):
        selection, shares, times = Selection(namespaces=(namespace,)), [], []
        with brain.runtime.database.reading() as connection:
            model, index = embedding.stored_model(connection), brain.runtime.database.vector_index()
            stored = vectors.of_chunks(connection, model, chunks.selected(connection, selection))
            matrix = np.array([np.frombuffer(e, "i1") for e in stored.values()], "f4")
            matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
            for _, vector in queries:
                exact = np.array(list(stored))[
                    np.argsort(-matrix @ np.frombuffer(vector, "i1"))[:60]
                ]
                started = time.perf_counter()
                found = index.nearest(connection, model, vector, selection, 60)
                times.append(time.perf_counter() - started)
                shares.append(len(found.keys() & set(exact.tolist())) / len(exact))
        own = brain.acting_as(principal=Principal("owner", namespace))
        searches = [seconds(partial(own.search, text, effort="fast")) for text, _ in queries]
        captures = [seconds(partial(own.capture, text)) for text, _ in queries[:20]]
        figures |= {
            f"{namespace}_recall": round(fmean(shares), 3),
            f"{namespace}_ms": round(1000 * median(times)),
            f"{namespace}_search_ms": round(1000 * median(searches)),
            f"{namespace}_capture_ms": round(1000 * median(captures)),
        }
    return figures | {"broken": ["small_recall"] if figures["small_recall"] < 0.95 else []}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["load", "tenant"])
    parser.add_argument("url")
    parser.add_argument("--restart-with", help="a shell command that restarts that PostgreSQL")
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    options = parser.parse_args()
    if options.part == "load" and not options.restart_with:
        parser.error("load needs --restart-with")
    os.environ |= {
        "OPENBRAIN_DB_URL": options.url,
        "OPENBRAIN_DB_SCHEMA": f"benchmark_{secrets.token_hex(4)}",
    }
    with tempfile.TemporaryDirectory() as folder, Brain.open(Path(folder) / "home") as brain:
        try:
            figures = {"load": load, "tenant": tenant}[options.part](brain, Path(folder), options)
        finally:
            brain.runtime.usage.flush(patience=5)
            brain.runtime.database.discard()
    print(json.dumps(figures))
    sys.exit(bool(figures["broken"]))


if __name__ == "__main__":
    main()
