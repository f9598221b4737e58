"""Who gets to see and do what in the web app. No browser is needed for these."""

import re

import httpx
import pytest

from openbrain.doors.web.pages import PAGES
from openbrain.features.access.web_sessions import sign_in_link


@pytest.fixture
def visitor(server):
    with httpx.Client(base_url=server.url) as client:
        yield client


def do(visitor, operation, **arguments):
    csrf = re.search(r'name="csrf" content="(\w+)"', visitor.get("/capture").text)[1]
    return visitor.post(
        "/do", params={"operation": operation}, json=arguments, headers={"x-csrf-token": csrf}
    )


def test_a_link_signs_in_once_and_only_our_pages_can_write(server, visitor):
    assert {visitor.get(path).status_code for path in [*PAGES, "/export.jsonl"]} == {303}
    key = sign_in_link(server.brain.runtime)
    entered = visitor.get(f"/tasks?status=done&key={key}")
    assert entered.headers["location"] == "/tasks?status=done"
    assert "httponly" in entered.headers["set-cookie"].lower()
    assert "set-cookie" not in server.http.get(f"/?key={key}").headers
    assert "script-src 'self';" in visitor.get("/").headers["content-security-policy"]

    assert visitor.post("/do?operation=capture", json={"text": "Forged"}).status_code == 403
    assert visitor.post("/api/v1/capture", json={"text": "Forged"}).status_code == 401
    assert do(visitor, "capture", text="Ours").is_success
    assert do(visitor, "import", path="rows.jsonl").status_code == 404
    assert [each.text for each in server.brain.browse().memories] == ["Ours"]


def test_pages_obey_roles_and_namespaces(server, visitor):
    secret = server.brain.capture("The launch code is tangerine.", tags="tangerine")
    server.brain.task_create("Hide the tangerine")
    token = server.token("guest", role="readonly", namespace="guests")
    wrong = visitor.post("/sign-in", data={"password": "wrong"})
    assert wrong.status_code == 401
    entered = visitor.post("/sign-in", data={"password": token, "next": "//elsewhere.invalid"})
    assert entered.headers["location"] == "/"

    for path in [*PAGES, "/search?query=launch", f"/memory?id={secret.id}", "/export.jsonl"]:
        shown = visitor.get(path)
        assert shown.status_code < 500, path
        assert "tangerine" not in shown.text, path
    assert do(visitor, "capture", text="Not mine to write").status_code == 403
    assert visitor.get("/backup.zip").status_code == 403
    server.brain.token_revoke("guest")
    assert visitor.get("/").status_code == 303
