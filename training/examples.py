"""Queries with the notes that answer them and the look-alikes that do not, to train on."""

from typing import NamedTuple

import numpy as np
from diaries import Note
from queries import Asked, read_queries

from openbrain.models.embedder import Embedder
from openbrain.search.language import may_be_english

# Time and language are for other parts of the search to understand.
_NOT_BY_MEANING = ("kind_time", "cross_language", "latest")
_LOOK_ALIKES = 12


class Example(NamedTuple):
    asked: Asked
    notes: list[Note]  # The whole diary.
    right: list[int]  # Those that answer, or did before a change.
    unclear: set[int]  # Other versions of those, which may well answer too.
    wrong: list[int]  # The nearest first.


def examples_in(name: str, diary: list[Note], embedder: Embedder) -> list[Example]:
    queries = [
        each
        for each in read_queries(name)
        if each.category not in _NOT_BY_MEANING
        and may_be_english(each.query)
        and all(may_be_english(diary[n].text) for n in each.relevant)
    ]
    recipe = embedder.recipe
    notes = embedder.embed([recipe.passage_prefix + each.text for each in diary])
    notes /= np.linalg.norm(notes, axis=1, keepdims=True)
    scores = embedder.embed([recipe.query_prefix + each.query for each in queries]) @ notes.T
    examples = []
    for asked, own in zip(queries, scores, strict=True):
        versions = _versions(diary, asked.relevant)
        ended = [e.older for n in asked.relevant for e in diary[n].ends]
        right = asked.relevant + (ended if asked.category == "current" else [])
        wrong = [n for n in np.argsort(-own).tolist() if n not in versions][:_LOOK_ALIKES]
        examples.append(Example(asked, diary, right, versions - set(right), wrong))
    return examples


def _versions(diary: list[Note], places: list[int]) -> set[int]:
    """These notes, with those that a chain of changes joins them to."""
    changes = [{each.older, n} for n, note in enumerate(diary) for each in note.ends]
    found = set(places)
    while more := {n for pair in changes if pair & found for n in pair} - found:
        found |= more
    return found
