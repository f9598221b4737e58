"""What a reader yields, before anything is checked."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from openbrain.base.folding import fold

# A line that people leave around JSON: the fence of an answer in a chat, or a comment.
REMARK = r"(?:```\w{0,10}+|(?://|#(?!\w))[^\n]*+)"
_OPENING_REMARKS = re.compile(rf"(?:[\s\ufeff]++|{REMARK})*+")

# A field's own name comes first; the others are used only where it is absent.
_SPELLINGS = {
    "text": (
        "text",
        "content",
        "raw_text",
        "body",
        "thought",
        "memory",
        "note",
        "notes",
        "message",
    ),
    "created_at": ("created_at", "createdat", "created", "date", "timestamp", "datetime"),
    "tags": ("tags", "tag", "topics", "labels"),
    "kind": ("kind", "thought_type", "type"),
    "ref": ("ref", "id"),
    "session": ("session", "session_id"),
    **{
        name: (name,)
        for name in (
            *("title", "people", "author", "source", "project", "salience"),
            *("metadata", "details", "valid_from", "valid_until"),
        )
    },
}

# Columns that stay in `metadata`, and also fill a field that the row leaves out. They are what
# other apps call it, in the languages that Notion speaks.
_HINTS = {
    "title": (
        *("title", "name", "subject", "heading", "headline", "note_title", "page_title"),
        *("task_name", "project_name", "doc_name", "meeting_name", "page", "task"),
        *("titel", "titre", "titulo", "titolo", "nom", "nombre", "nome", "naam", "namn", "navn"),
        *("название", "заголовок", "名前", "タイトル", "名称", "标题", "名稱", "이름", "제목"),
        *("card_name", "summary", "description"),
    ),
    "created_at": (
        *("created_time", "creation_date", "date_created", "created_date", "created_on"),
        *("createdtime", "creationdate", "datecreated", "createddate", "createdon"),
        *("erstellt", "erstellungszeit", "creado", "fecha_de_creacion", "date_de_creation"),
        *("criado_em", "作成日時", "创建时间", "생성_일시"),
        *("dates", "datum", "fecha", "data", "дата", "日付", "日期", "날짜"),
        *("last_edited_time", "last_edited", "last_activity_date"),
    ),
    "tags": (
        *("categories", "category", "keywords", "multi_select"),
        *("etiquetas", "etiquettes", "schlagworter", "теги", "タグ", "标签", "標籤", "태그"),
    ),
}
_OF_NOTES = frozenset({"status", "description", "summary", "url", "due"})


class Record(NamedTuple):
    line: int
    value: Any


class BadRecord(NamedTuple):
    line: int
    message: str


def without_opening_remarks(text: str) -> str:
    remarks = _OPENING_REMARKS.match(text)
    return text[remarks.end() :] if remarks else text


def whole_number(value: object) -> int | None:
    """The whole number that a value spells, or None.

    Spreadsheets write 3 as 3.0 and as 3E+00 too. "1.000" may be a thousand, and is none.
    """
    text = str(value).strip()
    if plain := re.fullmatch(r"(\d{1,18})(?:\.0{1,2}|\.0{4,20})?", text):
        return int(plain[1])
    is_scientific = re.fullmatch(r"\d(?:\.\d{1,14})?[eE]\+0?\d", text)
    return int(float(text)) if is_scientific and float(text).is_integer() else None


@lru_cache(maxsize=1024)
def spelling_of(name: str) -> str:
    return re.sub(r"[\s-]+", "_", fold(name).strip())


def recognise(names: list[str]) -> dict[str, str]:
    """Which of a file's column names is which field, whatever their case and spacing."""
    return _matched(names, _SPELLINGS)


def hints_in(names: list[str]) -> dict[str, str]:
    """By field, the column that may stand in for it."""
    return {field: name for name, field in _matched(names, _HINTS).items()}


def _matched(names: list[str], table: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    by_spelling = {spelling_of(name): name for name in reversed(names)}
    found = {}
    for field, spellings in table.items():
        if spelling := next(filter(by_spelling.__contains__, _folded(spellings)), None):
            found[by_spelling[spelling]] = field
    return found


@cache
def _folded(spellings: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(spelling_of, spellings))


def names_a_text(names: list[str]) -> bool:
    return "text" in recognise(names).values()


def names_a_title(names: list[str]) -> bool:
    """Whether a row of these columns is a note even without a text.

    All sorts of data have a name or a subject, so those need another column that notes have.
    """
    hints = hints_in(names)
    if "title" not in hints:
        return False
    others = set(recognise(names).values()) - {"ref"} or len(hints) > 1
    spellings = {spelling_of(each) for each in names if each != hints["title"]}
    return spelling_of(hints["title"]) == "title" or bool(others or spellings & _OF_NOTES)
