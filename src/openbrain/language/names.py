"""Where a name starts and ends, and the key under which spellings of one meet."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from openbrain.base.folding import fold
from openbrain.base.sentences import Span
from openbrain.domain.time import MONTHS, WEEKDAYS
from openbrain.search.analyse import STOP_WORDS

_WORD = re.compile(r"\w++(?:[-./\\&'’]\w++){0,20}+(?:\+\+|#)?")
_POSSESSIVE = re.compile(r"['’](?:s|m|d|ll|re|ve)$")
_CALENDAR = frozenset(
    {name[:length] for name in (*WEEKDAYS, *MONTHS) for length in (3, 4, 5, len(name))}
    | {f"{name}s" for name in WEEKDAYS}
    | {"q1", "q2", "q3", "q4", "am", "pm", "utc"}
)
_FILE = re.compile(
    r"(?i)[/\\]|\.(?:tsx?|jsx|py|rs|go|java|md|json|sql|sh|ya?ml|toml|css|html|txt)$|\.\w+#"
    r"|^(?-i:[a-z_.-]+)\.js$"
)
_COMPANY_FORM = re.compile(r",? (?:inc|ltd|llc|gmbh|corp|co|plc)\.?$")
_ARTICLE_OR_TITLE = re.compile(r"^(?:the|dr|mr|mrs|ms|prof)\.? ")
_LONGEST_NAME = 4  # In words.
_LONGEST_KNOWN = 3
_MOST_WORDS = 300
_TITLE = re.compile(r"(?i)(?:dr|mr|mrs|ms|prof)\.?")
_HALF_BEFORE = re.compile(r"(?:\w{1,20}[-.])?\Z")
_HALF_AFTER = re.compile(r"(?:\.[a-z]{2,4}\b|-[A-Z]\w*)?")

# So many memories name these that they connect nothing.
_GENERIC = frozenset(
    """npm docker eslint ci git github bash vitest prettier node typescript javascript python sql
    api url http https json html css cli ui id pr ok todo fyi asap mb gb kb tb""".split()  # noqa: SIM905
)
_SAME_THING = {"postgresql": "postgres", "k8s": "kubernetes", "golang": "go", "mongo": "mongodb"}
_LIBRARIES = frozenset({"next.js", "node.js", "vue.js", "nuxt.js", "three.js", "react.js"})


def key_of(name: str) -> str:
    """The key that a name's spellings share: "Next.js" and "NextJS", or "Acme" and "Acme Inc."."""
    bare = _COMPANY_FORM.sub("", _ARTICLE_OR_TITLE.sub("", fold(name).strip()))
    key = re.sub(r"[^\w+#]|_", "", _POSSESSIVE.sub("", bare))
    return _SAME_THING.get(key, key)


def is_noise(name: str) -> bool:
    is_file = bool(_FILE.search(name)) and name.lower() not in _LIBRARIES
    return is_file or key_of(name) in _GENERIC or len(key_of(name)) < 2


def phrases(text: str) -> Iterator[Span]:
    """Where each word and each run of two or three words is: all that could be a known name."""
    words = [each.span() for each in islice(_WORD.finditer(text), _MOST_WORDS)]
    for first, (start, _) in enumerate(words):
        for last in range(first, min(first + _LONGEST_KNOWN, len(words))):
            if last > first and text[words[last - 1][1] : words[last][0]] not in (" ", ". "):
                break
            name = _POSSESSIVE.sub("", text[start : words[last][1]])
            if is_name_like(name):
                yield start, start + len(name)


def is_name_like(name: str) -> bool:
    """Whether it could name something: it is no date, number or function word."""
    words = fold(name).split()
    if not (0 < len(words) <= _LONGEST_NAME and len(name) > 1 and any(map(str.isalpha, name))):
        return False
    return not all(word in STOP_WORDS or word in _CALENDAR for word in words)


def names_among(text: str, words: Iterable[tuple[Span, bool]]) -> list[Span]:
    """Join the words that a model has marked into names. Each says whether it starts one."""
    runs: list[Span] = []
    for (start, end), starts_name in words:
        gap = text[runs[-1][1] : start] if runs else None
        is_after_title = bool(runs and _TITLE.fullmatch(text[runs[-1][0] : runs[-1][1]]))
        if gap == "" or (gap == " " and not starts_name) or (is_after_title and gap in (" ", ". ")):
            runs[-1] = (runs[-1][0], end)
        elif text[start].isalnum():
            runs.append((start, end))
    names = []
    for start, end in runs:
        # A model may mark half of "Next.js" or "Mei-Ling".
        start -= len(_HALF_BEFORE.search(text[max(start - 40, 0) : start])[0])  # type: ignore[index]
        end += len(_HALF_AFTER.match(text, end)[0])  # type: ignore[index]
        name = _POSSESSIVE.sub("", text[start:end]).rstrip(" .,;:-/&'’")
        if not _TITLE.fullmatch(name):
            names.append((start, start + len(name)))
    return list(dict.fromkeys(names))
