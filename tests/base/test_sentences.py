import pytest

from openbrain.base.sentences import sentences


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
