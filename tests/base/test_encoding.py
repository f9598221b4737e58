import io
import subprocess
import sys

import pytest

from openbrain.base.encoding import decode, detect_encoding
from openbrain.markdown.document import Document

WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
WESTERN = ("y", "ok", "é", "café", "it’s", "[]" * 40, "1,2,3\n4,5,6\n", "Café at 5 €, “maybe”\r\n")
OTHERS = ("", "日本語", "😀", "Привет, мир!", "a\ufffdb")


@pytest.mark.parametrize("encoding", ["utf-8", *WIDE])
def test_a_mark_names_the_encoding(encoding):
    for text in (*WESTERN, *OTHERS):
        assert decode(f"\ufeff{text}".encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", *WIDE])
def test_text_without_a_mark_is_read_however_short(encoding):
    for text in WESTERN:
        assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", WIDE)
def test_wide_text_without_a_mark_may_hold_other_scripts(encoding):
    text = '{"text": "会议记录 😀 Привет"}\n'
    assert decode(text.encode(encoding)) == text
    assert decode("да\n".encode("utf-16-le")) == "да\n"


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", WIDE)
def test_damage_to_wide_text_costs_one_letter(encoding, mark):
    data = f"{mark}\ud83d Zoë is here".encode(encoding, "surrogatepass")
    assert decode(data[:-1]) == "\ufffd Zoë is her\ufffd"


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("Zoë\n".encode() + b"bad \xff\n", "Zoë\nbad \udcff\n"),
        ("Zoë 日".encode()[:-1], "Zoë \udce6\udc97"),
        (b"\xef\xbb\xbfcaf\xe9", "caf\udce9"),
        ("it’s\nsome\0thing\nit’s".encode(), "it’s\nsome\0thing\nit’s"),
        ("Zoë".encode() + bytes(64), "Zoë" + "\0" * 64),
        (b"\0", "\0"),
        (b"caf\xe9 \x81", "café \udc81"),
        (b"caf\xe9\x1a", "café\x1a"),
        (b"ID3 tags \xe0 revoir", "ID3 tags à revoir"),
        (b'<meta charset="utf-8"> caf\xe9', '<meta charset="utf-8"> café'),
    ],
    ids=ascii,
)
def test_odd_bytes_leave_the_rest_as_it_is(data, text):
    assert decode(data) == text
    note = Document("n.md", data)
    assert note.with_text(note.text) == data


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    file = io.BytesIO(("x" * ((4 << 20) - 1) + "é").encode(encoding))
    assert (detect_encoding(file), file.tell()) == (encoding, 0)


def test_a_binary_file_keeps_the_nuls_that_it_is_known_by():
    assert (
        decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x10\0\0\0\x10\x08\x06\0\0\0").count("\0") == 12
    )


def test_only_wide_text_loads_chardet():
    script = (
        "import sys; from openbrain.base.encoding import decode\n"
        "for name in ('utf-8', 'utf-8-sig', 'cp1252'): decode('caf\\xe9'.encode(name))\n"
        "assert 'chardet' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
