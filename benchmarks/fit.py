"""Fit the ranking's weights, and score each set with weights that never saw it.

    uv run python benchmarks/fit.py SET_DIR...

The signals come from `search(explain=True)`, and the scores from `eval`: both are the shipped code.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from openbrain import Brain
from openbrain.domain.signals import SIGNALS, WEIGHTS
from openbrain.formats.recall_set import MEMORIES, read_questions

FITTED = [name for name, signal in SIGNALS.items() if signal.fitted]
CANDIDATES = 60
# Pulls every weight towards zero, so that a habit of one corpus gets little of it.
RIDGE = 0.002
STEPS, STEP_SIZE = 1500, 0.5
METRICS = ("recall", "mrr", "ndcg", "first_hit")


class Case(NamedTuple):
    values: NDArray[np.float64]  # A row per candidate, a column per fitted signal.
    rest: NDArray[np.float64]  # What the other signals add.
    relevant: NDArray[np.float64]


def collect(folder: Path) -> list[Case]:
    cases = []
    with tempfile.TemporaryDirectory() as home, Brain.open(home) as opened:
        (Path(home) / "config.toml").write_text("[search]\nfill_limit = true")
        brain = opened.acting_as(records_use=False)
        brain.import_(folder / MEMORIES)
        for question in read_questions(folder):
            hits = brain.search(
                question.query, limit=CANDIDATES, effort="fast", explain=True
            ).results
            relevant = np.array([hit.ref in question.relevant for hit in hits], float)
            if relevant.any():
                shares = np.array([[hit.signals.get(name, 0) for name in FITTED] for hit in hits])
                rest = np.array([hit.score for hit in hits]) - shares.sum(axis=1)
                values = shares / [WEIGHTS[name] for name in FITTED]
                cases.append(Case(values, rest, relevant / relevant.sum()))
    return cases


def fit(cases: list[Case]) -> dict[str, float]:
    """Make the relevant candidates likely under a softmax of the scores, starting from zero."""
    values, rest, relevant = (np.concatenate(part) for part in zip(*cases, strict=True))
    owner = np.repeat(np.arange(len(cases)), [len(case.rest) for case in cases])
    weights = np.zeros(len(FITTED))
    for _ in range(STEPS):
        odds = np.exp(values @ weights + rest)
        chances = odds / np.bincount(owner, odds)[owner]
        weights -= STEP_SIZE * (values.T @ (chances - relevant) / len(cases) + RIDGE * weights)
    return dict(zip(FITTED, weights.round(2).tolist(), strict=True))


def held_out(
    folder: Path, weights: dict[str, float], effort: str, db_url: str | None
) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as home, Brain.open(home) as brain:
        lines = [f"db_url = {json.dumps(db_url)}"] if db_url else []
        lines.append("[search.weights]")
        lines += [f"{name} = {weight}" for name, weight in weights.items()]
        (Path(home) / "config.toml").write_text("\n".join(lines))
        return brain.call("eval", {"sets": [folder], "effort": effort}).model_dump()


def cross_validate(folders: list[Path], db_url: str | None = None) -> dict[str, Any]:
    cases = {folder: collect(folder) for folder in folders}
    folds = {
        folder: fit([case for other in folders if other != folder for case in cases[other]])
        for folder in folders
    }
    report: dict[str, Any] = {"weights": fit([case for each in cases.values() for case in each])}
    for store, url in {"sqlite": None, **({"postgresql": db_url} if db_url else {})}.items():
        for effort in ("best", "fast"):
            scores = [held_out(folder, folds[folder], effort, url) for folder in folders]
            sizes = [score["queries"] for score in scores]
            report[f"{store} {effort}"] = {
                metric: round(fmean([score[metric] for score in scores], sizes), 3)
                for metric in METRICS
            }
    return report


def forget_own_settings() -> None:
    """Unset our environment variables, as a benchmark must not write to the user's own database."""
    for name in [n for n in os.environ if n.startswith("OPENBRAIN_") and n != "OPENBRAIN_MODELS"]:
        del os.environ[name]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="two or more")
    parser.add_argument("--postgres", metavar="URL", help="also score on this server")
    options = parser.parse_args()
    if len(options.sets) < 2:
        parser.error("leaving one out takes at least two sets")
    forget_own_settings()
    print(json.dumps(cross_validate(options.sets, options.postgres), indent=2))
