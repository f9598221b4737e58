"""The whole OAuth flow, with the SDK's own client, and each way in which it must fail."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlsplit

import httpx2
import mcp
import pytest
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from support.helpers import call, on_sqlite

CALLBACK = "https://app.example/callback"
ANA = {"name": "ana@example.com", "password": "correct horse", "answer": "allow"}
VERIFIER = "v" * 50


@pytest.fixture
def server(server):
    server.brain.user_create("ana", email=ANA["name"], role="admin")
    server.brain.user_password("ana", password=ANA["password"])
    return server


def in_browser(server, url, form, **params):
    """Returns the page, and what came back to the app."""
    page = server.http.get(url, params=params or None, follow_redirects=False)
    page = server.http.get(page.headers["location"])
    sent = server.http.post(page.url, data=form) if page.is_success else page
    return page.text, dict(parse_qsl(urlsplit(sent.headers.get("location", "")).query))


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


@pytest.mark.anyio
async def test_the_sdks_client_connects_refreshes_and_is_revoked(server):
    storage, answers = Storage(), []

    async def open_browser(url):
        page, answer = in_browser(server, url, ANA)
        assert "&lt;b&gt;Chat" in page
        answers.append(answer)

    async def callback():
        return AuthorizationCodeResult(**answers[-1])

    metadata = OAuthClientMetadata(client_name="<b>Chat", redirect_uris=[CALLBACK])
    auth = OAuthClientProvider(f"{server.url}/mcp", metadata, storage, open_browser, callback)
    async with (
        httpx2.AsyncClient(auth=auth) as http,
        mcp.Client(streamable_http_client(f"{server.url}/mcp", http_client=http)) as client,
    ):
        assert (await call(client, "capture", text="From a chat"))["source"] == "b-chat"
        first = storage.tokens
        auth.context.token_expiry_time = 1
        who = await call(client, "whoami")
    assert (who["namespace"], who["rights"], who["is_person"]) == (
        "ana",
        ["capture", "read", "write"],
        False,
    )
    assert (len(answers), storage.tokens.refresh_token != first.refresh_token) == (1, True)

    own = {"client_id": storage.client.client_id, "client_secret": storage.client.client_secret}
    assert server.http.post(
        "/revoke", data=own | {"token": storage.tokens.refresh_token}
    ).is_success
    assert server.post(storage.tokens.access_token, "status").status_code == 401


class App:
    def __init__(self, server):
        self.server = server
        registered = server.http.post(
            "/register", json={"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        )
        self.id = registered.json()["client_id"]

    def authorize(self, form=ANA, **more):
        challenge = (
            base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest())
            .rstrip(b"=")
            .decode()
        )
        asked = {
            "client_id": self.id,
            "response_type": "code",
            "code_challenge": challenge,
            "state": "s",
        }
        return in_browser(self.server, "/authorize", form, **asked, **more)[1]

    def redeem(self, code, verifier=VERIFIER):
        return self._token(grant_type="authorization_code", code=code, code_verifier=verifier)

    def refresh(self, tokens):
        return self._token(grant_type="refresh_token", refresh_token=tokens["refresh_token"])

    def works(self, tokens):
        return self.server.post(tokens["access_token"], "status").is_success

    def _token(self, **form):
        return self.server.http.post("/token", data=form | {"client_id": self.id}).json()


def test_codes_and_refresh_tokens_work_once_and_reuse_ends_the_grant(server, clock):
    app = App(server)
    code = app.authorize()["code"]
    assert (
        app.redeem(code, "w" * 50)["error"] == App(server).redeem(code)["error"] == "invalid_grant"
    )
    assert server.post(code, "status").status_code == 401
    tokens = app.redeem(code)
    assert app.works(tokens)
    assert (app.redeem(code)["error"], app.works(tokens)) == ("invalid_grant", False)

    first = app.redeem(app.authorize()["code"])
    clock.advance(hours=2)
    second = app.refresh(first)
    assert (app.works(first), app.works(second)) == (False, True)
    assert (app.refresh(first)["error"], app.works(second)) == ("invalid_grant", False)

    late = app.authorize()["code"]
    clock.advance(minutes=6)
    assert app.redeem(late)["error"] == "invalid_grant"


@on_sqlite
def test_consent_can_be_refused_narrowed_or_given_with_a_token(server):
    app = App(server)
    assert app.authorize({"answer": "deny"}) == {"error": "access_denied", "state": "s"}
    assert app.authorize(ANA | {"password": "wrong"}) == {}
    assert app.authorize(resource="https://other.example/mcp")["error"] == "invalid_target"
    tokens = app.redeem(
        app.authorize({"password": server.token("phone"), "read_only": "on"})["code"]
    )
    assert server.post(tokens["access_token"], "capture", text="x").status_code == 403
    assert [each.kind for each in server.brain.token_list().tokens] == ["token", "app"]
    server.brain.token_revoke("phone")
    assert not app.works(tokens)
    for uri in ("javascript:alert(1)", "http://app.example/callback"):
        assert server.http.post("/register", json={"redirect_uris": [uri]}).status_code == 400


def test_an_app_ends_with_the_user_whose_token_connected_it(server):
    app = App(server)
    tokens = app.redeem(app.authorize({"password": server.token("phone", user="ana")})["code"])
    assert app.works(tokens)
    server.brain.user_remove("ana")
    assert not app.works(tokens)
    assert server.brain.trail().trail[0].targets == ["ana"]
