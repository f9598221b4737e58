"""The conversations in ChatGPT's and Claude's exports: the current branch, and only what was
said."""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from openbrain.base.errors import InvalidInputError
from openbrain.base.transcripts.speech import without_private
from openbrain.base.transcripts.transcript import ABANDONED
from openbrain.formats.record import REMARK

_MARKER = re.compile("\ue200([^\ue200\ue201]{0,2000})\ue201|【\\d+(?::\\d+)?†[^】]{0,200}】")
_BRACKETS = re.compile("[\ue203\ue204\ue206]")  # Around words that a citation supports.
_BLOCK = 1 << 20
LARGEST_CONVERSATION = 200_000_000
_GAP = re.compile(rf"(?:[\s,\[\ufeff]++|{REMARK})*+")
_DECODER = json.JSONDecoder(strict=False)


class Conversation(NamedTuple):
    source: str
    id: str
    title: str | None
    turns: list[dict[str, Any]]
    left_out: dict[str, int]  # Messages, by why.
    folder: str | None = None
    remote: str | None = None  # Of the repository in that folder.
    is_unwanted: bool = False  # The user asked the app not to remember it.


def stream_array(file: IO[str]) -> Iterator[Any]:
    """Yield a JSON array's items one at a time.

    It uses the standard decoder, which takes the half emoji that real exports hold.
    """
    text, position = "", 0
    while True:
        position = gap.end() if (gap := _GAP.match(text, position)) else position
        if text[position : position + 1] == "]":
            return
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            text, position = text[position:], 0
            is_cut_short = isinstance(error, json.JSONDecodeError) and (
                error.msg.startswith("Unterminated") or len(error.doc) - error.pos < 16
            )
            room = LARGEST_CONVERSATION - len(text)
            if not room:
                raise InvalidInputError(
                    f"A conversation has more than {LARGEST_CONVERSATION:,} characters, so the "
                    "rest was not read. Remove it from the file."
                ) from None
            more = file.read(min(max(_BLOCK, len(text)), room)) if is_cut_short else ""
            if not (more or text):
                return
            if not more:
                raise InvalidInputError(
                    "The file is cut short or damaged here, so the rest was not read. "
                    "Download it again."
                ) from None
            text += more
        else:
            yield value


def conversation_in(value: Any) -> Conversation | None:
    if isinstance(value, dict) and isinstance(value.get("mapping"), dict):
        return _chatgpt(value)
    if isinstance(value, dict) and isinstance(value.get("chat_messages"), list):
        return _claude(value)
    return None


def _chatgpt(value: dict[str, Any]) -> Conversation:
    nodes, turns, at = value["mapping"], [], value.get("create_time")
    messages = {id: node.get("message") or {} for id, node in nodes.items()}
    branch = _branch(
        nodes,
        value.get("current_node"),
        "parent",
        lambda node: (node.get("message") or {}).get("create_time") or 0,
    )
    for id in branch:
        if role := _speaker_of(message := messages[id]):
            parts = (
                e if isinstance(e, str) else (e or {}).get("text")
                for e in message["content"].get("parts") or ()
            )
            at = message.get("create_time") or at
            text = _BRACKETS.sub("", _MARKER.sub(_as_shown, "\n".join(filter(None, parts))))
            turns.append({"role": role, "text": text, "key": id, "at": at})
    id = value.get("conversation_id") or value.get("id") or f"chatgpt-{value.get('create_time')}"
    is_unwanted = bool(value.get("is_do_not_remember"))
    others = sum(bool(_speaker_of(each)) for each in messages.values()) - len(turns)
    return Conversation(
        "chatgpt", str(id), value.get("title"), turns, {ABANDONED: others}, is_unwanted=is_unwanted
    )


def _speaker_of(message: dict[str, Any]) -> str | None:
    """Its role, if it is something that the user saw said."""
    role = str((message.get("author") or {}).get("role")).strip().lower()
    is_said = (
        role in ("user", "assistant")
        and (message.get("content") or {}).get("content_type") in ("text", "multimodal_text")
        and message.get("recipient") in (None, "all")
        and not (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    )
    return role if is_said else None


def _as_shown(marker: re.Match[str]) -> str:
    """What the reader saw there: a name or a link's title, and nothing for a citation."""
    kind, _, rest = (marker[1] or "").partition("\ue202")
    if kind in ("link_title", "url", "video"):
        return rest.partition("\ue202")[0]
    if not kind.endswith("entity"):
        return ""
    try:
        return str(json.loads(rest)[1])
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


def _claude(value: dict[str, Any]) -> Conversation:
    nodes = {each.get("uuid") or str(n): each for n, each in enumerate(value["chat_messages"])}
    order = list(nodes)
    if any(each.get("parent_message_uuid") in nodes for each in nodes.values()):
        order = _branch(
            nodes,
            value.get("current_leaf_message_uuid"),
            "parent_message_uuid",
            lambda node: node.get("created_at") or "",
        )
    turns = []
    for id in order:
        message = nodes[id]
        blocks = [each for each in message.get("content") or () if isinstance(each, dict)]
        texts = [each.get("text") for each in blocks if each.get("type") == "text"]
        # Where there are blocks, `text` also holds the thinking and placeholders for tools.
        text = "\n\n".join(filter(None, texts)) or (
            "" if len(blocks) > len(texts) else message.get("text") or ""
        )
        role = "user" if str(message.get("sender")).strip().lower() == "human" else "assistant"
        turns.append(
            {
                "role": role,
                "text": text,
                "key": id,
                "at": message.get("created_at") or value.get("created_at"),
            }
        )
    turns = [each for each in turns if str(each["text"]).strip()]
    is_private = any(without_private(str(each["text"])) != each["text"] for each in turns)
    if turns and value.get("summary") and not is_private:  # It could repeat what is private.
        turns[-1]["work"] = [{"kind": "summary", "text": value["summary"]}]
    return Conversation(
        "claude",
        str(value.get("uuid") or f"claude-{value.get('created_at')}"),
        value.get("name"),
        turns,
        {ABANDONED: len(nodes) - len(order)},
    )


def _branch(
    nodes: dict[str, Any], leaf: str | None, parent: str, time_of: Callable[[Any], Any]
) -> list[str]:
    """The ids from the root to the current leaf, or else to the newest."""
    if leaf not in nodes:
        parents = {node.get(parent) for node in nodes.values()}
        leaves = [id for id in reversed(nodes) if id not in parents] or list(nodes)
        leaf = max(leaves, key=lambda id: time_of(nodes[id]), default=None)
    path: dict[str, None] = {}
    while leaf in nodes and leaf not in path:
        path[leaf] = None
        leaf = nodes[leaf].get(parent)
    return list(reversed(path))
