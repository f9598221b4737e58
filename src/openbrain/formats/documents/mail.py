"""An email: who wrote to whom, and what."""

from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import parseaddr, parsedate_to_datetime
from zlib import crc32

from openbrain.base.encoding import decode, decode_as
from openbrain.formats.documents.content import Content, Tick, UnreadableError
from openbrain.formats.documents.web import as_markdown

_SHOWN = ("From", "To", "Cc")
_STUB = 300  # Characters.


def read_mail(data: bytes, tick: Tick, encoding: str | None = None) -> Content:
    if not data[:1].isalpha() or b"\0" in data[:2]:  # An editor has saved it again.
        data = decode(data).lstrip().encode(errors="replace")
    message = message_from_bytes(data, policy=policy.default)
    if not any(name in message for name in (*_SHOWN, "Subject")):
        raise UnreadableError("has no sender and no subject. Save the message again, as .eml.")
    if message.get_content_subtype() in ("encrypted", "pkcs7-mime"):
        raise UnreadableError("is encrypted. Save it from a mail program that can open it.")
    lines = [f"{name}: {message[name]}" for name in _SHOWN if message[name]]
    attached = [name for each in message.walk() if (name := each.get_filename())]
    if attached:
        lines.append(f"Attachments: {', '.join(attached)}")
    forwarded = (e for e in message.walk() if e.get_content_type() == "message/rfc822")
    bodies = [_body_of(each, encoding) for each in (message, *(e.get_content() for e in forwarded))]
    date = ""
    with suppress(ValueError):
        date = parsedate_to_datetime(str(message["Date"])).isoformat()
    name, address = parseaddr(str(message["From"] or ""))
    return Content(
        "\n\n".join(["\n".join(lines), *bodies]),
        title=" ".join(str(message["Subject"] or "").split()),
        date=date,
        author=name or address,
        identity=str(
            message["Message-ID"] or f"{address} {date} {crc32(repr(bodies).encode())}"
        ).strip(),
        remark="has attachments, which were not read. Save and import them." if attached else "",
    )


def _body_of(message: EmailMessage, encoding: str | None) -> str:
    plain = _part_of(message, "plain", encoding)
    if len(plain) > _STUB:
        return plain
    # The plain part may only say "View this email in your browser".
    rich = as_markdown(_part_of(message, "html", encoding))
    return rich if len(rich.split()) > 1.5 * len(plain.split()) else plain


def _part_of(message: EmailMessage, kind: str, encoding: str | None) -> str:
    body = message.get_body((kind,))
    data = body.get_payload(decode=True) if body else None
    if body and isinstance(data, bytes):
        return decode_as(data, encoding, body.get_content_charset()).strip()
    return ""
