"""A text as words and as a model's tokens, for a model that says something about each word."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

Span = tuple[int, int]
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


def pair_tokens(first: str, second: str, pieces: Pieces, most_tokens: int) -> Tokens:
    """Two texts as one input. A token's type says which text it is in, and whether the other has
    its word too: a small model is slow to learn that by itself."""
    texts = [_WORD.findall(each.lower()) for each in (first, second)]
    ids, type_ids = [CLS], [0]
    for side, words in enumerate(texts):
        other, room = set(texts[1 - side]), len(ids) + most_tokens // 2 - 2
        for word in words:
            own = pieces(_LINE_BREAK if word.isspace() else word)[:_MOST_PIECES]
            if len(ids) + len(own) > room:
                break
            is_shared = word in other and word.isalnum()
            ids += own
            type_ids += [side + 2 if is_shared else side] * len(own)
        ids.append(SEP)
        type_ids.append(side)
    return Tokens(ids, type_ids)
