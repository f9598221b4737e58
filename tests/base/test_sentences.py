import pytest

from openbrain.base.sentences import sentences, without


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. Okafor is in at 3 p.m. on Friday.", "Bring the scan."],
        ["We close at 5 p.m.", "Sundays are off."],
        ["It costs approx. 40, i.e. not much.", "Ask J. Smith."],
    ],
)
def test_an_abbreviation_ends_no_sentence(parts):
    assert sentences(" ".join(parts)) == parts


def test_a_numbered_line_keeps_its_number():
    assert sentences("1. pay rent\n2. fix bike") == ["1. pay rent", "2. fix bike"]


def test_a_wrapped_item_is_one_sentence_and_a_line_after_its_list_is_another():
    wrapped = "- send the deck\r\n  to Ana"
    assert sentences(f"{wrapped}\r\n- milk\r\ncall mum") == [wrapped, "- milk", "call mum"]


@pytest.mark.parametrize(
    ("text", "ended", "left"),
    [
        ("todo\npay rent\nfix bike\nring Bo", ["pay rent", "fix bike"], "todo\nring Bo"),
        ("- [ ] Ask Ana. Tell Bo.\n- milk", ["- [ ] Ask Ana."], "- Tell Bo.\n- milk"),
        ("We meet on Friday, and the fee is 20. Hi.", ["the fee is 20."], "We meet on Friday. Hi."),
    ],
)
def test_what_is_left_keeps_its_shape(text, ended, left):
    assert without(text, ended) == left
