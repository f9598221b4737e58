"""An email: who wrote to whom, and what."""

from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import parseaddr, parsedate_to_datetime

from openbrain.base.encoding import decode, decode_as
from openbrain.formats.documents.content import Content, Tick, UnreadableError
from openbrain.formats.documents.web import as_markdown

_SHOWN = ("From", "To", "Cc")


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
        identity=str(message["Message-ID"] or f"{address} {date} {message['Subject']}").strip(),
        remark="has attachments, which were not read. Save and import them." if attached else "",
    )


def _body_of(message: EmailMessage, encoding: str | None) -> str:
    for kind in ("plain", "html"):
        body = message.get_body((kind,))
        data = body.get_payload(decode=True) if body else None
        if body and isinstance(data, bytes) and data.strip():
            text = decode_as(data, encoding, body.get_content_charset())
            return as_markdown(text) if kind == "html" else text
    return ""
