"""What each field accepts, from an operation's arguments and from an imported row alike.

Assistants send lists as strings and objects as JSON text, so both are understood.
"""

import json
import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema

from openbrain.base.folding import fold

LONGEST_TEXT = 1_000_000
LONGEST_STORED = 10 * LONGEST_TEXT  # A note or a document, with its masks.
LONGEST_QUERY = 4_000
LONGEST_NAME = 200
LONGEST_TITLE = 500
LONGEST_LIST = 4_000
MOST_NAMES = 100
LARGEST_OBJECT = 100_000
DEEPEST_OBJECT = 20

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def _checked(text: str, longest: int) -> str:
    if len(text) > longest:
        raise ValueError(
            f"has {len(text):,} characters, and the most is {longest:,}; split or cut it"
        )
    if found := _UNSTORABLE.search(text):
        what = "a NUL character" if found[0] == "\0" else "bytes that are not valid text"
        raise ValueError(f"holds {what} at position {found.start() + 1}; save it as UTF-8 text")
    return text


def _trimmed(text: str) -> str:
    """Strip the text. The first of several lines keeps its indentation, as code needs."""
    core = text.strip()
    margin = text[: len(text) - len(text.lstrip())].rpartition("\n")[2]
    return margin + core if "\n" in core else core


def _text_of(longest: int, *, required: bool = False, exact: bool = False) -> BeforeValidator:
    def read(value: Any) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise ValueError(f"must be text, not {type(value).__name__}")
        text = _checked(str(value) if exact else _trimmed(str(value)), longest)
        if required and not text:
            raise ValueError("is empty; write something")
        return text

    return BeforeValidator(read)


def storable(value: Any) -> Any:
    """Turn characters that cannot be stored into spaces."""
    return _UNSTORABLE.sub(" ", value) if isinstance(value, str) else value


def as_list(value: Any) -> Any:
    if isinstance(value, int | float):
        return [value]
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text.startswith("[") and text.endswith("]"):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return [item.strip(" '\"") for item in text[1:-1].split(",")]
    if text.startswith("#") and "," not in text:
        return text.split(" #")
    return re.split(r"[;|]" if re.search(r"[;|]", text) else ",", text)


def _distinct(names: list[str]) -> list[str]:
    if len(names) > MOST_NAMES or len("".join(names).encode()) > LONGEST_LIST:
        raise ValueError(f"may have at most {MOST_NAMES} entries, of {LONGEST_LIST:,} bytes in all")
    first_spellings: dict[str, str] = {}
    for name in filter(None, names):
        first_spellings.setdefault(fold(name), name)
    return list(first_spellings.values())


def _without_hashes(tags: list[str]) -> list[str]:
    return _distinct([tag.removeprefix("#") for tag in tags])


def _as_object(value: Any, largest: int = LARGEST_OBJECT) -> Any:
    try:
        if isinstance(value, str):
            value = json.loads(value) if value.strip() else {}
        _check_depth(value, DEEPEST_OBJECT)
        encoded = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"must be a JSON object ({error})") from None
    return json.loads(_checked(encoded, largest))


def _check_depth(value: Any, levels: int) -> None:
    if isinstance(value, dict | list):
        if not levels:
            raise ValueError(f"nested more than {DEEPEST_OBJECT} deep")
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, levels - 1)


def _as_date(value: Any) -> Any:
    return value if isinstance(value, datetime) else _checked(str(value), LONGEST_NAME)


def _as_scope(value: Any) -> str:
    """One spelling for `{"agent": "a", "channel": "c"}` and for "channel=c, agent=a"."""
    if isinstance(value, str) and not value.lstrip().startswith("{"):
        pairs = [part.partition("=") for part in value.split(",") if part.strip()]
        if not all(key.strip() and sign for key, sign, _ in pairs):
            raise ValueError("must look like agent=helper,channel=support")
        value = {key: item for key, _, item in pairs}
    value = _as_object(value)
    if not isinstance(value, dict):
        raise ValueError("must look like agent=helper,channel=support")
    given = {key.strip(): str(item).strip() for key, item in value.items() if item is not None}
    return (
        _checked(json.dumps(given, sort_keys=True, ensure_ascii=False), LONGEST_TITLE)
        if given
        else ""
    )


def _as_colour(text: str) -> str:
    if not re.fullmatch(r"#?[0-9a-fA-F]{6}", text):
        raise ValueError("must be six hex digits, such as #d29922")
    return "#" + text.removeprefix("#").lower()


Text = Annotated[str, _text_of(LONGEST_TEXT, required=True)]
LongText = Annotated[str, _text_of(LONGEST_STORED, required=True)]
Stored = Annotated[str, _text_of(LONGEST_STORED, exact=True)]
Body = Annotated[str, _text_of(LONGEST_TEXT)]
Passage = Annotated[str, _text_of(LONGEST_TEXT, exact=True)]  # Its spaces count.
Query = Annotated[str, _text_of(LONGEST_QUERY, required=True), BeforeValidator(storable)]
Title = Annotated[str, _text_of(LONGEST_TITLE)]
Name = Annotated[str, _text_of(LONGEST_NAME)]
Id = Annotated[
    str | int,
    GetPydanticSchema(lambda *_: core_schema.str_schema()),
    _text_of(LONGEST_TITLE, required=True),
    BeforeValidator(lambda value: f"#{value}" if type(value) is int else value),
]
Word = Annotated[str, _text_of(50, required=True), AfterValidator(str.lower)]
Colour = Annotated[str, AfterValidator(_as_colour)]
Names = Annotated[list[Name], BeforeValidator(as_list), AfterValidator(_distinct)]
Tags = Annotated[list[Name], BeforeValidator(as_list), AfterValidator(_without_hashes)]
Object = Annotated[dict[str, Any], BeforeValidator(_as_object)]
StoredObject = Annotated[
    dict[str, Any], BeforeValidator(lambda value: _as_object(value, LONGEST_STORED))
]
Scope = Annotated[str, BeforeValidator(_as_scope)]
When = Annotated[str | datetime, BeforeValidator(_as_date), WithJsonSchema({"type": "string"})]
