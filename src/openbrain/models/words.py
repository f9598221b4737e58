"""A text as words and as a model's tokens, for a model that says something about each word."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from openbrain.base.sentences import Span

Pieces = Callable[[str], Sequence[int]]  # The tokens of one word.

CLS, SEP = 101, 102  # The same in the vocabulary of every BERT.

_WORD = re.compile(r"[^\W_]{1,40}|\n+|\S")
_LINE_BREAK = ";"  # BERT has no token for one, and lists depend on them.
_MOST_PIECES = 8


class Tokens(NamedTuple):
    """What a network is given."""

    ids: list[int]
    type_ids: list[int]


class Window(NamedTuple):
    """As many words as a model reads at once."""

    tokens: Tokens
    spans: list[Span]  # Of each word in the text.
    firsts: list[int]  # The place of each word's first token.


def windows(text: str, pieces: Pieces, most_tokens: int, *, marks_capitals: bool) -> list[Window]:
    """Cut a text into windows. With `marks_capitals`, a capitalised word has the token type 1,
    which tells a lower-case model what it cannot see."""
    found = [Window(Tokens([CLS], [0]), [], [])]
    for word in _WORD.finditer(text):
        own = pieces(_LINE_BREAK if word[0].isspace() else word[0])[:_MOST_PIECES]
        if not own:
            continue
        size = len(found[-1].tokens.ids)
        ends_sentence = found[-1].spans and text[found[-1].spans[-1][0]] in ".!?\n"
        if size + len(own) >= most_tokens or (ends_sentence and size > 0.75 * most_tokens):
            found.append(Window(Tokens([CLS], [0]), [], []))
        (ids, type_ids), spans, firsts = found[-1]
        spans.append(word.span())
        firsts.append(len(ids))
        ids += own
        type_ids += [int(marks_capitals and word[0][0].isupper())] * len(own)
    for each in found:
        each.tokens.ids.append(SEP)
        each.tokens.type_ids.append(0)
    return found
