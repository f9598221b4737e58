"""A browser is refused with a page, and a program with JSON."""

import pytest

from openbrain.doors.web.pages import PAGES
from support.helpers import on_sqlite

pytestmark = on_sqlite

BROWSER = {"accept": "text/html,application/xhtml+xml,*/*;q=0.8"}


def assert_page(response, status, text):
    assert (response.status_code, response.headers["content-type"][:9]) == (status, "text/html")
    assert text in response.text


@pytest.mark.parametrize(
    ("address", "for_a_program", "status", "text"),
    [
        ("/nowhere", 401, 404, "no page at this address"),
        ("/static/nothing.css", 404, 404, "no page at this address"),
        ("/do", 405, 405, "no page at this address"),
        ("/consent?request=torn", 400, 400, "link is not valid"),
        ("/authorize?client_id=unknown", 400, 400, "link is not valid"),
        ("/backup.zip", 403, 403, "Ask an admin"),
    ],
)
def test_a_wrong_request(server, address, for_a_program, status, text):
    server.http.post("/sign-in", data={"password": server.token()})
    assert_page(server.http.get(address, headers=BROWSER), status, text)
    plain = server.http.get(address)
    assert (plain.status_code, "error" in plain.json()) == (for_a_program, True)


def test_a_program_that_asks_for_html_with_a_token_gets_json(server):
    refused = server.post("obr_wrong", "status", BROWSER)
    assert (refused.status_code, refused.json()["error"]["code"]) == (401, "not_signed_in")


def test_too_many_requests_and_the_page_keeps_its_style(server):
    server.configure("[server]\nanonymous_rate = 1")
    server.http.get("/sign-in")
    refused = server.http.get("/sign-in", headers=BROWSER)
    assert_page(refused, 429, "requests a minute")
    assert int(refused.headers["retry-after"]) > 0
    assert server.http.get("/entrance.css").is_success


def test_an_internal_error(server, monkeypatch):
    monkeypatch.setitem(PAGES, "/broken", lambda visit: 1 / 0)
    server.stop(), server.start()
    server.http.post("/sign-in", data={"password": server.token()})
    assert_page(server.http.get("/broken", headers=BROWSER), 500, "Please report it")
