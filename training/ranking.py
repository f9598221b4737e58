"""Fit the signals' weights, and then the confidence of a hit, through the shipped search.

    uv run --group training training/ranking.py ../shared/data/recall/locomo-*

The sets that are named give the conversations. It takes about twenty minutes on two cores.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch
from stores import Store, Trial, stores
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from openbrain.core.context import Context
from openbrain.core.principal import Caller
from openbrain.core.runtime import Runtime
from openbrain.domain.settings import SearchSettings, Settings
from openbrain.domain.signals import FITTED, SIGNALS, WEIGHTS, Weights
from openbrain.features.common.filters import selected
from openbrain.features.retrieval.finder import Effort, Finder, Mode, Outcome
from openbrain.search import confidence
from openbrain.search.metrics import CUTOFF, measure
from openbrain.search.showing import SURE_FROM

PARTS = ("weights", "answer", "confidence")

# Which of a note, a document and a turn share a weight, where a sort has too few examples.
_SHARED = dict.fromkeys(("answer", "later", "latest", "inherits", "ended"), (0, 0, 0))
_SHARED |= dict.fromkeys(("meaning", "asks", "period", "time", "kind", "linked"), (0, 0, 2))
# No signal may turn against its meaning. Our pages underrate keywords, as real documents show.
_LEAST = {"sort": Weights.alike(-10.0), "keywords": Weights(0.3, 3.0, 0.3)}
# People ask in their own words more often than our queries do, which are hard on purpose.
_COUNTS_FOR = {"direct": 2.5, "paraphrase": 0.7, "current": 0.7, "link": 0.5, "unanswerable": 1.5}
_NEVER_AGAINST = ("nearness", "coverage", "reading")  # More of these cannot lower a confidence.
_RIDGE = 0.0001
_CANDIDATES = 45
_ROUNDS = 2  # Some signals depend on the order that the others give.


class Way(NamedTuple):
    """A way to search."""

    effort: Effort = "best"
    mode: Mode = "hybrid"
    settings: SearchSettings = SearchSettings(fill_limit=True)
    step: int = 1  # Every so many trials are searched.


class Case(NamedTuple):
    store: str
    trial: Trial
    outcome: Outcome

    @property
    def hits(self) -> list[bool]:
        return [each.memory.ref in self.trial.relevant for each in self.outcome.found]


class Judged(NamedTuple):
    evidence: confidence.Evidence
    is_relevant: bool
    counts_for: float


_UNRERANKED = SearchSettings(fill_limit=True, rerank=False)
_WITHOUT_NOTE_MODEL = SearchSettings(fill_limit=True, note_model=False)


def searched(every: Sequence[Store], way: Way, wanted: int = CUTOFF) -> Iterator[Case]:
    for store in every:
        runtime = Runtime(store.home, lambda now=store.now: now, Settings(search=way.settings))
        for trial in store.trials[:: way.step]:
            context = Context.of(runtime, Caller(source="training", records_use=False))
            selection = replace(selected(context, {}), until=trial.until)
            outcome = Finder(context, trial.query, way.mode, way.effort).find(selection, wanted)
            for each in outcome.found:  # It only keeps a conflict's sides together.
                each.signals.pop("paired", None)
            yield Case(store.name, trial, replace(outcome, found=outcome.found[:wanted]))
        runtime.close()


def fit_weights(cases: Sequence[Case], names: Sequence[str]) -> dict[str, Weights]:
    """Make the relevant candidates likely under a softmax of the scores."""
    cases = [each for each in cases if any(each.hits)]

    def table(row: Callable[..., object], fill: float = 0) -> Tensor:
        rows = [torch.tensor([row(e) for e in case.outcome.found]).float() for case in cases]
        return pad_sequence(rows, batch_first=True, padding_value=fill)

    values = table(lambda found: [found.values.get(name, 0.0) for name in names])
    rest = table(lambda found: found.score - sum(found.signals.get(e, 0) for e in names), -100)
    by_sort = (values[..., None] * table(lambda found: found.sort)[..., None, :]).flatten(2)
    hits = pad_sequence([torch.tensor(each.hits).float() for each in cases], batch_first=True)
    counts = torch.tensor([[_COUNTS_FOR.get(each.trial.category, 1.0)] for each in cases])
    wanted = hits / hits.sum(1, keepdim=True) * counts / counts.sum()

    places = torch.tensor([_SHARED.get(name, (0, 1, 2)) for name in names])
    least = torch.tensor([_LEAST.get(name, Weights()) for name in names])
    own = torch.tensor([WEIGHTS[name] for name in names]).float().requires_grad_()
    optimiser = torch.optim.Adam([own], 0.05)
    for _ in range(250):
        weights = own.gather(1, places)
        scores = rest + by_sort @ weights.flatten()
        optimiser.zero_grad()
        (_RIDGE * weights.square().sum() - (wanted * scores.log_softmax(1)).sum()).backward()
        optimiser.step()
        own.data = own.data.maximum(least)
    rounded = [[round(e, 2) + 0.0 for e in row] for row in own.gather(1, places).tolist()]
    return {name: Weights(*row) for name, row in zip(names, rounded, strict=True)}


def fit_confidence(cases: Sequence[Case]) -> dict[str, dict[str, float]]:
    """For each basis, a logistic model of whether a hit is relevant.

    It is fitted to the first hits, on which `ask` depends; the others only set how it falls.
    """
    firsts, others = defaultdict(list), defaultdict(list)
    for case in cases:
        if (evidence := case.outcome.evidence) and case.outcome.found:
            each_hit = confidence.of_each(evidence, case.outcome.found)
            counts = [_COUNTS_FOR.get(case.trial.category, 1.0)] * len(each_hit)
            first, *rest = map(Judged, each_hit, case.hits, counts)
            firsts[case.outcome.basis].append(first)
            others[case.outcome.basis] += rest
    of_the_first = {basis: _logistic(firsts[basis], {}) for basis in sorted(firsts)}
    return {
        basis: _logistic(others[basis], {k: v for k, v in own.items() if "behind" not in k})
        for basis, own in of_the_first.items()
    }


def _logistic(rows: Sequence[Judged], fixed: dict[str, float]) -> dict[str, float]:
    names = confidence.Evidence._fields
    signs, labels, counts = (torch.tensor(each).double() for each in zip(*rows, strict=True))
    given = torch.tensor([fixed.get(name, 0.0) for name in names]).double()
    is_free = torch.tensor([name not in fixed for name in names])
    free = torch.zeros_like(given, requires_grad=True)
    optimiser = torch.optim.LBFGS([free], max_iter=300, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        odds = signs @ (given + free * is_free)
        wrong = functional.binary_cross_entropy_with_logits(odds, labels, counts, reduction="sum")
        (total := wrong + free.square().sum() / 2).backward()
        return total

    optimiser.step(loss)
    weights = (given + free * is_free).detach().numpy().round(3).tolist()
    fitted = dict(zip(names, weights, strict=True))
    against = {name: 0.0 for name in _NEVER_AGAINST if fitted[name] < 0}
    return _logistic(rows, fixed | against) if against else fitted


def figures(cases: Sequence[Case]) -> dict[str, float]:
    scores = defaultdict(list)
    for case in cases:
        (sort, category, _, relevant, *_), found = case.trial, case.outcome.found
        label = f"mixed {sort}" if case.store.startswith("mixed") else sort
        is_sure = bool(found) and found[0].confidence >= SURE_FROM
        scores[f"{label}: sure and right"] += case.hits[:1] * is_sure
        if not relevant:
            scores[f"{label}: declines"].append(not is_sure)
            continue
        measured = measure([each.memory.ref for each in found], relevant)
        scores[f"{label}: answers"].append(is_sure and case.hits[0])
        scores[f"{label}: recall"].append(measured.recall)
        scores[f"{label}: mrr"].append(measured.mrr)
        for name in (f"{label}: first", *[f"{label}: first, {category}"] * (label == sort)):
            scores[name].append(measured.first_hit)
    return {name: round(fmean(own), 3) for name, own in sorted(scores.items()) if own}


def _save_weights(new: dict[str, Weights]) -> None:
    WEIGHTS.update(new)
    _save(FITTED, {name: WEIGHTS[name] for name, each in SIGNALS.items() if not each.by_hand})


def _save(path: Path, rows: dict[str, object]) -> None:
    lines = [f"  {json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def train(every: list[Store], parts: Sequence[str]) -> None:
    with_notes = [e for e in every if any(trial.sort == "note" for trial in e.trials)]
    names = [name for name, each in SIGNALS.items() if not (each.by_hand or name == "answer")]
    for _ in range(_ROUNDS if "weights" in parts else 0):
        cases = [*searched(every, Way(settings=_UNRERANKED), _CANDIDATES)]
        cases += searched(with_notes, Way("fast", step=3), _CANDIDATES)
        _save_weights(fit_weights(cases, names))
    # The models are slowest on conversations, which have the most queries.
    talks = [e for e in every if any(trial.sort == "turn" for trial in e.trials)]
    sampled = [e._replace(trials=e.trials[::5]) if e in talks else e for e in every]
    if "answer" in parts:
        _save_weights(fit_weights([*searched(sampled, Way("answer", step=2))], ["answer"]))
    if "confidence" in parts:
        cases = [*searched(sampled, Way("answer")), *searched(sampled, Way())]
        cases += searched(with_notes, Way(settings=_WITHOUT_NOTE_MODEL, step=4))
        for way in (Way("fast", step=3), Way(mode="keyword", step=3)):
            cases += searched(every, way)
        _save(confidence.CALIBRATION, dict(fit_confidence(cases)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", nargs="+", type=Path, help="Recall sets.")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--stores", type=Path, help="Keep the stores here, for the next run.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        every = list(stores(given.stores or Path(scratch), given.conversations))
        train(every, given.only)
        if not given.only:
            for effort in ("fast", "best", "answer"):
                way = Way(effort, settings=SearchSettings())
                print(json.dumps({"effort": effort, **figures([*searched(every, way)])}))


if __name__ == "__main__":
    main()
