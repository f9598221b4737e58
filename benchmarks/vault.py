"""What it costs to check an unchanged vault: one store, searched in turns with and without it.

The notes are made of real turns, with headers, links and tasks. The vectors are generated.
"""

import random
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from scale import generate_vectors
from server import BRAIN, Server, environment
from speed import queries_of, rows_of, seconds

from openbrain import Brain
from openbrain.core.vault.attachments import VAULTS_FILE

NOTES, FOLDERS, COLD_STARTS = 10_000, 100, 11


def write_notes(root: Path, real: list[dict[str, str]]) -> None:
    chance = random.Random(0)
    for number in range(NOTES):
        folder = "projects" if number % 100 == 0 else f"topic {number % FOLDERS}"
        first, second, third = (row["text"] for row in chance.sample(real, 3))
        task = f"\n- [ ] {third[:60]} 📅 2024-{number % 12 + 1:02}-15\n" if number % 3 == 0 else ""
        (root / folder).mkdir(parents=True, exist_ok=True)
        (root / folder / f"Note {number}.md").write_text(
            f"---\ntags: [t{number % 50}]\n---\n# Note {number}\n\n{first}\n\n## More\n\n"
            f"{second} [[Note {chance.randrange(NOTES)}]]\n{task}",
            encoding="utf-8",
        )


def measure_vault(folders: list[Path]) -> dict[str, float]:
    real, queries = rows_of(folders), queries_of(folders)
    with tempfile.TemporaryDirectory() as folder:
        root, home, bare = (Path(folder) / name for name in ("vault", "home", "bare"))
        write_notes(root, real)
        with Brain.open(home, vault=root) as brain:
            figures = {"first_index_s": seconds(brain.status)}
            generate_vectors(brain, real, 0)
            brain.jobs_run()
            figures["overview_s"] = seconds(brain.overview)
            figures["overview_characters"] = len(brain.overview().text)
            figures["doctor_s"] = seconds(brain.doctor)
        shutil.copytree(home, bare, ignore=shutil.ignore_patterns(VAULTS_FILE))

        def cold(place: Path, query: str) -> None:
            command = [BRAIN, "search", query]
            subprocess.run(command, env=environment(place), check=True, capture_output=True)

        turns = {
            "cold": [
                [seconds(partial(cold, e, q)) for e in (home, bare)] for q in queries[:COLD_STARTS]
            ]
        }
        with Server(home) as one, Server(bare) as other:
            for server in (one, other) * 2:
                server.call("search", query=queries[0])
            time.sleep(3)
            for effort in ("best", "fast"):
                turns[f"warm_{effort}"] = [
                    [
                        seconds(partial(e.call, "search", query=q, effort=effort))
                        for e in (one, other)
                    ]
                    for q in queries
                ]
    for name, pairs in turns.items():
        figures[f"{name}_ms"] = 1000 * median(without for _, without in pairs)
        figures[f"{name}_ratio"] = median(checked / without for checked, without in pairs)
    return {name: round(value, 2) for name, value in figures.items()}
