"""How long captures wait for the write lock while another process does a long job.

    uv run python benchmarks/stalls.py [--turns 200000] [--home DIR]

No model runs, as none runs inside a transaction. Prints a JSON line for each job.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

from scale import generated_rows
from server import BRAIN, environment, forget_own_settings
from speed import rows_of

from openbrain import Brain

DOCUMENTS, DOCUMENT_TURNS = 12, 6000  # Each has about 900,000 characters.
DISTILLED = 3000


def captures_during(home: Path, *command: str | Path) -> dict[str, float]:
    """A capture's whole time, which is more than its wait."""
    times, spooled = [], 0
    with Brain.open(home) as brain:
        brain.capture("The code is loaded now")
        job = subprocess.Popen([BRAIN, *command], env=environment(home), stdout=subprocess.DEVNULL)
        for number in count():
            started = time.perf_counter()
            spooled += brain.capture(f"Parcel {number} of job {job.pid} has come").in_spool
            times.append(time.perf_counter() - started)
            time.sleep(0.1)
            if job.poll() is not None:
                break
    assert job.returncode == 0
    times.sort()
    figures = {
        "p50_ms": median(times),
        "p99_ms": times[len(times) * 99 // 100],
        "max_ms": times[-1],
    }
    return {"captures": len(times), "spooled": spooled} | {
        k: round(1000 * v) for k, v in figures.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--turns", type=int, default=200_000)
    parser.add_argument("--home", type=Path, help="a throwaway home that has the turns already")
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    given = parser.parse_args()
    forget_own_settings()
    os.environ["OPENBRAIN_EMBEDDING_MODEL"] = "none"
    real = rows_of(sorted((given.shared / "data" / "recall").glob("locomo-*")))
    texts = [
        json.loads(each)["text"] for each in generated_rows(real, 0, DOCUMENTS * DOCUMENT_TURNS)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (documents := folder / "documents").mkdir()
        for number in range(DOCUMENTS):
            (documents / f"{number}.md").write_text("\n\n".join(texts[number::DOCUMENTS]))
        with Brain.open(home := given.home or folder / "home") as brain:
            if not given.home:
                (folder / "rows.jsonl").write_text("".join(generated_rows(real, 0, given.turns)))
                brain.import_(folder / "rows.jsonl")
            for start in range(0, DISTILLED, 100):
                said = [f"We decided that {each}" for each in texts[start : start + 100]]
                turns = [{"role": "user", "text": each, "key": each[:99]} for each in said]
                brain.record(turns=turns, session=f"s{start}", agent="codex")
        for command in (["reindex"], ["import", documents], ["distil"]):
            print(json.dumps({"job": command[0], **captures_during(home, *command)}), flush=True)


if __name__ == "__main__":
    main()
