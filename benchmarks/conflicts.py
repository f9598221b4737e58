"""How well conflicts are found, with no LLM.

    uv run python benchmarks/conflicts.py fit            # the judge's weights, from our own cases
    uv run python benchmarks/conflicts.py score SET_DIR  # a recall set that also has pairs.jsonl

conflict_cases.jsonl is model-written and model-labelled.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from fit import forget_own_settings
from numpy.typing import NDArray

from openbrain import Brain
from openbrain.formats.recall_set import MEMORIES, read_questions
from openbrain.language.change import Evidence, evidence
from openbrain.models.inference import InferenceModel
from openbrain.models.reranker import LocalReranker

FOLDS = 8
# A missed change leaves a false answer on top; a false alarm only puts two true notes together.
WEIGHT_OF_A_CHANGE = 2.5


def read(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def precision_and_recall(found: set[Any], true: set[Any]) -> dict[str, float]:
    right = len(found & true)
    return {
        "precision": round(right / max(len(found), 1), 3),
        "recall": round(right / max(len(true), 1), 3),
    }


def logistic(signs: NDArray[np.float64], changed: NDArray[np.bool_]) -> NDArray[np.float64]:
    weights, importance = np.zeros(signs.shape[1]), np.where(changed, WEIGHT_OF_A_CHANGE, 1)
    for _ in range(20):  # Newton's method, with a ridge of 1.
        chance = 1 / (1 + np.exp(-signs @ weights))
        curvature = (signs.T * importance * chance * (1 - chance)) @ signs + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, signs.T @ (importance * (chance - changed)) + weights)
    return weights


def fit() -> dict[str, Any]:
    cases = read(Path(__file__).with_name("conflict_cases.jsonl"))
    models = InferenceModel(), LocalReranker()
    signs = np.array([evidence(case["older"], case["newer"], *models) for case in cases], float)
    changed = np.array([case["label"] == "changed" for case in cases])
    scores = np.zeros(len(cases))
    for fold in range(FOLDS):
        held_out = np.arange(len(cases)) % FOLDS == fold
        scores[held_out] = signs[held_out] @ logistic(signs[~held_out], changed[~held_out])
    weights = dict(zip(Evidence._fields, logistic(signs, changed).round(2).tolist(), strict=True))
    held = precision_and_recall(set(np.flatnonzero(scores > 0)), set(np.flatnonzero(changed)))
    return {"cases": len(cases), "weights": weights, "held out": held}


def score(folder: Path) -> dict[str, Any]:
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
    parser.add_argument("action", choices=("fit", "score"))
    parser.add_argument("sets", nargs="*", type=Path)
    options = parser.parse_args()
    forget_own_settings()
    for result in [fit()] if options.action == "fit" else map(score, options.sets):
        print(json.dumps(result))
