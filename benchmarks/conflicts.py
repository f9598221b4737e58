"""How well an audit finds conflicts in a recall set, with no LLM: `conflicts.py SET_DIR ...`.

With `pairs.jsonl`, precision and recall. If that is only a sample, only its pairs are scored.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from server import forget_own_settings

from openbrain import Brain
from openbrain.formats.recall_set import MEMORIES, read_questions


def read(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def precision_and_recall(found: set[Any], true: set[Any]) -> dict[str, float]:
    right = len(found & true)
    return {
        "precision": round(right / max(len(found), 1), 3),
        "recall": round(right / max(len(true), 1), 3),
    }


def score(folder: Path, *, is_sample: bool) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as home, Brain.open(home) as opened:
        brain = opened.acting_as(records_use=False)
        brain.import_(folder / MEMORIES)
        report: dict[str, Any] = brain.audit(all_=True).model_dump(
            include={"checked", "judged", "opened"}
        )
        if (folder / "pairs.jsonl").exists():
            true = {
                (p["first"], p["second"])
                for p in read(folder / "pairs.jsonl")
                if p["label"] == "changed"
            }
            found = {
                (each.older.ref, each.newer.ref)
                for each in brain.conflicts_list(limit=1000).conflicts
            }
            if is_sample:
                found &= {(p["first"], p["second"]) for p in read(folder / "pairs.jsonl")}
            report |= precision_and_recall(found, true)
        ranks = defaultdict(list)
        for question in read_questions(folder):
            hits = [hit.ref in question.relevant for hit in brain.search(question.query).results]
            for group in ("all", question.category):
                ranks[group].append(hits.index(True) + 1 if True in hits else 99)
        for label, within in (("first hit", 1), ("top two", 2), ("top ten", 10)):
            report[label] = {
                k: round(fmean(rank <= within for rank in v), 3) for k, v in ranks.items()
            }
        return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", action="store_true", help="Score only the listed pairs.")
    parser.add_argument("sets", nargs="+", type=Path)
    options = parser.parse_args()
    forget_own_settings()
    for folder in options.sets:
        print(json.dumps(score(folder, is_sample=options.sample)))
