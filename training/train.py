"""Train the models, and write their weights into the package.

It takes about two hours on two cores. `--share` trains on less, for a learning curve.
"""

import argparse
import json
import random
import tempfile
from itertools import chain
from pathlib import Path

import torch
from answerer import train_answerer
from diaries import Note, split_writers
from examples import examples_in
from judge import Examples, pairs_in, train_judge
from note_embedder import train_note_embedder
from pairs import split_pairs
from reader import train_reader
from sifter import train_sifter
from talks import split_talks
from validate import opened_with

from openbrain.core.context import Context
from openbrain.domain.selection import Selection
from openbrain.domain.settings import EmbeddingSettings
from openbrain.features.common.endings import nearest_earlier
from openbrain.language.change import CALIBRATION, Evidence, claims_in, verdicts
from openbrain.models import answerer, judge, reader, sifter
from openbrain.models.catalogue import NOTES_WEIGHTS, choose_embedder
from openbrain.models.local import LocalEmbedder
from openbrain.store import memories

PARTS = ("reader", "judge", "calibration", "notes", "answerer", "sifter")

# For one claim, the evidence on each earlier note, and which of them it ends.
Choice = tuple[list[Evidence], int | None]


def choices_in(diary: list[Note], home: Path) -> list[Choice]:
    """What the shipped code has to choose from, claim by claim."""
    found, models = [], (reader.Reader(), judge.Judge())
    with opened_with(diary, home, as_import=True) as brain:
        context = Context.of(brain.runtime, brain.caller)
        with context.reading() as connection:
            every = Selection(namespaces=context.readable)
            stored = memories.page(connection, every, oldest_first=True, offset=0, limit=len(diary))
        for memory in stored:
            for claim, earlier in nearest_earlier(context, memory).items():
                ended = {
                    str(each.older)
                    for each in diary[int(memory.ref)].ends
                    if 0 <= max(each.newer_at, 0) - claim.at < len(claim.text)
                }
                right = next((n for n, each in enumerate(earlier) if each.ref in ended), None)
                theirs = [claims_in(each.text, each.title) for each in earlier]
                judged = verdicts(claim, theirs, *models, judges_all=True)
                found.append(([each.evidence for each in judged], right))
    return [each for each in found if each[0]]


def calibrated(choices: list[Choice]) -> Evidence:
    """The weights under which the right note, or none, is likeliest."""
    weights = torch.zeros(len(Evidence._fields), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")
    # The last row is all zeros, and stands for ending nothing.
    tables = [torch.tensor([*rows, [0.0] * len(weights)]) for rows, _ in choices]

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total = weights.square().sum() / 2 - sum(
            (table @ weights).log_softmax(0)[-1 if right is None else right]
            for table, (_, right) in zip(tables, choices, strict=True)
        )
        total.backward()
        return total

    optimiser.step(loss)
    return Evidence(*(round(each, 3) for each in weights.tolist()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--share", type=float, default=1, help="Of the data, from 0 to 1.")
    given = parser.parse_args()
    training, held_out = split_writers()
    pairs, other_pairs = split_pairs()
    draw = random.Random(0)
    training = {name: each for name, each in training.items() if draw.random() < given.share}
    diaries = list(training.values())
    pairs = [each for each in pairs if draw.random() < given.share]
    embedder = choose_embedder(EmbeddingSettings())
    assert isinstance(embedder, LocalEmbedder)
    pieces = embedder.network().pieces  # The reader has its vocabulary.

    if "reader" in given.only:
        random.seed(0)
        torch.manual_seed(0)
        notes, checked = ([n for d in some for n in d] for some in (diaries, held_out.values()))
        train_reader(notes, checked, pieces).save(reader.WEIGHTS)
    if "judge" in given.only:
        random.seed(0)
        torch.manual_seed(0)
        in_diaries, in_others = (
            [pair for diary in some for pair in pairs_in(diary, embedder)]
            for some in (diaries, held_out.values())
        )
        train_judge(Examples(in_diaries, pairs), Examples(in_others, other_pairs)).save(
            judge.WEIGHTS
        )
    if "calibration" in given.only:
        with tempfile.TemporaryDirectory() as folder:
            choices = [e for k, v in held_out.items() for e in choices_in(v, Path(folder) / k)]
        weights = calibrated(choices)._asdict()
        CALIBRATION.write_text(json.dumps(weights) + "\n")
        print(sum(right is not None for _, right in choices), "changes were in reach:", weights)
    if {"notes", "answerer"} & set(given.only):
        asked, others = (
            [examples_in(name, diary, embedder) for name, diary in some.items()]
            for some in (training, held_out)
        )
    if "notes" in given.only:
        random.seed(0)
        torch.manual_seed(0)
        train_note_embedder(asked, others[::2]).save(NOTES_WEIGHTS)
    if "answerer" in given.only:
        random.seed(0)
        torch.manual_seed(0)
        train_answerer([*chain(*asked)], [*chain(*others[::3])]).save(answerer.WEIGHTS)
    if "sifter" in given.only:
        random.seed(0)
        torch.manual_seed(0)
        talks, other_talks = split_talks()
        talks = [each for each in talks if draw.random() < given.share]
        train_sifter(talks, [*chain(*diaries)], other_talks, pieces).save(sifter.WEIGHTS)


if __name__ == "__main__":
    main()
