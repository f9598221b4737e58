import random
import re

import pytest

from openbrain.base.masking import Masker
from support.secrets import (
    COMMAND_LINES,
    NO_SECRETS,
    ORDINARY,
    SPELLINGS,
    VALUE,
    WEAK,
    WITH_SECRETS,
)


@pytest.mark.parametrize(("text", "masked"), WITH_SECRETS)
def test_a_secret_is_masked_once(text, masked):
    masker = Masker()
    assert masker.text(text) == masked
    assert masker.text(masked) == masked
    assert masker.found.total() == 1


@pytest.mark.parametrize("text", [*ORDINARY, *NO_SECRETS])
def test_ordinary_text_is_left_alone(text):
    assert Masker().text(text) == text


def test_the_key_of_an_object_can_give_a_secret_away():
    value = {"api_key": "c0rrect-horse", "note": "c0rrect-horse", "token": "ask"}
    assert Masker().value(value) == value | {"api_key": "[masked secret]"}


@pytest.mark.parametrize("command", COMMAND_LINES)
def test_a_password_on_a_command_line_is_masked(command):
    assert Masker().text(command.format("S3cr3tPass99")) == command.format("[masked password]")


def _without_labels(text):
    return re.sub(r"\[masked [\w ]+\]", "…", text)


@pytest.mark.parametrize(("spelling", "value"), [*((each, VALUE) for each in SPELLINGS), *WEAK])
def test_only_the_value_goes_however_it_is_announced(spelling, value):
    masked = Masker().text(spelling.format(value))
    assert _without_labels(masked) == spelling.format("…")
    assert Masker().text(masked) == masked


@pytest.mark.parametrize(
    "table",
    [
        "| Host | **Password** | Note |\n|---|---|---|\n| nas1box | `{0}` | a\\|b |\n| b | {0} |",
        "Host | Passwort\r\n--- | ---\r\nnas1box | {0}\r\nwiki | see 1Password\r\n\r\na | room42b",
        "| Service | API key (live) | Token |\n|-|-|-|\n| maps | {0} | color-blue-500 |",
        'name,password,room\n"Lee, Sam",{0},room42b\nAna,,room43b',
        "| Router | hall |\n|-|-|\n| Password | {0} |\n| Gateway2 | cellar |",
        "user\tpassword\nsam2024\t{0}",
    ],
)
def test_a_column_of_secrets_is_masked(table):
    masked = Masker().text(table.format(VALUE))
    assert _without_labels(masked) == table.format("…")
    assert Masker().text(masked) == masked


def test_the_name_of_a_field_is_read_as_a_label_is():
    names = {"PARTITION_KEY": "customer_id_v2", "existingSecret": "shop-db-2024"}
    secrets = dict.fromkeys(("API key", "Passwort", "Pwd", "STRIPE_KEY"), VALUE)
    assert Masker().value(names | secrets) == names | dict.fromkeys(secrets, "[masked secret]")


def test_masking_twice_changes_nothing_in_mixed_texts():
    texts = [*(each.format(VALUE) for each in SPELLINGS), *NO_SECRETS, *dict(WITH_SECRETS)]
    chance = random.Random(1)
    for _ in range(2000):
        masked = Masker().text(chance.choice([" ", "\n", ", "]).join(chance.sample(texts, 3)))
        assert Masker().text(masked) == masked
