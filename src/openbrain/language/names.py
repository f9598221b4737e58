"""Names in a text, found by their capitals, and the key under which spellings of one meet."""

import re
from typing import NamedTuple

from openbrain.base.folding import fold
from openbrain.language.sentences import sentences
from openbrain.search.analyse import STOP_WORDS
from openbrain.search.periods import MONTHS, WEEKDAY

_WORD = re.compile(r"\w++(?:[-./\\&'’]\w++){0,20}+(?:\+\+|#)?")
_POSSESSIVE = re.compile(r"['’](?:s|m|d|ll|re|ve)$")
_CALENDAR = re.compile(rf"(?:{WEEKDAY}s?|{'|'.join(MONTHS)}|q[1-4]|[ap]m|utc)$")
_FILE = re.compile(
    r"(?i)[/\\]|\.(?:tsx?|jsx|py|rs|go|java|md|json|sql|sh|ya?ml|toml|css|html|txt)$"
    r"|^(?-i:[a-z_.-]+)\.js$"
)
_VERB_FOLLOWS = re.compile(r" (?:is|was|has|had|will|now|no|and|said|\w{2,}(?:ed|s))\b")
_COMPANY_FORM = re.compile(r",? (?:inc|ltd|llc|gmbh|corp|co|plc)\.?$")
_ARTICLE_OR_TITLE = re.compile(r"^(?:the|dr|mr|mrs|ms|prof)\.? ")
_LONGEST_NAME = 4  # Words; a longer run of capitals is a heading.
_READ_AT_MOST = 20_000

_OPENERS = STOP_WORDS | frozenset(
    """hey hi hello thanks thank yes yeah no ok okay wow oh please today tomorrow yesterday next
    last todo note fyi call ask tell email send meet met use try let see get buy fix add check
    remember maybe new old every per sorry great good dear""".split()  # noqa: SIM905
)
# So many memories name these that they connect nothing.
_GENERIC = frozenset(
    """npm docker eslint ci git github bash vitest prettier node typescript javascript python sql
    api url http https json html css cli ui id pr ok todo fyi asap mb gb kb tb""".split()  # noqa: SIM905
)
_SAME_THING = {"postgresql": "postgres", "k8s": "kubernetes", "golang": "go", "mongo": "mongodb"}
_LIBRARIES = frozenset({"next.js", "node.js", "vue.js", "nuxt.js", "three.js", "react.js"})


class Mention(NamedTuple):
    name: str
    is_certain: bool  # False if its only capital may be that of the sentence.
    sentence: str


def key_of(name: str) -> str:
    """The key that a name's spellings share: "Next.js" and "NextJS", or "Acme" and "Acme Inc."."""
    bare = _COMPANY_FORM.sub("", _ARTICLE_OR_TITLE.sub("", fold(name).strip()))
    key = re.sub(r"[^\w+#]|_", "", _POSSESSIVE.sub("", bare))
    return _SAME_THING.get(key, key)


def is_noise(name: str) -> bool:
    is_file = bool(_FILE.search(name)) and name.lower() not in _LIBRARIES
    return is_file or key_of(name) in _GENERIC or len(key_of(name)) < 2


def mentions(text: str) -> list[Mention]:
    found: dict[str, Mention] = {}
    for sentence in sentences(text[:_READ_AT_MOST]):
        for mention in _in_sentence(sentence):
            key = key_of(mention.name)
            if key and (key not in found or (mention.is_certain and not found[key].is_certain)):
                found[key] = mention
    return list(found.values())


def _in_sentence(sentence: str) -> list[Mention]:
    runs: list[list[re.Match[str]]] = []
    words = list(_WORD.finditer(sentence))
    for position, word in enumerate(words):
        if not _looks_like_a_name(word[0], opens=position == 0):
            continue
        last = runs[-1][-1] if runs else None
        if last and sentence[last.end() : word.start()] == " " and not _POSSESSIVE.search(last[0]):
            runs[-1].append(word)
        else:
            runs.append([word])
    found = []
    for run in runs:
        written = sentence[run[0].start() : run[-1].end()]
        name = _POSSESSIVE.sub("", written)
        only_opens = run == words[:1] and name[1:].islower() and name.isalpha() and name == written
        if len(run) <= _LONGEST_NAME and not (
            only_opens and not _VERB_FOLLOWS.match(sentence, run[0].end())
        ):
            found.append(Mention(name, not only_opens, sentence))
    return found


def _looks_like_a_name(word: str, opens: bool) -> bool:
    bare = _POSSESSIVE.sub("", word)
    lower = bare.lower().replace("’", "'")
    if lower in _LIBRARIES:
        return True
    if bare == lower or bare[0].isdigit() or lower in STOP_WORDS or _CALENDAR.match(lower):
        return False
    return not (
        opens and (lower in _OPENERS or (len(lower) > 4 and lower.endswith(("ed", "ing", "ly"))))
    )
