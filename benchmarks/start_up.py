"""Compare how fast two installs start, in one run: `start_up.py OTHER/bin/brain`."""

import argparse
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from server import BRAIN, Server, environment

NOTES = Path(__file__).with_name("notes") / "memories.jsonl"


def measure(program: str, home: Path) -> dict[str, float]:
    start = time.perf_counter()
    command = [program, "search", "which database do we use?"]
    subprocess.run(command, env=environment(home), check=True, capture_output=True)
    searched = time.perf_counter()
    with Server(home, program) as server:
        greeted = time.perf_counter()
        server.ask("tools/list")
        listed = time.perf_counter()
    return {
        "cold search": searched - start,
        "handshake": greeted - searched,
        "handshake and tool list": listed - searched,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", help="The `brain` program to compare with.")
    parser.add_argument("--rounds", type=int, default=30)
    given = parser.parse_args()
    seconds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder:
        homes = {BRAIN: Path(folder) / "this", given.other: Path(folder) / "other"}
        for program, home in homes.items():
            command = [program, "import", NOTES]
            subprocess.run(command, env=environment(home), check=True, capture_output=True)
        for turn in range(given.rounds):  # In turns, so that a busy moment costs both alike.
            for program in sorted(homes, reverse=turn % 2 == 1):
                for name, taken in measure(program, homes[program]).items():
                    seconds[name][program].append(taken)
    for name, times in seconds.items():
        this, other = median(times[BRAIN]), median(times[given.other])
        figures = {"this_s": this, "other_s": other, "ratio": this / other}
        print(name, json.dumps({key: round(value, 3) for key, value in figures.items()}))


if __name__ == "__main__":
    main()
