"""PostgreSQL at a distance: the round trips of a call, and how writers in namespaces add up.

    uv run python benchmarks/tenants.py URL [--seconds 20]

A relay of our own stands between the server and the database, and delays and counts what passes.
With `--seconds 0` it only counts.
"""

import argparse
import asyncio
import json
import os
import secrets
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median

import httpx
import psycopg
from server import forget_own_settings
from servers import Server
from speed import queries_of, rows_of

from openbrain import Brain

NOTES = [Path(__file__).with_name("notes")]
WRITERS = 16


class Relay:
    """A port on loopback that leads to the database."""

    def __init__(self, url: str) -> None:
        self.delay, self.round_trips = 0.0, 0
        with psycopg.connect(url) as probe:
            self._host, self._port, info = probe.info.host, probe.info.port, probe.info
            who = f"{info.user}:{info.password}" if info.password else info.user
            database = info.dbname
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self.url = f"postgresql://{who}@127.0.0.1:{server.sockets[0].getsockname()[1]}/{database}"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, asked: asyncio.StreamReader, back: asyncio.StreamWriter) -> None:
        if self._host.startswith("/"):
            told, on = await asyncio.open_unix_connection(f"{self._host}/.s.PGSQL.{self._port}")
        else:
            told, on = await asyncio.open_connection(self._host, self._port)
        loop, is_waiting = asyncio.get_running_loop(), False

        def answer(data: bytes) -> None:
            nonlocal is_waiting
            is_waiting = False
            back.write(data)

        async def carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
            nonlocal is_waiting
            with suppress(ConnectionError):
                while data := await source.read(1 << 20):
                    if source is asked:
                        self.round_trips += not is_waiting
                        is_waiting = True
                    loop.call_later(self.delay / 2, on.write if source is asked else answer, data)
            loop.call_later(self.delay, sink.close)

        await asyncio.gather(carry(asked, on), carry(told, back))


def count_round_trips(brain: Brain, relay: Relay) -> dict[str, dict[str, float]]:
    notes = [row["text"] for row in rows_of(NOTES)]
    brain.import_(NOTES[0] / "memories.jsonl")
    calls = {
        "capture": [lambda e=e: brain.capture(f"Also: {e}") for e in notes[:20]],
        "search": [lambda e=e: brain.search(e) for e in queries_of(NOTES)[:20]],
    }
    figures = {}
    for name, own in calls.items():
        counts = []
        brain.jobs_run()
        relay.delay = 0.01  # Or an answer could overtake the rest of its question, and count twice.
        for call in own:
            before = relay.round_trips
            call()
            counts.append(relay.round_trips - before)
        relay.delay = 0
        figures[name] = {"median": median(counts), "most": max(counts)}
    return figures


def captures_per_second(url: str, tokens: list[str], seconds: float) -> float:
    notes, until = [row["text"] for row in rows_of(NOTES)], time.monotonic() + seconds

    def write(token: str) -> int:
        done = 0
        with httpx.Client(headers={"authorization": f"Bearer {token}"}, timeout=60) as http:
            while time.monotonic() < until:
                text = f"{notes[done % len(notes)]} ({secrets.token_hex(3)})"
                http.post(f"{url}/api/v1/capture", json={"text": text}).raise_for_status()
                done += 1
        return done

    with ThreadPoolExecutor(len(tokens)) as pool:
        total = sum(pool.map(write, tokens))
    return total / (seconds + time.monotonic() - until)


def compare_writers(brain: Brain, relay: Relay, folder: Path, seconds: float) -> dict[str, float]:
    tokens = [brain.token_create(f"w{n}", namespace=f"tenant-{n}").token for n in range(WRITERS)]
    server = Server(folder / "server")
    try:
        captures_per_second(server.url, tokens, 3)  # The models load, and the connections open.
        relay.delay = 0.01
        one, all_ = (captures_per_second(server.url, e, seconds) for e in (tokens[:1], tokens))
    finally:
        server.process.terminate()
        server.process.wait()
    return {"one_per_s": round(one, 1), "all_per_s": round(all_, 1), "ratio": round(all_ / one, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("url")
    parser.add_argument("--seconds", type=float, default=20)
    given = parser.parse_args()
    forget_own_settings()
    relay, schema = Relay(given.url), f"tenants_{secrets.token_hex(4)}"
    os.environ.update(OPENBRAIN_DB_URL=relay.url, OPENBRAIN_DB_SCHEMA=schema)
    with tempfile.TemporaryDirectory() as folder, Brain.open(Path(folder) / "home") as brain:
        try:
            figures: dict[str, object] = {**count_round_trips(brain, relay)}
            if given.seconds:
                figures["writers"] = compare_writers(brain, relay, Path(folder), given.seconds)
        finally:
            brain.runtime.usage.flush(patience=5)
            brain.runtime.database.discard()
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
