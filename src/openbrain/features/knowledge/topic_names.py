"""A name for each group of texts, from the words that set it apart."""

import re
from collections import Counter

from openbrain.search.analyse import STOP_WORDS, stem

_WORD = re.compile(r"[^\W\d_]{3,20}(?:['’]\w{1,2})?")
_READ_AT_MOST = 300
_MOST_WORDS = 3
_WEAKEST = 0.2  # Of the best word's score. A weaker word would only blur the name.
_MIXED_BELOW = 0.3  # Uses of the name's words for each text. With fewer, it says that it is mixed.
# Common in talk and notes on any subject.
_FILLER = STOP_WORDS | frozenset(
    """actually always around back behind between cannot definitely even ever every feel get go
    going good got great hey know lately like lot made make many may might much must need new
    now off often one out over per quite really recently since something sometimes soon speaking
    still sure take thanks thing think today two up use used using want way well wow yeah yes
    yet""".split()  # noqa: SIM905
)


def topic_names(groups: list[list[str]]) -> list[str]:
    """Name each group by up to three words that many of its texts have, and few others."""
    spellings = [_spellings(texts) for texts in groups]
    everywhere = Counter[str]()
    for words in spellings:
        everywhere.update({root: forms.total() for root, forms in words.items()})
    return [
        _name(words, everywhere, len(texts)) for words, texts in zip(spellings, groups, strict=True)
    ]


def _spellings(texts: list[str]) -> dict[str, Counter[str]]:
    """By stem, how many of the texts have each way of writing it."""
    written = Counter(
        word for text in texts for word in dict.fromkeys(_WORD.findall(text[:_READ_AT_MOST]))
    )
    found: dict[str, Counter[str]] = {}
    for word, total in written.items():
        plain = word.lower()
        if plain.isalpha() and plain not in _FILLER and (root := stem(plain)) not in _FILLER:
            found.setdefault(root, Counter())[word] = total
    return found


def _name(words: dict[str, Counter[str]], everywhere: Counter[str], texts: int) -> str:
    totals = {root: forms.total() for root, forms in words.items() if forms.total() > 1}
    scores = {root: total**2 / everywhere[root] for root, total in totals.items()}
    ranked = sorted(scores, key=lambda root: -scores[root])[:_MOST_WORDS]
    best = [root for root in ranked if scores[root] >= _WEAKEST * scores[ranked[0]]]
    name = ", ".join(words[root].most_common(1)[0][0] for root in best)
    if sum(totals[root] for root in best) >= _MIXED_BELOW * texts:
        return name
    return f"Mixed: {name}" if name else "Mixed"
