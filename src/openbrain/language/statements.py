"""What a user has said that will matter later: decisions, preferences, corrections and facts.

They are kept in the user's words. One that makes sense only as an answer carries its question.
"""

import re
from itertools import groupby
from typing import Literal, NamedTuple

from openbrain.base.wording import shorten
from openbrain.language.cues import accepted_proposal, announced_kind
from openbrain.language.prose import reply_sentences, typed_sentences
from openbrain.models.sifter import KINDS, Sifted, Sifter

StatementKind = Literal["decision", "correction", "preference", "fact"]

LASTS_FROM = 0.7  # Lower would find more in tidy conversations, and noise in real sessions.
_ANNOUNCED_FROM = 0.05  # Enough for a sentence that has a cue, such as "from now on".
_GOES_WITH_IT_FROM = 0.5
_LEANS_FROM = _ANSWERS_FROM = 0.5
_LONGEST, _LONGEST_QUESTION = 500, 300
_MOST_SENTENCES, _MOST_PER_TURN = 40, 3
_OPTION = re.compile(
    r"(?i)\b(?:(?:do|option|with|take|number) #?(\d)\b|option ([a-d])\b|the (first|second|third)\b)"
    r"|^(\d)\W*$"
)
_ORDINALS = {"first": "1", "second": "2", "third": "3"}


class Statement(NamedTuple):
    kind: str
    said: str
    question: str = ""  # The assistant's words that it answers.

    @property
    def text(self) -> str:
        said = self.said[0].upper() + self.said[1:]
        return f'{said} (in answer to: "{self.question}")' if self.question else said


def statements(message: str, previous: str, sifter: Sifter | None) -> list[Statement]:
    """The statements in a user's message. `previous` is what the assistant said just before.

    Without a sifter, only those are found that announce themselves.
    """
    said, asked = typed_sentences(message)[:_MOST_SENTENCES], reply_sentences(previous)
    if not said:
        return []
    found = _sifted(said, asked, previous, sifter) if sifter else _announced(said, asked, previous)
    return [each for each in found if len(each.said) <= _LONGEST][:_MOST_PER_TURN]


def _sifted(said: list[str], asked: list[str], previous: str, sifter: Sifter) -> list[Statement]:
    read = [(*e, _chance(*e)) for e in zip(said, sifter.sift(asked, said), strict=True)]
    found = []
    for lasts, group in groupby(read, lambda each: each[2] >= _GOES_WITH_IT_FROM):
        sentences, readings, chances = zip(*group, strict=True)
        best, words = readings[chances.index(max(chances))], " ".join(sentences)
        if not (lasts and max(chances) >= LASTS_FROM):
            continue
        question = _option_named(words, previous)
        if not question and readings[0].leans >= _LEANS_FROM:
            question = _answered(readings[0], asked)
            if not question:
                continue  # Nobody would understand it.
        kind = announced_kind(words) or max(KINDS[1:], key=best.kinds.__getitem__)
        found.append(Statement(kind, words, question))
    return found


def _announced(said: list[str], asked: list[str], previous: str) -> list[Statement]:
    reply = " ".join(said[:2])
    if proposal := accepted_proposal(reply, asked):
        question = _option_named(reply, previous) or shorten(proposal, _LONGEST_QUESTION)
        return [Statement("decision", reply, question)]
    return [Statement(kind, each) for each in said if (kind := announced_kind(each))]


def _chance(sentence: str, reading: Sifted) -> float:
    chance = 1 - reading.kinds["passing"]
    is_announced = chance >= _ANNOUNCED_FROM and announced_kind(sentence)
    return max(chance, LASTS_FROM) if is_announced else chance


def _answered(reply: Sifted, asked: list[str]) -> str:
    """The one or two of the assistant's sentences that the reply is about."""
    ranked = sorted(reply.answers, key=lambda place: -reply.answers[place])
    chosen = ranked[:1] + [place for place in ranked[1:2] if reply.answers[place] >= _ANSWERS_FROM]
    return shorten(" ".join(asked[place] for place in sorted(chosen)), _LONGEST_QUESTION)


def _option_named(reply: str, previous: str) -> str:
    """The item of the assistant's list that the reply picks by its number or letter."""
    if not (named := _OPTION.search(reply)):
        return ""
    label = next(filter(None, named.groups())).lower()
    label = _ORDINALS.get(label, label)
    for pattern in (rf"Option {label}\b", rf"{label}[.):]"):
        if items := re.findall(rf"(?im)^[#*\- ]{{0,8}}({pattern}.+)", previous):
            return shorten(items[-1].replace("**", ""), _LONGEST_QUESTION)
    return ""
