"""Who gets to see and do what in the web app. No browser is needed for these."""

import html
import re

import httpx
import pytest

from openbrain.core.principal import RIGHTS
from openbrain.doors.web.pages import PAGES
from openbrain.doors.web.pages.settings import TABS
from openbrain.features.access.web_sessions import sign_in_link
from support.oauth_app import App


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


@pytest.fixture
def ana(server, visitor):
    server.brain.user_create("ana")
    server.brain.user_password("ana", password="correct horse")
    visitor.post("/sign-in", data={"name": "ana", "password": "correct horse"})
    return visitor


def test_a_user_makes_no_token_with_more_than_her_own_rights(server, ana):
    server.brain.user_create("bo")
    for more in (
        *({"role": role} for role in ("admin", "promoter", "monitor")),
        {"namespace": "bo"},
        {"also_reads": ["bo"]},
        {"user": "bo"},
    ):
        assert do(ana, "token_create", name="more", **more).status_code == 403, more
    made = do(ana, "token_create", name="owner", person=True).json()
    assert (made["name"], made["role"], made["user"]) == ("ana-owner", "agent", "ana")

    assert server.post(made["token"], "token_create", name="child").status_code == 403
    ana.post("/sign-in", data={"password": made["token"]})
    assert do(ana, "token_create", name="child").status_code == 403


def test_tokens_and_apps_are_their_holders_and_not_a_namesakes(server, ana):
    def listed():
        return [(e["kind"], e["name"]) for e in do(ana, "token_list").json()["tokens"]]

    namesake = server.token("ana", namespace="ana", person=True)
    phone = server.token("phone", user="ana", namespace="elsewhere")
    app = App(server)
    for token in (namesake, phone):
        app.redeem(app.authorize({"password": token})["code"])
    assert listed() == [("token", "phone"), ("app", "phone")]
    assert do(ana, "token_revoke", token="ana").status_code == 404
    assert server.post(phone, "token_list").json()["tokens"] == []

    server.token("desk", user="ana")
    for token, name in ((namesake, "ana"), (phone, "phone")):
        ana.post("/sign-in", data={"password": token})
        assert listed() == [("token", name), ("app", name)]


@pytest.mark.parametrize("role", RIGHTS)
def test_every_role_has_settings(server, visitor, role):
    visitor.post("/sign-in", data={"password": server.token(role=role)})
    assert {visitor.get(f"/settings?tab={tab}").status_code for tab in TABS} == {200}


def test_the_connecting_lines_have_the_public_address_as_one_word(server, ana):
    server.configure("[server]\npublic_url = 'https://[2001:db8::1]'")
    shown = html.unescape(ana.get("/settings").text)
    assert "--transport http openbrain 'https://[2001:db8::1]/mcp' " in shown
    assert "claude.ai and ChatGPT" in shown
    assert "only on this computer" not in shown
