"""The conversations in ChatGPT's and Claude's exports: the current branch, and only what was
said."""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from openbrain.base.errors import InvalidInputError
from openbrain.formats.record import REMARK

_CITATION = re.compile("\ue200[^\ue201]{0,2000}\ue201|【\\d+(?::\\d+)?†[^】]{0,200}】")
_BLOCK = 1 << 20
LARGEST_CONVERSATION = 200_000_000
_GAP = re.compile(rf"(?:[\s,\[\ufeff]++|{REMARK})*+")
_DECODER = json.JSONDecoder(strict=False)


class Conversation(NamedTuple):
    source: str
    id: str
    title: str | None
    turns: list[dict[str, Any]]
    folder: str | None = None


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
    nodes = {} if value.get("is_do_not_remember") else value["mapping"]
    turns = []
    at = value.get("create_time")
    for id in _branch(
        nodes,
        value.get("current_node"),
        "parent",
        lambda node: (node.get("message") or {}).get("create_time") or 0,
    ):
        message = nodes[id].get("message") or {}
        content = message.get("content") or {}
        role = str((message.get("author") or {}).get("role")).strip().lower()
        is_said = (
            role in ("user", "assistant")
            and content.get("content_type") in ("text", "multimodal_text")
            and message.get("recipient") in (None, "all")
            and not (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        )
        if is_said:
            parts = (
                e if isinstance(e, str) else (e or {}).get("text")
                for e in content.get("parts") or ()
            )
            at = message.get("create_time") or at
            text = _CITATION.sub("", "\n".join(filter(None, parts)))
            turns.append({"role": role, "text": text, "key": id, "at": at})
    id = value.get("conversation_id") or value.get("id") or f"chatgpt-{value.get('create_time')}"
    return Conversation("chatgpt", str(id), value.get("title"), turns)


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
    return Conversation(
        "claude",
        str(value.get("uuid") or f"claude-{value.get('created_at')}"),
        value.get("name"),
        turns,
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
