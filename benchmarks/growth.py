"""What should not grow with the store or the number of windows. Prints a JSON line each.

uv run python benchmarks/growth.py [appends] [commits] [distilling] [windows]
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from scale import generated_rows
from server import Server, forget_own_settings
from speed import rows_of, seconds

from openbrain import Brain

NOTES = Path(__file__).with_name("notes")
Figures = dict[str, object]
Rows = list[dict[str, str]]


def compared(small: list[float], large: list[float]) -> Figures:
    one, other = median(small), median(large)
    return {"ms": [round(1000 * one, 1), round(1000 * other, 1)], "ratio": round(other / one, 2)}


def appends(folder: Path, real: Rows) -> Figures:
    """A thousand appends to one note. The last hundred go in turns with another note's first."""
    texts = [f"{n} {real[n]['text']} {real[n + 1]['text']}"[:175] for n in range(1000)]
    with Brain.open(folder / "home") as brain:
        long, short = (brain.capture(f"The {each} log").id for each in ("long", "short"))
        for text in texts[:900]:
            brain.note_append(long, text)
        pairs = [
            [seconds(partial(brain.note_append, id, text)) for id in (short, long)]
            for text in texts[900:]
        ]
        exported = Path(brain.export(folder / "export.jsonl").path)
    with Brain.open(folder / "copy") as copy:
        assert copy.import_(exported, no_wait=True).imported == 2
    sizes = {"database_mb": folder / "home" / "brain.db", "export_mb": exported}
    figures = {name: round(file.stat().st_size / 1e6, 1) for name, file in sizes.items()}
    return figures | compared(*map(list, zip(*pairs, strict=True)))


def commits(folder: Path, real: Rows) -> Figures:
    """Captures with autoCommit, into inboxes of 2,000 and of 20,000 notes."""
    times = []
    for size in (2000, 20_000):
        vault = folder / f"vault-{size}"
        (vault / "inbox").mkdir(parents=True)
        for number, line in enumerate(generated_rows(real, 0, size)):
            (vault / "inbox" / f"Note {number}.md").write_text(json.loads(line)["text"])
        (vault / "brain.config.json").write_text('{"git": {"autoCommit": true}}')
        git = partial(subprocess.check_output, cwd=vault, text=True)
        for line in ("init -q", "config user.name A", "config user.email a@localhost", "add -A"):
            git(["git", *line.split()])
        git(["git", "commit", "-qm", "The notes"])
        (home := folder / f"home-{size}").mkdir()
        (home / "config.toml").write_text("[embedding]\nmodel = 'none'")
        with Brain.open(home, vault=vault) as brain:
            brain.status()
            times.append([])
            for row in real[:30]:
                times[-1].append(seconds(partial(brain.capture, f"Again: {row['text']}")))
                time.sleep(0.3)
        assert not git(["git", "status", "--porcelain"]), "something was not committed"
    return compared(*times)


def distilling(folder: Path, real: Rows) -> Figures:
    """The cost of a new turn, in stores that have distilled 2,000 and 20,000 turns before."""
    stated = [row["text"] for row in rows_of([NOTES])]
    times = []
    for size in (2000, 20_000):
        (home := folder / f"home-{size}").mkdir()
        (home / "config.toml").write_text("[embedding]\nmodel = 'none'")
        with Brain.open(home) as brain:
            texts = [json.loads(line)["text"] for line in generated_rows(real, 0, size + 1000)]
            texts[::10] = [
                f"We decided that {e} {stated[len(e) % len(stated)]}" for e in texts[::10]
            ]

            def record(start: int, stop: int, texts: list[str] = texts) -> None:
                for at in range(start, stop, 50):
                    turns = [
                        {"role": "user", "text": e, "key": e[:99]} for e in texts[at : at + 50]
                    ]
                    brain.record(turns=turns, session=f"s{at}", agent="codex")

            record(0, size)
            brain.distil()
            times.append([])
            for start in range(size, size + 1000, 100):
                record(start, start + 100)
                times[-1].append(seconds(brain.distil) / 100)
    return compared(*times)


def windows(folder: Path, real: Rows) -> Figures:
    """Eight `brain mcp` after a search each, with the model for notes and the reranker in use."""
    (file := folder / "rows.jsonl").write_text("".join(generated_rows(real, 0, 200)))
    with Brain.open(home := folder / "home") as brain:
        for each in (file, NOTES / "memories.jsonl"):
            brain.import_(each)
        brain.jobs_run()
    with ExitStack() as running:
        servers = [running.enter_context(Server(home)) for _ in range(8)]
        for each in servers:
            assert each.call("search", query="What did Melanie paint?")["reranked"]
        time.sleep(5)
        shares = [Path(f"/proc/{each.pid}/smaps_rollup").read_text() for each in servers]
    return {
        "pss_mb": round(sum(int(re.findall(r"Pss:\s+(\d+)", e)[0]) for e in shares) * 1024 / 1e6)
    }


def main() -> None:
    parts = {each.__name__: each for each in (appends, commits, distilling, windows)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    given = parser.parse_args()
    forget_own_settings()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    real = rows_of(sorted((given.shared / "data" / "recall").glob("locomo-*")))
    for name in given.parts:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps({"part": name, **parts[name](Path(folder), real)}), flush=True)


if __name__ == "__main__":
    main()
