"""The sentences that someone wrote in a message, without the code, logs and texts pasted in."""

import re

from openbrain.base.sentences import sentences
from openbrain.base.transcripts.speech import PLAN_OPENING

_READ_AT_MOST = 20_000
_LONGEST_TYPED = 2500  # Of a longer message, only the ends are likely to have been typed.
_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|<(\w[\w-]*+)[^<>\n]*+>.{0,6000}?</\1>", re.DOTALL)
_NOISE_LINE = re.compile(
    r"\s{2,}(?![\s*+-]|\d)|\s{4}|\t|[>|$#{}❯⏺⎿│✓✗]|\+\+\+|---|===|@@|\+\S|-\S|Traceback|File \""
    r"|at \S+\(|.{0,24}\d\d:\d\d:\d\d|\[?\d{2,4}[-:]\d\d|\[(?!Image)[\w .:/-]{1,40}\][ :]"
    r"|(?:\w+ )?\w*(?:Error|Exception)\b|(?:TRACE|DEBUG|INFO|WARN\w*|ERROR|FATAL|FAIL\w*|PASS)\b"
    r"|(?i:error|warning|fatal|panic|hint|remote|npm \w+!?)[:\[]|npm (?:ERR|WARN)|\S{1,200}:\d+:"
)
_INTRODUCES_A_PASTE = re.compile(
    r"(?i)\b(?:logs?|output|errors?|trace\w*|console|terminal|sa(?:ys|id)|wrote|comments?|review\w*"
    r"|e-?mail|message|ticket|readme|docs|pasted?|got|getting|prints?|printed|shows)\b[^:.]{0,40}:\s*$"
)
_MARKUP = re.compile(r"\*\*|^\s*(?:[-*+]|\d+[.)])\s+|\[Image #\d+\] ?|^/[\w:-]+ ")


def typed_sentences(message: str) -> list[str]:
    """The sentences of a user's message that seem to be their own."""
    if message.startswith(PLAN_OPENING):
        return []
    paragraphs = _without_code(message).strip("\n").split("\n\n")
    if sum(map(len, paragraphs)) > _LONGEST_TYPED and len(paragraphs) > 2:
        paragraphs = [paragraphs[0], paragraphs[-1]]
    own: list[str] = []
    pasted_from = None  # The paragraph in which a paste begins.
    for place, paragraph in enumerate(paragraphs):
        is_afterword = pasted_from is not None and pasted_from < place == len(paragraphs) - 1
        lines = paragraph.split("\n") if pasted_from is None or is_afterword else []
        for number, line in enumerate(lines, 1):
            if _NOISE_LINE.match(line):
                continue
            own.append(line)
            if _INTRODUCES_A_PASTE.search(line[-100:]):
                pasted_from = place + 1 if number == len(lines) else place
                break
    return _sentences_in(own)


def reply_sentences(reply: str) -> list[str]:
    """The sentences of an assistant's reply, without its code and tables."""
    lines = _without_code(reply[-_READ_AT_MOST:]).split("\n")
    return _sentences_in([each.lstrip("# ") for each in lines if not each.startswith(("|", "---"))])


def _without_code(text: str) -> str:
    plain = text[:_READ_AT_MOST].replace("’", "'").replace("\r\n", "\n")
    return _NOT_PROSE.sub("[…]", plain)  # A mark stays, as a line before it may introduce it.


def _sentences_in(lines: list[str]) -> list[str]:
    return sentences("\n".join(_MARKUP.sub("", each).replace("[…]", "") for each in lines))
