"""The links at which users choose a password."""

import pytest

from openbrain import ConflictError, InvalidInputError, NotSignedInError
from openbrain.features.access.authentication import check_password
from openbrain.features.access.invitations import accept, invited_user

PASSWORD = "correct horse"


@pytest.fixture
def invite(server):
    server.brain.user_create("ana")
    return lambda **options: server.brain.user_invite("ana", **options).link.partition("=")[2]


def test_a_link_works_once_and_opens_nothing_else(server, invite):
    runtime, token, code = server.brain.runtime, server.token(user="ana"), invite()
    assert server.post(code, "status").status_code == 401
    assert "set-cookie" not in server.http.get(f"/?key={code}").headers
    with pytest.raises(NotSignedInError):
        invited_user(runtime, token)
    with pytest.raises(InvalidInputError):
        accept(runtime, code, "short")
    accept(runtime, code, PASSWORD)
    with pytest.raises(NotSignedInError):
        accept(runtime, code, "another long one")
    with pytest.raises(ConflictError, match="reset it"):
        invite()
    assert check_password(runtime, "ana", PASSWORD).name == "ana"
    assert server.post(token, "status").is_success


@pytest.mark.parametrize("event", ["a week", "a newer link", "a password", "a new user"])
def test_what_ends_a_link(server, invite, clock, event):
    brain, code = server.brain, invite()
    assert invited_user(brain.runtime, code).name == "ana"
    {
        "a week": lambda: clock.advance(days=7),
        "a newer link": invite,
        "a password": lambda: brain.user_password("ana", password=PASSWORD),
        "a new user": lambda: (brain.user_remove("ana"), brain.user_create("ana")),
    }[event]()
    with pytest.raises(NotSignedInError, match="wrong, old or used"):
        accept(brain.runtime, code, "another long one")


def test_a_link_has_the_public_address(server):
    server.configure("[server]\npublic_url = 'https://brain.example/'")
    server.brain.user_create("ana")
    assert server.brain.user_invite("ana").link.startswith("https://brain.example/welcome?code=")
