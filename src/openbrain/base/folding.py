"""One spelling for words that differ only in case, accents or width."""

import re
import unicodedata

# Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowel points. Other scripts' marks,
# such as Japanese voicing and Devanagari vowels, make a different word and stay.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u0652\u00ad\ufe0f]")
_WITHOUT_DECOMPOSITION = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'"}
)


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_WITHOUT_DECOMPOSITION)


def caseless(name: str) -> str:
    """The name without case and with composed accents, as macOS compares names."""
    return unicodedata.normalize("NFC", name).casefold()


def slug(text: str) -> str:
    return re.sub(r"[^\w+#]+|_", "-", fold(text)).strip("-")
