import pytest

from openbrain.models.reranker import LocalReranker
from openbrain.search.language import is_english, may_be_english

ENGLISH = [
    "Rent is 900 per month",
    "RENT IS 900 PER MONTH",
    "non-blocking IO",
    "non-refundable deposit",
    "60 requests per minute",
    "Dentist on mon at 3pm",
    "Rent: 900 per month\nDeposit: two months",
    "Is the café open?",
    "café hours",
    "Lunch with Zoë Müller",
    "What did José de la Cruz say to the team?",
]
FOREIGN = [
    "Wo ist der Schlüssel",
    "WO IST DER SCHLÜSSEL",
    "donde esta la llave",
    "Die Miete ist 900 pro Monat",
    "鍵はどこ",
    "налоги",
    "où",
]


@pytest.fixture(scope="module")
def knows():
    return LocalReranker().knows


@pytest.mark.parametrize("text", ENGLISH)
def test_english_is_not_taken_for_foreign(text, knows):
    assert may_be_english(text)
    assert is_english(text, knows)


@pytest.mark.parametrize("text", FOREIGN)
def test_another_language_is_told_from_english(text, knows):
    assert not may_be_english(text)
    assert not is_english(text, knows)


@pytest.mark.parametrize(
    "text", ["kubernetes ingress", "kiosks", "zxqv wvut plomb", "900", "🙂", ""]
)
def test_what_shows_no_language_is_left_in_doubt(text, knows):
    assert may_be_english(text)
    assert not is_english(text, knows)


@pytest.mark.parametrize("odd", ["\ud83d", "\0", "\r\n", "\u2028"])
def test_any_character_can_be_read(odd):
    assert may_be_english(f"The rent is {odd} due on Friday")
