"""Telling encoded data from what people write."""

import base64
import hashlib
import json
import random
import textwrap

import pytest

from openbrain.domain.encoded import without_encoded

DATA = base64.b64encode(random.Random(1).randbytes(3001)).decode()
UNPADDED = base64.b64encode(random.Random(2).randbytes(3000)).decode()
SCENE = json.dumps({"type": "excalidraw", "elements": [{"id": "a"}]}, indent="\t")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"A ![label](data:image/png;base64,{DATA}) B", "A label B"),
        (f'<img src="data:image/svg+xml;charset=utf-8;base64,{DATA}">', '<img src="">'),
        (f"[image1]: <data:image/png;base64,{DATA}>\nThanks", "[image1]: <>\nThanks"),
        (f"![](data:image/svg+xml,{'%3Cg%2F%3E' * 30})", ""),
        (f"![x](data:image/png;base64,{textwrap.fill(UNPADDED, 76)})\n\nNext", "x\n\nNext"),
        (f"data:image/png;base64,{UNPADDED}\nNext", "\nNext"),
        (f"Before\n{textwrap.fill(DATA, 76)}\nAfter".replace("\n", "\r\n"), "Before\r\n\r\nAfter"),
        (f"Blob: {DATA}.", "Blob: ."),
        ("```compressed-json\nN4KA\n\nkARA\n```\nEnd", "```compressed-json\n\n```\nEnd"),
        (f"```sh\nls\n```\n```json\n{SCENE}\n```", "```sh\nls\n```\n```json\n\n```"),
    ],
    ids=range(10),
)
def test_encoded_data_is_left_out(text, left):
    assert without_encoded(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "Write it as data:image/png;base64,... in the page.",
        f"ssh-rsa {DATA[:716]} sam@laptop",
        "\n".join(hashlib.sha256(bytes([n])).hexdigest() for n in range(40)),
        "ACGT" * 500,
        "窯は熱い" * 500,
        '```json\n{"type": "invoice", "elements": [1, 2]}\n```',
    ],
    ids=range(6),
)
def test_what_people_look_up_stays(text):
    assert without_encoded(text) == text


def test_a_captured_image_is_stored_whole_but_neither_indexed_nor_the_title(no_models, brain):
    text = f"![](data:image/png;base64,{'iVBORw0KGgo1' * 3000})\nThe boiler's label, for Zoltan."

    id = brain.capture(text).id

    (hit,) = brain.search("Zoltan").results
    assert hit.title == hit.text == "The boiler's label, for Zoltan."
    assert brain.fetch(id).text.startswith("![](data:image/png;base64,iVBOR")
