"""Training the sifter: which sentences last, and which of the assistant's they answer."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from adapter import Adapter, batches, fit
from diaries import Note
from talks import Mark, Message
from torch import Tensor
from torch.nn import functional

from openbrain.language.prose import reply_sentences, typed_sentences
from openbrain.models.sifter import HEADS, KINDS, SOURCE, Exchange, exchanges
from openbrain.models.words import Pieces

_NOTES_PER_EPOCH = 300
_LONGEST_NOTE = 140


class Example(NamedTuple):
    exchange: Exchange
    marks: list[Mark | None]  # For each of the user's sentences.
    answered: list[bool]  # For each of the assistant's.


def train_sifter(
    talks: Sequence[list[Message]],
    notes: Sequence[Note],
    held_out: Sequence[list[Message]],
    pieces: Pieces,
    epochs: int = 3,
) -> Adapter:
    model = Adapter(SOURCE, layers=12, rank=8, token_types=2, heads=HEADS)
    messages = [each for talk in talks for each in talk]
    checked = [e for talk in held_out for each in talk for e in _examples(each, pieces)]

    def pooled(batch: list[Example]) -> tuple[Tensor, Tensor]:
        """The mean state of each of the user's sentences, and of each that may be answered."""
        states, _ = model([each.exchange.tokens for each in batch])
        said, asked = [], []
        for own, each in zip(states, batch, strict=True):
            said += [own[at].mean(0) for at in each.exchange.said.values()]
            asked += [own[at].mean(0) for at in each.exchange.asked.values() if any(each.answered)]
        return torch.stack(said), torch.stack(asked) if asked else states[:0, 0]

    def loss(batch: list[Example]) -> Tensor:
        said, asked = pooled(batch)
        marks = [mark for each in batch for mark in each.marks]
        kinds = torch.tensor([KINDS.index(mark.kind) if mark else 0 for mark in marks])
        scores, lasts = model.head("kind", said), kinds > 0
        # Whether it lasts matters more than what it is called.
        of_lasting = _binary(scores[:, 1:].logsumexp(1) - scores[:, 0], lasts.tolist())
        of_kinds = functional.cross_entropy(scores[lasts, 1:], kinds[lasts] - 1, reduction="sum")
        of_leaning = _binary(model.head("leans", said)[lasts, 0], [e.leans for e in marks if e])
        answered = [one for each in batch if any(each.answered) for one in each.answered]
        of_answers = _binary(model.head("answered", asked)[:, 0], answered)
        return (of_lasting + 0.4 * of_kinds + 0.5 * of_leaning + 0.4 * of_answers) / 20

    def report() -> str:
        judged = []
        for batch in _batches(checked):
            chances = 1 - model.head("kind", pooled(batch)[0]).softmax(1)[:, 0]
            judged += zip(chances.tolist(), (e for each in batch for e in each.marks), strict=True)
        wanted, figures = sum(mark is not None for _, mark in judged), []
        for least in (0.5, 0.7, 0.8, 0.9):
            found = [mark is not None for chance, mark in judged if chance >= least]
            right = sum(found)
            figures.append(f"{least}: {right / max(len(found), 1):.2f} {right / wanted:.2f}")
        return f"precision and recall from {', '.join(figures)}"

    rounds = []
    replies = [each.previous for each in messages if len(each.previous) > 300 and not each.marks]
    for _ in range(epochs):
        every = [*(_varied(each, replies) for each in messages), *_as_messages(notes, messages)]
        rounds.append(_batches([e for each in every for e in _examples(each, pieces)]))
    fit(model, rounds, loss, 1e-3, report)
    return model


def _binary(scores: Tensor, truths: list[bool]) -> Tensor:
    wanted = torch.tensor(truths, dtype=torch.float)
    return functional.binary_cross_entropy_with_logits(scores, wanted, reduction="sum")


def _batches(examples: list[Example]) -> list[list[Example]]:
    return batches(examples, lambda each: len(each.exchange.tokens.ids), 1000)


def _examples(message: Message, pieces: Pieces) -> list[Example]:
    asked, said = reply_sentences(message.previous), typed_sentences(message.text)
    marks = [next((e for e in message.marks if _overlap(one, e.text)), None) for one in said]
    found = []
    for part in exchanges(asked, said, pieces):
        own = [marks[place] for place in part.said]
        leans = any(each and each.leans for each in own)
        answered = [leans and _overlap(asked[place], message.answered) for place in part.asked]
        found.append(Example(part, own, answered))
    return found


def _overlap(sentence: str, marked: str) -> bool:
    one, other = ("".join(filter(str.isalnum, each)) for each in (sentence, marked))
    return bool(one and other) and (one in other or other in one)


def _varied(message: Message, replies: Sequence[str]) -> Message:
    """Now and then, a message that stands alone is read alone, or after another's long reply."""
    chance = random.random()
    if message.answered or chance > 0.4:
        return message
    could_be_an_answer = len(message.text.split()) < 6 and not message.marks
    if chance > 0.15 or could_be_an_answer:
        return message._replace(previous="")
    return message._replace(previous=random.choice(replies))


def _as_messages(notes: Sequence[Note], others: Sequence[Message]) -> list[Message]:
    """Some of the diaries' notes, as if said to an assistant. They add tidier wordings."""
    kinds = (["decision"], ["preference"], ["question"], ["action"])
    fitting = [e for e in notes if list(e.kinds) in kinds and len(e.text) <= _LONGEST_NOTE]
    return [
        Message(
            note.text,
            [Mark(note.kinds[0], False, note.text)] if note.kinds[0] in KINDS else [],
            random.choice(["", random.choice(others).previous]),
            "",
        )
        for note in random.sample(fitting, min(len(fitting), _NOTES_PER_EPOCH))
    ]
