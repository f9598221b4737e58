import pytest

from openbrain.base.masking import Masker
from support.secrets import COMMAND_LINES, ORDINARY, WITH_SECRETS


@pytest.mark.parametrize(("text", "masked"), WITH_SECRETS)
def test_a_secret_is_masked_once(text, masked):
    masker = Masker()
    assert masker.text(text) == masked
    assert masker.text(masked) == masked
    assert masker.found.total() == 1


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert Masker().text(text) == text


def test_the_key_of_an_object_can_give_a_secret_away():
    value = {"api_key": "c0rrect-horse", "note": "c0rrect-horse", "token": "ask"}
    assert Masker().value(value) == value | {"api_key": "[masked secret]"}


@pytest.mark.parametrize("command", COMMAND_LINES)
def test_a_password_on_a_command_line_is_masked(command):
    assert Masker().text(command.format("S3cr3tPass99")) == command.format("[masked password]")
